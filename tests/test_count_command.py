import csv
import json
import pickle
import shutil
import subprocess
import sys

import pytest
from PIL import Image
from pycocotools.coco import COCO
from support import run, save, small_card
from typer.testing import CliRunner

import trapcount
from trapcount.cli import app
from trapcount.detect.model import model_folder
from trapcount.detect.result import band


def rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_bad_photos_are_named_and_the_rest_counted(card, tmp_path):
    good = save(card[0], tmp_path / "in" / "a.jpg")
    (tmp_path / "in" / "b.jpg").touch()
    (tmp_path / "in" / "c.jpg").write_bytes(good.read_bytes()[:90_000])
    save(card[0], tmp_path / "in" / "Gewächshaus 3" / "粘虫板 é.JPG")
    save(card[0] // 20, tmp_path / "in" / "night.jpg")
    done = run("count", "in", "gone.jpg", "--csv", "out.csv", "--coco", "out.json", cwd=tmp_path)
    assert done.returncode == 1
    assert [
        (r["photo"], r["status"], r["class"], r["count"], r["band"])
        for r in rows(tmp_path / "out.csv")
    ] == [
        ("in/a.jpg", "ok", "insect", "40", "some"),
        ("in/b.jpg", "failed", "insect", "", ""),
        ("in/c.jpg", "failed", "insect", "", ""),
        ("in/night.jpg", "unusable", "insect", "", ""),
        ("in/Gewächshaus 3/粘虫板 é.JPG", "ok", "insect", "40", "some"),
        ("gone.jpg", "failed", "insect", "", ""),
    ]
    for cause in ("the file is empty", "cut short", "too dark", "No such file"):
        assert cause in done.stdout
    coco = COCO(tmp_path / "out.json")
    assert [len(coco.imgToAnns[image]) for image in coco.imgs] == [40, 40]


def test_command_and_library_agree(card, tmp_path):
    photo = save(card[0], tmp_path / "a.jpg")
    assert run("count", photo, "--coco", tmp_path / "a.json", "--min-score", 0.1).returncode == 0
    [result] = trapcount.count(photo, min_score=0.1)
    written = json.loads((tmp_path / "a.json").read_text())["annotations"]
    assert [a["score"] for a in written] == pytest.approx(
        result.detections.scores.tolist(), abs=1e-5
    )
    assert [a["bbox"][0] for a in written] == pytest.approx(
        result.detections.boxes[:, 0].tolist(), abs=0.01
    )


def test_photos_of_one_name_get_a_drawn_copy_each_and_copies_are_not_counted(card, tmp_path):
    for name in ("north/IMG_0001.jpg", "south/IMG_0001.jpg", "south/IMG_0001.png"):
        save(card[0], tmp_path / name)
    for _ in range(2):
        assert (
            "120 insects in 3 photos" in run("count", ".", "--draw", "boxed", cwd=tmp_path).stdout
        )
    copies = sorted(
        p.relative_to(tmp_path / "boxed").as_posix() for p in tmp_path.glob("boxed/*/*")
    )
    assert copies == ["north/IMG_0001.jpg", "south/IMG_0001.jpg", "south/IMG_0001.png.jpg"]
    assert Image.open(tmp_path / "boxed" / copies[0]).width == 1500


@pytest.mark.parametrize("output", [("--draw", "."), ("--csv", "a.jpg"), ("--coco", "a.jpg")])
def test_a_photo_is_never_overwritten(card, tmp_path, output):
    before = save(card[0], tmp_path / "a.jpg").read_bytes()
    assert run("count", "a.jpg", *output, cwd=tmp_path).returncode == 2
    assert (tmp_path / "a.jpg").read_bytes() == before


def test_names_stay_text(card, tmp_path):
    for name in ("=1+1.jpg", "[red]x\x1b[2J.jpg"):
        save(card[0], tmp_path / name)
    done = run("count", ".", "--csv", "out.csv", cwd=tmp_path)
    assert rows(tmp_path / "out.csv")[0]["photo"] == "'=1+1.jpg"
    assert "[red]x\\x1b[2J.jpg" in done.stdout


def test_a_folder_without_photos_is_an_error(tmp_path):
    done = run("count", tmp_path)
    assert (done.returncode, done.stderr) == (2, f"Error: No photos in {tmp_path}.\n")


def test_the_sample_is_counted_and_called_a_drawing(tmp_path):
    done = run("sample", cwd=tmp_path)
    assert "a drawing, not a photo" in done.stdout
    assert "40 insects in 1 photo" in done.stdout


def test_counting_loads_no_training_library(card, tmp_path):
    photo = save(card[0], tmp_path / "a.jpg")
    code = f"import sys, trapcount; print(trapcount.count({str(photo)!r})[0].count, 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "40 False\n"


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickle_is_refused_and_not_run(tmp_path):
    (tmp_path / "best.pt").write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    with pytest.raises(trapcount.TrapcountError, match="never loaded"):
        trapcount.Counter(tmp_path / "best.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("detector.int8.onnx", lambda old: old[:5000], "damaged"),
        ("model.json", lambda old: old[:50], "cannot be read"),
        (
            "model.json",
            lambda old: old.replace(b'version": 2', b'version": 99'),
            "upgrade trapcount",
        ),
        ("model.json", lambda old: old.replace(b'"insect"', b'"a", "b"', 1), "names 2 classes"),
    ],
)
def test_a_damaged_model_is_named(tmp_path, file, change, message):
    shutil.copytree(model_folder("insect"), tmp_path / "m")
    (tmp_path / "m" / file).write_bytes(change((tmp_path / "m" / file).read_bytes()))
    with pytest.raises(trapcount.TrapcountError, match=message):
        trapcount.Counter(tmp_path / "m")


def test_bands():
    assert [band(n) for n in (0, 19, 20, 99, 100)] == ["few", "few", "some", "some", "many"]


@pytest.mark.parametrize(
    ("options", "kind", "padding"),
    [("--tiling ods", "ods", "yellow"), ("--padding white", "psb", "white")],
)
def test_a_model_keeps_its_tiles_but_for_what_is_asked(
    options, kind, padding, tmp_path, monkeypatch
):
    model = shutil.copytree(model_folder("fast"), tmp_path / "model")
    tiling = {"kind": "psb", "size": 640, "overlap": 160, "padding": "yellow"}
    settings = json.loads((model / "model.json").read_text()) | {"tiling": tiling}
    (model / "model.json").write_text(json.dumps(settings))
    used = []
    monkeypatch.setattr(
        trapcount.Counter,
        "count_each",
        lambda self, *_: used.append(self.model.settings.tiling) or [],
    )
    photo = save(small_card(1), tmp_path / "a.jpg")
    CliRunner().invoke(app, ["count", str(photo), "--model", str(model), *options.split()])
    assert [(own.kind, own.size, own.padding) for own in used] == [(kind, 640, padding)]
