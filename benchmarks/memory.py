"""Peak memory of ``trapcount count``: on one large photo, and as a folder is worked through.

python benchmarks/memory.py LARGE_PHOTO PHOTOS
"""

import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import typer

from trapcount import find_photos


def megabytes(*arguments) -> list[float]:
    """The command's resident memory, sampled every 5 ms."""
    line = [sys.executable, "-m", "trapcount", "count", *map(str, arguments)]
    with psutil.Popen(line, stdout=subprocess.DEVNULL) as process:
        samples = []
        while process.poll() is None:
            samples.append(process.memory_info().rss / 1e6)
            time.sleep(0.005)
    if process.returncode:
        raise SystemExit("Not every photo was counted.")
    return samples


def main(large_photo: Path, photos: Path, number: int = 1000) -> None:
    print(f"{large_photo.name}: {max(megabytes(large_photo)):.0f} MB")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, path in zip(range(number), itertools.cycle(find_photos([photos]))):
            shutil.copyfile(path, folder / f"{index:05}{path.suffix}")
        samples = megabytes(folder, "--csv", folder / "out.csv", "--coco", folder / "out.json")
    peaks = ", ".join(f"{part.max():.0f}" for part in np.array_split(samples, 5))
    print(f"{number} photos, the peak in each fifth of the run: {peaks} MB")


if __name__ == "__main__":
    typer.run(main)
