"""Time Ultralytics YOLO on photos. `speed.py` runs this in the peer's own environment.

python peer.py WEIGHTS PHOTO...
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "ORT_DISABLE_TELEMETRY": "1"}
from PIL import Image
from sahi import AutoDetectionModel
from sahi.predict import get_sliced_prediction
from ultralytics import YOLO

OPTIONS = {"imgsz": (2048, 1536), "max_det": 3000, "verbose": False}
OUR_SCALE = {"imgsz": (1664, 1248)}
"""The whole photo, with its insects about as large as trapcount's network sees them."""
OUR_PIXELS = {"imgsz": (1216, 928)}
"""The whole photo in as many pixels as trapcount gives the card alone."""


def median_seconds(predict, photos):
    predict(photos[0])
    times = []
    for photo in photos:
        started = time.perf_counter()
        predict(photo)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def through_onnx(weights, options):
    exported = YOLO(weights).export(format="onnx", **options)
    named = Path(exported).rename(f"{exported}.{options['imgsz'][0]}.onnx")
    return partial(YOLO(named, task="detect").predict, **options)


def main(weights, *photos):
    photos = [photo for photo in photos if Image.open(photo).size == (1536, 2048)]
    with tempfile.TemporaryDirectory() as folder:
        full, reduced = (shutil.copyfile(weights, Path(folder, f"{n}.pt")) for n in "ab")
        sliced = AutoDetectionModel.from_pretrained(
            "ultralytics", model_path=str(full), image_size=640, device="cpu"
        )
        slices = {"slice_height": 640, "slice_width": 640, "verbose": 0}
        set_ups = {
            "whole photo, ONNX": (through_onnx(full, OPTIONS), photos),
            "whole photo, PyTorch": (partial(YOLO(full).predict, **OPTIONS), photos[::4]),
            "SAHI, 640 px slices": (
                lambda p: get_sliced_prediction(p, sliced, **slices),
                photos[::4],
            ),
            "at trapcount's scale, ONNX": (through_onnx(reduced, OPTIONS | OUR_SCALE), photos),
            "at trapcount's pixel count, ONNX": (
                through_onnx(reduced, OPTIONS | OUR_PIXELS),
                photos,
            ),
        }
        print(json.dumps({name: median_seconds(*set_up) for name, set_up in set_ups.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
