"""Names taught in a store, and how they reach its counts."""

import shutil

import made_up
import numpy as np
import pytest
import two_kinds
from support import save

from trapcount import Counter
from trapcount.export.tables import catch_table
from trapcount.intake.ingest import Ingester
from trapcount.season import teaching
from trapcount.season.feeds import feeds_of
from trapcount.season.findings import findings_of
from trapcount.season.following import keep_up, settle
from trapcount.season.gallery import Gallery
from trapcount.season.overview import Overview
from trapcount.season.review import rule_on_insects, undo_naming
from trapcount.store import derived, lesson, photos, taxa, traps
from trapcount.store.database import Store
from trapcount.store.gallery import Filters


@pytest.fixture(scope="module")
def looked_at(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("taught")) as store:
        first = two_kinds.add(store, "a", "fbx" * 6, 1)
        second = two_kinds.add(store, "b", "fffbbx", 2)
        two_kinds.add(store, "c", "ff", 3)
        list(teaching.steps(store))
    return store.folder, first, second


@pytest.fixture
def store(looked_at, tmp_path):
    """``first`` and ``second`` have the ids on the traps a and b."""
    with Store(shutil.copytree(looked_at[0], tmp_path / "store")) as store:
        store.run("PRAGMA synchronous = OFF")
        store.first, store.second = looked_at[1:]
        yield store


def teach(store, ids, name, role=None):
    round_ = teaching.teach(store, ids, name, role)
    keep_up(store)
    return round_


@pytest.fixture
def taught(store):
    for letter, name in zip("fbx", ("fly", "bug", "Not an insect"), strict=True):
        teach(store, store.first[letter], name)
    return store


def counts(store, trap, column="on_card"):
    """Those of the trap's latest photo."""
    rows = catch_table(store, [traps.trap_named(store, trap)]).records()
    return {row["class"]: row[column] for row in rows if row["time"] == rows[-1]["time"]}


def test_suggestions_count_only_once_there_is_enough_to_go_by(store):
    teach(store, store.first["f"], "fly")
    teach(store, store.first["b"][:4], "bug", "beneficial")
    assert counts(store, "b") == {"insect": 6}
    last = teach(store, store.first["b"][4:], "BUG", "pest")
    assert counts(store, "b") == {"insect": 1, "fly": 3, "bug": 2}  # the blot is like neither
    assert counts(store, "c") == {"insect": 0, "fly": 2, "bug": 0}
    assert taxa.taxon_named(store, "bug").role == "beneficial"
    teaching.undo(store, last)
    keep_up(store)
    assert counts(store, "b") == {"insect": 6}


def test_names_given_outside_teaching_start_no_suggestions(store):
    rule_on_insects(store, store.first["f"], "fly")
    rule_on_insects(store, store.first["b"], "bug")
    list(teaching.steps(store))
    assert counts(store, "b") == {"insect": 6}


def test_a_persons_word_stands_and_suggestions_can_be_left_out(taught):
    assert counts(taught, "b") == {"insect": 0, "fly": 3, "bug": 2}
    teach(taught, taught.second["f"][:1], "thrips")
    teach(taught, taught.second["x"], "something else")
    assert counts(taught, "b").items() >= {"insect": 1, "thrips": 1, "bug": 2}.items()
    teaching.count_suggestions(taught, False)
    keep_up(taught)
    assert counts(taught, "b") == {"insect": 5, "thrips": 1}


def test_what_a_review_confirmed_is_not_dismissed(store):
    made_up.save(store, derived.insect_with(store, store.second["x"][0]).photo)
    teach(store, store.first["f"], "fly")
    teach(store, store.first["x"], "not an insect")
    assert sum(counts(store, "b").values()) == 6


def test_only_new_insects_are_a_species_catch(taught):
    two_kinds.add(taught, "b", "fffbbx" + "fbbbx", 2, day=7)
    assert counts(taught, "b") == {"insect": 0, "fly": 4, "bug": 5}
    assert counts(taught, "b", "new") == {"insect": 0, "fly": 1, "bug": 3}


def test_an_alert_says_when_its_name_is_not_yet_reliable(taught):
    two_kinds.add(taught, "b", "fffbbx" + "fbbbx", 2, day=7)
    rule = '[[rule]]\nname = "{0}"\nclass = "{0}"\nper = "week"\nat_least = 2\n'
    (taught.folder / "rules.toml").write_text(rule.format("bug") + rule.format("fly"))
    [finding] = findings_of(feeds_of(taught))
    assert finding.alert.message.startswith("3 bug per week")
    assert "not yet reliable" in finding.alert.message
    assert [alert for trap in Overview.of(taught).traps for alert in trap.alerts] == [finding.alert]


