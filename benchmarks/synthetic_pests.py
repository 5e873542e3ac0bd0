"""Draw a synthetic, long-tailed set of 24 classes in Pest24's layout.

    python benchmarks/synthetic_pests.py OUT

It shows that training copes with many and rare classes. It says nothing of real species.
"""

import itertools
from pathlib import Path
from xml.etree.ElementTree import Element

import cv2
import numpy as np
import typer
from PIL import Image

from trapcount.labels import xml
from trapcount.sample import Species, draw_insect

NAMES = (1, 2, 3, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 24, 25, 28, 29, 31, 32, 34, 35, 36, 37)
BODIES = ((30, 28, 26), (150, 45, 25), (45, 110, 45), (185, 150, 60))
WINGS = ((70, 60, 50), (215, 170, 110), (80, 110, 170))
BUILDS = ((38, 0.9), (12, 1.7))
SPECIES = [
    Species(body, wing, 0.8, spread, stoutness)
    for body, wing, (spread, stoutness) in itertools.product(BODIES, WINGS, BUILDS)
]
COMMONEST_TO_RAREST = 100


def main(out: Path, photos: int = 600, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    chances = rng.permutation(np.geomspace(COMMONEST_TO_RAREST, 1, len(SPECIES)))
    places = np.mgrid[60:760:62, 60:560:60].reshape(2, -1).T
    for folder in ("images", "ImageSets"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    stems = [f"{number:07}" for number in range(photos)]
    for stem in stems:
        pixels = np.full((600, 800, 3), rng.uniform(185, 235) + rng.normal(0, 4, 3), np.uint8)
        pixels[rng.integers(25) :: 25] = pixels[:, rng.integers(25) :: 25] = 120
        root = Element("annotation")
        xml.add(root, "size", width=800, height=600, depth=3)
        for place in rng.permutation(places)[: rng.integers(5, 35)]:
            kind = rng.choice(len(SPECIES), p=chances / chances.sum())
            box = draw_insect(
                pixels, place + rng.uniform(-14, 14, 2), rng.uniform(26, 56), rng, SPECIES[kind]
            )
            corners = dict(
                zip(("xmin", "ymin", "xmax", "ymax"), box.round().astype(int), strict=True)
            )
            xml.add(xml.add(root, "object", name=NAMES[kind]), "bndbox", **corners)
        noisy = cv2.GaussianBlur(pixels, (0, 0), 0.6) * rng.uniform(0.8, 1.05) + rng.normal(
            0, 3, (600, 800, 1)
        )
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(
            out / "images" / f"{stem}.jpg", quality=90
        )
        xml.save(root, out / "Annotations" / f"{stem}.xml")
    parts = np.split(np.array(stems), [int(0.6 * photos), int(0.75 * photos)])
    for split, part in zip(("train", "val", "test"), parts, strict=True):
        (out / "ImageSets" / f"{split}.txt").write_text("\n".join(part) + "\n")


if __name__ == "__main__":
    typer.run(main)
