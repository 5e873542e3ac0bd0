import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support import bare_card, drawn_dataset, save

torch = pytest.importorskip("torch")
from trapcount.core.boxes import Detections, as_boxes
from trapcount.core.errors import ModelError, TrapcountError
from trapcount.core.regions import Region
from trapcount.detect.settings import ModelSettings
from trapcount.labels.dataset import LabelledPhoto
from trapcount.labels.read import read_labels
from trapcount.networks.build import build
from trapcount.networks.weights import write_tensors
from trapcount.train import progress
from trapcount.train import sampler as sampler_module
from trapcount.train.anchors import fitted_anchors
from trapcount.train.batch import Batch
from trapcount.train.loop import Report, Schedule, fit
from trapcount.train.loss_anchored import anchored_batch, anchored_loss
from trapcount.train.memory import memory_note
from trapcount.train.overlap import overlap_losses
from trapcount.train.patch import Patch
from trapcount.train.plan import plan
from trapcount.train.sampler import Sampler
from trapcount.train.settings import RECIPES, Optimiser, parse_changes
from trapcount.train.start import initialise


def sampler_for(photos, recipe):
    scaled, scaling, tiling = plan(photos, [Region.of((0, 0, *p.size)) for p in photos], recipe)
    settings = ModelSettings(
        classes=("a", "b"), min_score=0.5, uses_finder=False, scaling=scaling, tiling=tiling
    )
    return Sampler(scaled, recipe, settings)


@pytest.mark.parametrize(
    ("arch", "tiling"),
    [
        ("trapnet", "windows"),
        ("trapnet", "oss"),
        ("yolov5s", "oss"),
        ("yolov5s", "ps"),
        ("yolov5s", "ods"),
    ],
)
def test_boxes_stay_on_their_insects_through_augmentation(tmp_path, arch, tiling):
    pixels, boxes = (
        bare_card(900, 700),
        [[x, y, x + 44, y + 24] for x in range(30, 850, 110) for y in range(25, 680, 90)],
    )
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] = (0, 0, 255)
    photo = LabelledPhoto(save(pixels, tmp_path / "a.png"), (900, 700), Detections.of(boxes))
    changes = {"tiling": tiling, "crop": 256, "augment.hsv": False, "augment.camera": False}
    changes |= {"view": "insects"}
    for patch in sampler_for([photo], RECIPES[arch].changed(changes)).patches(
        np.random.default_rng(0)
    ):
        blue = patch.pixels[..., 2] > 200
        for left, top, right, bottom in patch.labels.boxes.round().astype(int):
            assert blue[top:bottom, left:right].mean() > 0.7
        for left, top, right, bottom in (
            np.vstack([patch.labels.boxes, patch.ignored]).round().astype(int)
        ):
            blue[max(0, top - 1) : bottom + 1, max(0, left - 1) : right + 1] = False
        assert not blue.any()


