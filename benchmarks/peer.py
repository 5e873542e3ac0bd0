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
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "ORT_DISABLE_TELEMETRY": "1"}
from PIL import Image
from ultralytics import YOLO

OPTIONS = {"imgsz": (2048, 1536), "max_det": 3000, "verbose": False}


def median_seconds(model, photos):
    model.predict(photos[0], **OPTIONS)
    times = []
    for photo in photos:
        started = time.perf_counter()
        model.predict(photo, **OPTIONS)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main(weights, *photos):
    photos = [photo for photo in photos if Image.open(photo).size == (1536, 2048)]
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(weights, Path(folder, "peer.pt"))
        exported = YOLO(copy).export(format="onnx", **OPTIONS)
        models = {"ONNX": YOLO(exported, task="detect"), "PyTorch": YOLO(copy)}
        print(json.dumps({name: median_seconds(model, photos) for name, model in models.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
