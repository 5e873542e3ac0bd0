"""A paper's name means the paper's recipe."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import bare_card, save, small_card

pytest.importorskip("torch")
from trapcount import Counter, TrapcountError
from trapcount.core.boxes import Detections, as_boxes
from trapcount.core.regions import Region
from trapcount.detect.settings import ModelSettings, Tiling
from trapcount.labels.dataset import LabelledPhoto
from trapcount.train import ablation
from trapcount.train.plan import plan
from trapcount.train.sampler import Sampler
from trapcount.train.settings import RECIPES


def sampler_for(arch, size, changes=None, path=Path(), copies=16):
    photos = [LabelledPhoto(path, size, Detections.of([[10, 10, 70, 70]]))] * copies
    recipe = RECIPES[arch].changed(changes or {})
    scaled, scaling, tiling = plan(photos, [Region.of((0, 0, *size))] * copies, recipe)
    settings = ModelSettings(
        classes=("a",), min_score=0.5, uses_finder=False, scaling=scaling, tiling=tiling
    )
    return Sampler(scaled, recipe, settings)


@pytest.mark.parametrize("arch", ["yolov5s", "agripest-yolo", "yolo-pest"])
@pytest.mark.parametrize("size", [(800, 600), (4000, 3000), (400, 300)])
def test_a_photo_is_one_picture_of_640_px(arch, size):
    sampler = sampler_for(arch, size)
    assert (sampler.photos[0].size, sampler.epoch_steps()) == ((640, 480), 1)
    assert RECIPES[arch].merging.by_class


def test_our_scale_is_a_switch_that_is_offered_where_insects_come_out_tiny():
    assert "view=insects" in sampler_for("yolov5s", (4000, 3000)).summary()
    ours = sampler_for("yolov5s", (4000, 3000), {"view": "insects"})
    assert ours.summary().endswith("is 24 px long.")


def test_an_oss_epoch_has_every_tile_at_the_photos_own_size():
    sampler = sampler_for("sticky-trap", (1536, 2048))
    assert (sampler.photos[0].scale, sampler.epoch_steps()) == (1, 9 * 12)
    assert sampler.settings.tiling == Tiling(kind="oss", size=320, overlap=160)


@pytest.mark.parametrize(("sampling", "share"), [("uniform", 1 / 9), ("insects", 0.82)])
def test_the_papers_tiles_are_not_chosen_for_their_insects(tmp_path, sampling, share):
    path = save(bare_card(384, 384), tmp_path / "a.png")
    plain = {"tiling": "ps", "crop": 128, "batch": 200, "augment": {}, "sampling": sampling}
    sampler = sampler_for("sticky-trap", (384, 384), plain, path, 1)
    patches = sampler.patches(np.random.default_rng(0))
    assert np.mean([len(patch.labels) for patch in patches]) == pytest.approx(share, abs=0.07)


def test_another_tiling_keeps_the_size_that_the_model_was_trained_at():
    model = Counter("fast", tiling=Tiling(kind="oss", size=640, overlap=160)).model
    assert Counter(model, tiling="ps").model.settings.tiling.size == 640


@pytest.mark.parametrize("table", ablation.TABLES)
def test_each_row_of_a_table_is_another_recipe(table):
    recipes = [RECIPES[arch].changed(changes) for arch, changes in ablation.TABLES[table].values()]
    assert len({recipe.model_dump_json() for recipe in recipes}) == len(recipes)
    if table.startswith("agripest"):
        assert recipes[-1] == RECIPES["agripest-yolo"]


def test_rows_with_other_options_do_not_join_a_table(tmp_path):
    ablation._same_question({"minutes": 1}, tmp_path)
    ablation._same_question({"minutes": 2}, tmp_path)
    (tmp_path / "ps" / "training").mkdir(parents=True)
    (tmp_path / "ps" / "training" / "detector.safetensors").touch()
    ablation._same_question({"minutes": 2}, tmp_path)
    with pytest.raises(TrapcountError, match="choose another folder"):
        ablation._same_question({"minutes": 3}, tmp_path)


@pytest.mark.parametrize(("score", "status"), [(0.9, "ok"), (0.2, "unusable")])
def test_a_photo_in_which_the_papers_finder_sees_no_card_is_not_counted(score, status):
    def finder(pixels, threads):
        return as_boxes([0, 0, 640, 480]), np.array([[score]])

    model = Counter("fast").model
    settings = model.settings.model_copy(update={"finder_kind": "boxes"})
    result = Counter(replace(model, settings=settings, finder=finder)).count_photo(small_card(3))
    assert (result.status, result.count) == (status, 3 if status == "ok" else None)
