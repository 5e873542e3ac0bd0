"""Each family of networks can learn. Slow: run with ``pytest -m slow``."""

import shutil

import pytest
from support import DATA, needs_photos

pytest.importorskip("torch")
from trapcount.train.workflow import train

NO_AUGMENTATION = {
    f"augment.{name}": False for name in ("hsv", "flip", "translate", "scale", "mosaic", "camera")
}


@pytest.mark.slow
@needs_photos
@pytest.mark.parametrize("arch", ["trapnet", "yolov5s", "agripest-yolo", "yolo-pest"])
def test_fits_eight_real_photos(arch, tmp_path):
    source = DATA / "olive-fly" / "train"
    labels = [
        path
        for path in sorted(source.glob("*.txt"))
        if 3 <= len(path.read_text().splitlines()) <= 10
    ]
    for split in ("train", "valid"):
        folder = tmp_path / "data" / split
        folder.mkdir(parents=True)
        for path in [
            source / "_darknet.labels",
            *labels[::20][:8],
            *(p.with_suffix(".jpg") for p in labels[::20][:8]),
        ]:
            shutil.copyfile(path, folder / path.name)
    settings = {
        **NO_AUGMENTATION,
        "crop": 320,
        "scale": 0.5,
        "batch": 8,
        "epochs": 30,
        "finder": "none",
        "sampling": "insects",
    }
    evaluation = train(
        tmp_path / "data", tmp_path / "model", arch=arch, classes=["dacus"], settings=settings
    )
    assert len(evaluation.photos) == 8
    assert evaluation.scores.overall()["map50"] >= 0.9
