"""Pictures and data sets for tests."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from trapcount.sample import CARD_YELLOW, FLY, Species, draw_insect

SHARED = Path(__file__).parents[2] / "shared"
DATA = SHARED / "data"
needs_photos = pytest.mark.skipif(not DATA.is_dir(), reason="needs the real photos")
RED_BUG = Species(body=(170, 30, 20), wing=(200, 60, 40), stoutness=1.6)


def run(*arguments, cwd=None):
    """Run the command as a user does."""
    command = [sys.executable, "-m", "trapcount", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)


def bare_card(width, height, colour=CARD_YELLOW):
    return np.full((height, width, 3), colour, np.uint8)


def save(pixels, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **{"quality": 95, **options})
    return path


def small_card(count, seed=0):
    """A close-up with flies; with the same seed, a higher count only adds to them."""
    rng, pixels = np.random.default_rng(seed), bare_card(600, 450)
    for place in rng.permutation(np.mgrid[50:560:55, 50:410:55].reshape(2, -1).T)[:count]:
        draw_insect(pixels, place + rng.uniform(-12, 12, 2), rng.uniform(20, 32), rng)
    return pixels


def drawn_dataset(folder, photos=6, classes=("fly", "bug"), ids=(7, 3), seed=0):
    """Small cards with four flies and four red bugs each, labelled as COCO."""
    rng = np.random.default_rng(seed)
    images, annotations = [], []
    for number in range(photos):
        pixels = bare_card(256, 192)
        for slot, place in enumerate(
            rng.permutation(np.mgrid[40:250:58, 40:190:56].reshape(2, -1).T)[:8]
        ):
            left, top, right, bottom = draw_insect(pixels, place, 32, rng, (FLY, RED_BUG)[slot % 2])
            box = [left, top, right - left, bottom - top]
            ident = {"id": len(annotations) + 1, "image_id": number, "category_id": ids[slot % 2]}
            annotations.append({**ident, "bbox": box})
        save(pixels, folder / f"{number}.jpg")
        images.append({"id": number, "file_name": f"{number}.jpg", "width": 256, "height": 192})
    categories = [{"id": i, "name": name} for i, name in zip(ids, classes, strict=True)]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "labels.json").write_text(json.dumps(document))
    return folder