def test_a_rare_class_is_seen_more_often_than_its_share_with_few_photos_in_memory(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(sampler_module, "CACHE_BYTES", 400_000)
    photos = [
        replace(photo, labels=replace(photo.labels, classes=np.full(8, int(index == 0))))
        for index, photo in enumerate(read_labels(drawn_dataset(tmp_path, photos=50)).photos)
    ]
    sampler = pickle.loads(
        pickle.dumps(sampler_for(photos, RECIPES["trapnet"].changed({"batch": 300})))
    )
    assert (
        np.mean([patch.labels.classes.any() for patch in sampler.patches(np.random.default_rng(0))])
        > 0.06
    )
    assert len(sampler._cache) == 2


def test_scale_follows_the_boxes_and_not_the_megapixels(tmp_path):
    photos = [
        LabelledPhoto(tmp_path, (2000 * k, 1000 * k), Detections.of([[0, 0, 48 * k, 48 * k]]))
        for k in (1, 2, 3)
    ]
    scaled, _, _ = plan(photos, [Region.of((0, 0, *p.size)) for p in photos], RECIPES["trapnet"])
    assert [item.scale for item in scaled] == pytest.approx([1 / 2, 1 / 4, 1 / 6], rel=0.01)


def test_anchors_fit_the_boxes():
    box_sides = np.random.default_rng(0).lognormal(3, 0.6, (500, 1)) * [1, 2]
    ratios = box_sides[:, None] / np.array(fitted_anchors(box_sides))
    assert np.percentile(np.maximum(ratios, 1 / ratios).max(2).min(1), 95) < 1.3


def test_a_box_trains_its_own_cell_and_the_two_nearest():
    patch = Patch(bare_card(64, 64), Detections.of([[16, 28, 20, 32]]))
    targets = anchored_batch([patch], RECIPES["yolov5s"].network).targets
    assert targets["0.cells"].tolist() == [[2, 3], [1, 3], [2, 4]]
    assert targets["0.anchors"].unique(dim=0).tolist() == [[10, 13]]
    assert len(targets["1.cells"]) == 0


@pytest.mark.parametrize("gain", [0.5, 20])
def test_the_class_loss_of_an_undecided_network_by_hand(gain):
    spec = RECIPES["yolov5s"].changed({"network.class_gain": gain}).network
    targets = anchored_batch(
        [Patch(bare_card(64, 64), Detections.of([[16, 28, 20, 32]]))], spec
    ).targets
    maps = [torch.zeros(1, 3 * 7, side, side) for side in (8, 4, 2)]
    assert anchored_loss(maps, targets, spec)["class"].item() == pytest.approx(
        gain * 2 / 80 * np.log(2)
    )


def test_overlap_losses_by_hand():
    first, second = torch.tensor(as_boxes([0, 0, 2, 2])), torch.tensor(as_boxes([1, 1, 3, 3]))
    assert overlap_losses(first, second, "giou")[1].item() == pytest.approx(1 - 1 / 7 + 2 / 9)
    assert overlap_losses(first, second, "ciou")[1].item() == pytest.approx(1 - 1 / 7 + 2 / 18)


def test_settings_are_typed_as_text_and_mistakes_are_named():
    changes = parse_changes(
        ["Augment.Mosaic=off", "optimiser.learning-rate=1e-3", "network.attention=none"]
    )
    recipe = RECIPES["agripest-yolo"].changed(changes)
    assert (recipe.augment.mosaic, recipe.optimiser.learning_rate, recipe.network.attention) == (
        False,
        0.001,
        "none",
    )
    with pytest.raises(TrapcountError, match="No setting 'mosiac'"):
        recipe.changed({"mosiac": 1})
    with pytest.raises(TrapcountError, match="crop=300"):
        recipe.changed({"crop": 300})
    with pytest.raises(TrapcountError, match="network=small"):
        RECIPES["yolo-pest"].changed({"network": "small"})
    assert RECIPES["trapnet"].changed({"start": "imagenet"}).network.size == "small"


def test_starting_weights_load_where_they_fit_and_pickles_do_not(tmp_path):
    plain, network = (
        build(RECIPES["yolov5s"].network, 80),
        build(RECIPES["agripest-yolo"].network, 2),
    )
    write_tensors(plain.state_dict(), tmp_path / "coco.safetensors")
    said = initialise(network, str(tmp_path / "coco.safetensors"), ("a", "b"))
    assert torch.equal(
        network.neck.up_coarse.merge.conv.weight, plain.neck.up_coarse.merge.conv.weight
    )
    assert all(name in said for name in ("attention", "pyramid", "head.outputs"))
    torch.save(plain.state_dict(), tmp_path / "coco.pt")
    with pytest.raises(ModelError, match="never loaded"):
        initialise(network, str(tmp_path / "coco.pt"), ("a", "b"))


def test_a_recipe_too_large_for_a_laptop_names_its_memory_and_a_smaller_batch():
    ours, paper = (
        memory_note(build(RECIPES[name].network, 2), RECIPES[name])
        for name in ("trapnet", "agripest-yolo")
    )
    assert ours == ""
    assert (
        paper == "This takes about 7 GB of memory. A new run with --set batch=4 takes about 3 GB."
    )


def test_a_log_gets_a_line_a_minute_within_a_long_epoch(monkeypatch):
    said, now = [], 0
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now))
    with progress.showing(said.append) as show:
        for now in range(25, 175, 25):
            show(Report(1, now / 1000, 1000 - now, {}))
    assert said == [
        "In epoch 1: 7.5% of the run is done; 15 min left",
        "In epoch 1: 15.0% of the run is done; 14 min left",
    ]


class Killed(Exception):
    pass


def toy_run(checkpoint, merits, schedule, kill_at=None, kind="adamw"):
    """Returns the trained network's weights, and those that validation saw."""
    torch.manual_seed(0)
    seen = []

    def validate(network):
        seen.append(network.weight.clone())
        return {"map50": merits.pop(0), "map50_95": 0}

    def report(report):
        if report.figures and report.epoch == kill_at:
            raise Killed

    def batch(rng):
        return Batch.of([rng.integers(256, size=(8, 8, 3), dtype=np.uint8)], {})

    def loss(output, _):
        return {"size": output.float().square().mean()}

    network = torch.nn.Conv2d(3, 2, 3)
    return fit(
        network, batch, loss, Optimiser(kind=kind), schedule, checkpoint, report, validate, 0
    ).weight, seen


@pytest.mark.parametrize("kind", ["adamw", "sgd"])
def test_a_resumed_run_equals_an_unbroken_one_and_a_worse_epoch_leaves_the_best(tmp_path, kind):
    _, unbroken = toy_run(tmp_path / "whole", [0.1, 0.6, 0.3], Schedule(4, 3), kind=kind)
    with pytest.raises(Killed):
        toy_run(tmp_path / "broken", [0.1, 0.6], Schedule(4, 3), kill_at=2, kind=kind)
    final, [third] = toy_run(tmp_path / "broken", [0.3], Schedule(4, 3), kind=kind)
    assert torch.equal(third, unbroken[2])
    assert torch.equal(final, unbroken[1])
    assert not torch.equal(final, third)


def test_training_stops_when_it_no_longer_improves(tmp_path):
    final, seen = toy_run(tmp_path / "run", [0.2, 0.5, 0.4, 0.3, 0.9], Schedule(2, 5, patience=2))
    assert len(seen) == 4
    assert torch.equal(final, seen[1])
