from pathlib import Path

import pytest

from trapcount.core.boxes import Detections
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.labels.split import with_splits


def split(names, seed=0, class_of=lambda _: 0):
    photos = [
        LabelledPhoto(
            Path("data", f"{name}.jpg"),
            (9, 9),
            Detections.of([[0, 0, 5, 5]], [1], [class_of(name)]),
        )
        for name in names
    ]
    dataset, how = with_splits(
        Dataset(Path("data"), "voc", ("a", "b"), photos), {"valid": 0.2}, seed
    )
    return [photo.split for photo in dataset.photos], how


@pytest.mark.parametrize(
    "name",
    [
        "card{card}_{shot}",
        "card_{card}_{shot}",
        "card {card} ({shot})",
        "c{card}/{shot}",
        "c{card}/2026-06-0{shot}/IMG_{card}{shot}",
        "c{card}.2026-06-0{shot}_10-00",
        "cam{card}_20260601_1{shot}0000_{card}{shot}",
        "{card}_jpg.rf.a{shot}",
        "card{card}_{shot}_jpg.rf.{card}{shot}abc",
        "2026-06-0{shot}_{place}",
        "2026-06-0{shot}T10-00-0{card}_trap_{card}",
        "0{shot}.06.2026 {place}",
        "{shot}June2026-{place}",
        "178000{shot}000_{place}",
        "2026-06-0{shot}/{place}",
        "2026/06/0{shot}/{place}_{shot}",
        "week {shot}/{place}",
        "{place}_2026-W2{shot}_front",
    ],
)
@pytest.mark.parametrize("cards", [2, 3, 5])
def test_no_card_is_in_two_splits(name, cards):
    places = "north", "south", "east", "west", "shed"
    shots = [(card, shot) for card in range(cards) for shot in range(1, 5)]
    names = [name.format(card=card, shot=shot, place=places[card]) for card, shot in shots]
    for seed in range(3):
        splits, _ = split(names, seed)
        assert len({(card, part) for (card, _), part in zip(shots, splits, strict=True)}) == cards
        assert splits.count("valid") == 4


def test_one_cameras_series_is_split_into_periods():
    splits, how = split([f"cam_2026-06-{day:02}" for day in range(1, 31)])
    assert "--group" in how
    assert "v" * 6 in "".join(part[0] for part in splits)
    assert splits.count("valid") == 6


def test_a_few_odd_names_or_a_folder_per_species_make_no_groups():
    assert split([f"IMG_{n}" for n in range(48)] + ["x_1", "x_2"])[0].count("valid") == 10
    names = [f"{species}/IMG_{n}" for species in "ab" for n in range(10)]
    assert split(names, class_of=lambda name: int(name[0] == "b"))[1] == "by photo"
