"""Make the greenhouse model: ``python -m recipes.greenhouse DATA``.

It lays out a data set, runs ``trapcount train`` on it, and scores the three photos kept out.
"""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import typer

from recipes.insect.sources import KEPT_OUT
from trapcount import Detections
from trapcount.detect.model import BUNDLED, model_files
from trapcount.labels.read import read_labels, write_labels

VALIDATION = ("1025", "1239")
BACKGROUND_CARDS = 5


def trapcount(*arguments) -> None:
    subprocess.run([sys.executable, "-m", "trapcount", *map(str, arguments)], check=True)


def main(
    data: Path,
    out: Path = BUNDLED / "greenhouse",
    work: Path = Path("runs/greenhouse"),
    minutes: float = 10,
) -> None:
    cards = read_labels(data / "wageningen")
    splits = dict.fromkeys(KEPT_OUT, "test") | dict.fromkeys(VALIDATION, "valid")
    photos = [replace(photo, split=splits.get(photo.path.stem, "train")) for photo in cards.photos]
    # Dirty field cards teach it that flies, print and debris are none of its three classes.
    field = read_labels(data / "spohf").part("train")[20::20][:BACKGROUND_CARDS]
    photos += [replace(photo, labels=Detections.of()) for photo in field]
    labels, model = work / "labels.json", work / "model"
    write_labels(replace(cards, photos=photos), "coco", labels)
    trapcount("train", labels, "--out", model, "--minutes", minutes, "--resume")
    out.mkdir(parents=True, exist_ok=True)
    for path in model_files(model):
        shutil.copyfile(path, out / path.name)
    trapcount("evaluate", labels, "--model", out)


if __name__ == "__main__":
    typer.run(main)