def test_a_models_class_gives_way_only_if_it_was_taught(taught):
    two_kinds.add(taught, "d", "fb", 4, classes=["moth"])
    two_kinds.add(taught, "e", "fb", 4, classes=["fly"])
    assert counts(taught, "d") == {"moth": 2, "fly": 0, "bug": 0}
    assert counts(taught, "e") == {"fly": 1, "bug": 1}
    lesson.add_tuned(taught, made_up.MODEL.id)
    two_kinds.add(taught, "f", "fb", 4, classes=["fly"])
    assert counts(taught, "f") == {"fly": 2}


def test_a_photo_whose_file_is_gone_is_no_count_of_zero(taught):
    shutil.rmtree(taught.folder / "in")
    made_up.photo(taught, made_up.at(), made_up.insects(0, 4), "gone")
    teach(taught, taught.second["b"], "bug")
    assert counts(taught, "gone") == {"insect": 4}
    assert counts(taught, "c") == {"insect": 0, "fly": 2, "bug": 0}


def test_taxa_can_be_renamed_merged_and_deleted(taught):
    named = lambda name: taxa.taxon_named(taught, name)  # noqa: E731
    for change, expected in (
        (lambda: taxa.rename_taxon(taught, named("fly"), "gnat"), {"gnat": 3, "bug": 2}),
        (lambda: taxa.merge_taxa(taught, named("bug"), named("gnat")), {"gnat": 5}),
    ):
        change()
        settle(taught)
        keep_up(taught)
        assert counts(taught, "b") == {"insect": 0} | expected
    taxa.delete_taxon(taught, named("gnat"))
    assert counts(taught, "b") == {"insect": 5}


def test_a_removed_photo_leaves_no_picture_and_teaches_no_more(taught):
    first = derived.insect_with(taught, taught.first["f"][0]).photo
    photos.delete_photos(taught, [photos.photo_with(taught, first)])
    settle(taught)
    keep_up(taught)
    assert taught.run("SELECT count(*) FROM crops") == [(8,)]
    assert counts(taught, "b") == {"insect": 6}


def test_ingest_and_the_saved_model_name_a_new_photo_alike(taught, tmp_path):
    path = save(two_kinds.card("ffffbbb", 9)[0], tmp_path / "new" / "2025-06-09.jpg")
    list(Ingester(taught, "fast", "new").ingest([path]))
    assert counts(taught, "new") == {"insect": 0, "fly": 4, "bug": 3}
    model = teaching.save_taught(taught, tmp_path / "model", "fast")
    assert Counter(model).count_photo(path).counts == counts(taught, "new")


def test_the_gallery_finds_insects_by_their_looks(store):
    kinds = {id_: k for ids in (store.first, store.second) for k in ids for id_ in ids[k]}
    letters = lambda section: [kinds.get(tile.entry.id, "f") for tile in section.tiles]  # noqa: E731
    page = Gallery().groups(store, Filters())
    assert page.total == sum(len(section.tiles) for section in page.sections) == 26
    assert all(len(set(letters(section))) == 1 for section in page.sections)
    [alike] = Gallery().like(store, Filters(), store.second["b"][:1]).sections
    assert letters(alike)[:8] == ["b"] * 8
    teach(store, store.first["f"], "fly")
    teach(store, store.first["b"], "bug")
    assert letters(Gallery().to_name(store, Filters()).sections[0]) == ["x"] * 7


@pytest.mark.parametrize("seed", range(3))
def test_naming_gives_what_matching_every_photo_again_would(tmp_path, seed):
    def derived_rows():
        sightings = store.run("SELECT * FROM sightings ORDER BY photo")
        return derived.views_of(store, 1), derived.insects_from(store, 1, 0), sightings

    rng, rounds = np.random.default_rng(seed), []
    with Store(tmp_path / "made up") as store:
        store.run("PRAGMA synchronous = OFF")
        for day, count in enumerate((12, 16, 20, 14, 18)):
            seen, scores = made_up.insects(day // 3, count), rng.uniform(0.35, 0.9, count)
            for retake in range(rng.integers(1, 3)):
                id_ = made_up.photo(store, made_up.at(7 * day, retake), seen, scores=scores)
            if day == 1:
                made_up.save(store, id_, lambda rows: [*rows[1:], ([60, 60, 80, 80], "insect", 0)])
        for _ in range(6):
            ids = [insect.id for insect in derived.insects_from(store, 1, 0)]
            if rounds and rng.random() < 0.4:
                undo_naming(store, rounds.pop(rng.integers(len(rounds))))
            else:
                name = rng.choice(["fly", "bug", None])
                rounds.append(rule_on_insects(store, rng.choice(ids, 5).tolist(), name))
            settle(store)
            amended = derived_rows()
            traps.forget_checkpoints(store, 1)
            settle(store)
            assert derived_rows() == amended
