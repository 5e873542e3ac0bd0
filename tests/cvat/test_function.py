import base64
import io
import json
import logging
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml
from PIL import Image

nuclio_sdk = pytest.importorskip("nuclio_sdk")

from trapcount.core.boxes import as_boxes, ious
from trapcount.core.regions import Region
from trapcount.cvat import nuclio
from trapcount.cvat.shapes import CARD, Labels, label_for, rectangles
from trapcount.detect.model import model_folder
from trapcount.detect.result import Result

SERVE = """
import json, logging, sys
sys.modules["cvat_sdk"] = None
import nuclio_sdk, main, trapcount
context = nuclio_sdk.Context(nuclio_sdk.Logger(logging.INFO))
main.init_context(context)
response = main.handler(context, nuclio_sdk.Event(body=json.load(sys.stdin)))
print(json.dumps([trapcount.__file__, response.status_code, json.loads(response.body)]))
"""


def request(photo, **more):
    return {"image": base64.b64encode(photo).decode(), **more}


def renamed_model(folder, name):
    shutil.copytree(model_folder("insect"), folder)
    settings = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(settings | {"classes": [name]}))
    return folder


@pytest.fixture(scope="module")
def ask():
    context = nuclio_sdk.Context(nuclio_sdk.Logger(logging.INFO))
    nuclio.load(context, model_folder("insect"))

    def send(body):
        response = nuclio.answer(context, nuclio_sdk.Event(body=body))
        return response.status_code, json.loads(response.body)

    return send


def test_the_folder_serves_a_rotated_photo_from_its_own_copy(trapcount, tmp_path, small_card):
    model, out = renamed_model(tmp_path / "mine", "Card"), tmp_path / "function"
    assert trapcount("cvat", "function", "--model", model, "--out", out).code == 0
    shutil.rmtree(model)
    body = json.dumps(request(small_card.turned.read_bytes()))
    done = subprocess.run(
        [sys.executable, "-c", SERVE], input=body, cwd=out, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    package, status, (card, *insects) = json.loads(done.stdout)
    assert (package, status) == (str(out / "trapcount" / "__init__.py"), 200)
    assert card["label"] == "card (trapcount)"
    assert card["points"] == pytest.approx(small_card.card, abs=20)
    assert [(shape["label"], shape["type"]) for shape in insects] == [("Card", "rectangle")] * 12
    found = as_boxes([shape["points"] for shape in insects])
    assert ious(small_card.boxes[:, None], found).max(1).min() > 0.3


def test_the_config_has_what_cvat_reads_and_keeps_text_as_text(trapcount, tmp_path):
    odd, name = "no: {a} #\"'\n粘虫", "x\n  type: reid"
    model = renamed_model(tmp_path / "mine", odd)
    trapcount("cvat", "function", "--model", model, "--out", tmp_path / "f", "--name", name)
    config = yaml.safe_load((tmp_path / "f" / "function.yaml").read_text())
    notes, spec = config["metadata"]["annotations"], config["spec"]
    assert (notes["name"], notes["type"]) == (f"trapcount {name}", "detector")
    assert json.loads(notes["spec"]) == [
        {"id": 0, "name": odd, "type": "rectangle"},
        {"id": 1, "name": "card", "type": "rectangle"},
    ]
    assert re.fullmatch("trapcount-x-type-reid-[0-9a-f]{8}", config["metadata"]["name"])
    assert (spec["runtime"], spec["handler"]) == ("python:3.11", "main:handler")
    assert spec["triggers"]["http"]["attributes"]["maxRequestBodySize"] > 200e6 * 4 / 3
    install = shlex.split(spec["build"]["directives"]["preCopy"][0]["value"])
    packages = {re.split("[<>=]", word)[0] for word in install}
    assert {"onnxruntime", "pillow-heif"} <= packages
    assert not {"trapcount", "torch", "cvat-sdk"} & packages
    carried = sorted(path.name for path in (tmp_path / "f").rglob("*.onnx"))
    assert carried == [
        "detector.int8.onnx",
        "detector.onnx",
        "dinov2-small.onnx",
        "finder.onnx",
        "judge.onnx",
    ]


def test_a_folder_in_use_and_a_name_too_long_are_refused(trapcount, tmp_path):
    model = renamed_model(tmp_path / "mine", "x" * 65)
    assert "1 to 64" in trapcount("cvat", "function", "--model", model, "--out", tmp_path / "f").err
    assert "already holds files" in trapcount("cvat", "function", "--out", tmp_path).err
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_a_threshold_holds_for_its_own_request_only(ask, small_card):
    photo = small_card.upright.read_bytes()
    scores = sorted(float(shape["confidence"]) for shape in ask(request(photo))[1][1:])
    assert len(scores) == 12
    assert len(ask(request(photo, threshold=(scores[7] + scores[8]) / 2))[1]) == 1 + 4
    assert len(ask(json.dumps(request(photo, threshold=None)).encode())[1]) == 1 + 12


def test_a_photo_that_was_not_counted_is_an_error(ask, small_card):
    Image.new("RGB", (800, 600)).save(black := io.BytesIO(), "JPEG")
    for photo in (b"", b"words", small_card.upright.read_bytes()[:9000], black.getvalue()):
        status, body = ask(request(photo))
        assert status == 422
        assert body["error"].startswith("The photo was not counted: ")


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", {}, {"image": 3}, *(request(b"x", threshold=t) for t in ("high", 2, np.nan))],
)
def test_a_bad_request_is_an_error(ask, body):
    assert ask(body)[0] == 400


def test_the_whole_frame_is_no_card():
    def cards(rect):
        result = Result("", "ok", ("fly",), size=(6001, 4003), regions=(Region.of(rect).outline,))
        return rectangles(result, Labels.of(["fly"]))

    assert cards((0, 0, 6001, 4003)) == []
    assert cards((0, 0, 6001, 3000)) == [("card", [0, 0, 6001, 3000], 1)]


@pytest.mark.parametrize(
    "classes", [["fly"], ["card"], ["CARD", "card (trapcount)", "not counted"]]
)
def test_our_labels_never_take_a_class_name_and_are_known_again(classes):
    labels = Labels.of(classes)
    assert len({name.casefold() for name in labels.types}) == len(classes) + 2
    assert label_for(CARD, labels.types) == labels.card
