"""Make the greenhouse model: ``python -m recipes.greenhouse DATA``.

It learns three names on top of ``insect``, whose networks it shares. So it must be run again
whenever those change.
"""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import typer

from recipes.insect.sources import KEPT_OUT
from trapcount import Detections, learn
from trapcount.cli.learn import print_lesson
from trapcount.detect.model import BUNDLED
from trapcount.detect.settings import About
from trapcount.labels.read import read_labels

ABOUT = {
    "WF": About(name="whitefly", scientific_name="Aleyrodidae"),
    "MR": About(name="Macrolophus", scientific_name="Macrolophus", role="beneficial"),
    "NC": About(name="Nesidiocoris", scientific_name="Nesidiocoris", role="beneficial"),
}
OTHER_CARDS = {"spohf": 5, "stickypi": 2}


def main(data: Path, out: Path = BUNDLED / "greenhouse") -> None:
    cards = read_labels(data / "wageningen")
    photos = [photo for photo in cards.photos if photo.path.stem not in KEPT_OUT]
    # Cards from the field show it the flies, gnats and wasps that are none of its three.
    for name, wanted in OTHER_CARDS.items():
        field = read_labels(data / name).part("train")
        chosen = field[:: len(field) // wanted][:wanted]
        photos += [replace(photo, labels=Detections.of()) for photo in chosen]
    photos = [replace(photo, group=photo.path.name) for photo in photos]
    examples = replace(cards, photos=photos, problems=())
    with tempfile.TemporaryDirectory() as draft:
        lesson = learn(examples, draft, about=ABOUT, share_detector=True)
        out.mkdir(parents=True, exist_ok=True)
        for path in lesson.folder.iterdir():
            shutil.copyfile(path, out / path.name)
    print_lesson(lesson._replace(folder=out))


if __name__ == "__main__":
    typer.run(main)
