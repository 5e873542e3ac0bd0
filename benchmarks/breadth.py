"""Every job on a small input and a very large one. The inputs are drawn, and the same each time.

python benchmarks/breadth.py WORK_FOLDER [--photos 10000] [--only TEXT]
"""

import shutil
import subprocess
import sys
import time
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil
import typer
from serving import served

from trapcount import Counter, Detections
from trapcount.core.photos import as_jpeg
from trapcount.detect.merge import merge
from trapcount.detect.settings import Merging
from trapcount.labels.read import read_labels
from trapcount.sample import CARD_YELLOW, draw_insect, drawn_card

DAYS, CARD_DAYS = 200, 20


def card_with(insects: int, seed: int = 0):
    rng, side = np.random.default_rng(seed), max(10, int(np.ceil(insects**0.5))) * 56 + 56
    pixels = np.full((side, side, 3), CARD_YELLOW, np.uint8)
    places = rng.permutation(np.mgrid[56 : side - 40 : 56, 56 : side - 40 : 56].reshape(2, -1).T)
    for place in places[:insects]:
        draw_insect(pixels, place + rng.uniform(-12, 12, 2), rng.uniform(24, 36), rng)
    return pixels


def draw_season(folder: Path, photos: int) -> None:
    """Traps of 200 days, whose 0.1 MP card gains a fly a day, with YOLO labels."""
    rng = np.random.default_rng(0)
    for number in range(photos):
        if number % CARD_DAYS == 0:
            pixels, lines = np.full((280, 360, 3), CARD_YELLOW, np.uint8), []
            places = list(rng.permutation(np.mgrid[35:340:41, 35:260:41].reshape(2, -1).T))
        for _ in range(1 if lines else 8):
            box = draw_insect(
                pixels, places.pop() + rng.uniform(-8, 8, 2), rng.uniform(20, 30), rng
            )
            shares = np.append((box[:2] + box[2:]) / 2, box[2:] - box[:2]) / (360, 280, 360, 280)
            lines.append(f"0 {' '.join(map(str, shares))}")
        path = (
            folder / f"trap {number // DAYS}" / f"{date(2026, 1, 1) + timedelta(number % DAYS)}.jpg"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_jpeg(pixels))
        path.with_suffix(".txt").write_text("\n".join(lines))
    (folder / "classes.txt").write_text("insect")


def draw_inputs(work: Path, photos: int) -> None:
    for megapixels in (0.5, 50):
        gain = (megapixels / 3) ** 0.5
        pixels = cv2.resize(drawn_card()[0], None, fx=gain, fy=gain, interpolation=cv2.INTER_AREA)
        (work / f"{megapixels} MP.jpg").write_bytes(as_jpeg(pixels))
    for insects in (10, 10_000):
        (work / f"{insects} insects.jpg").write_bytes(as_jpeg(card_with(insects)))
        (twice := work / f"{insects} twice").mkdir(exist_ok=True)
        for day, share in ((1, 0.9), (2, 1)):
            pixels = np.roll(card_with(round(share * insects)), 5 * day, 1)
            (twice / f"2026-06-0{day}.jpg").write_bytes(as_jpeg(pixels))
    for number in (10, photos):
        draw_season(work / f"{number} photos", number)


def commands(*lines) -> str:
    """The seconds that these take together, and their peak memory."""
    started, peak = time.perf_counter(), 0
    for line in lines:
        line = [sys.executable, "-m", "trapcount", *map(str, line)]
        with psutil.Popen(line, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.01)
        if process.returncode:
            raise SystemExit(f"{line} failed.")
    return f"{time.perf_counter() - started:.2f} s, {peak / 1e6:.0f} MB"


def timed(work) -> str:
    started = time.perf_counter()
    work()
    return f"{1000 * (time.perf_counter() - started):,.0f} ms"


def soft_nms(insects: str) -> str:
    rng = np.random.default_rng(0)
    middles = np.repeat(rng.uniform(0, 45 * int(insects) ** 0.5, (int(insects), 2)), 8, 0)
    boxes = np.hstack([middles - 15, middles + 15]) + rng.normal(0, 2, (len(middles), 4))
    found = Detections.of(boxes, rng.uniform(0.15, 1, len(boxes)))
    return timed(partial(merge, found, Merging(rule="soft-nms"), 0.15))


def training(folder: Path, out: Path) -> str:
    from trapcount.networks.weights import read_tensors

    commands(["train", folder, "--out", out, "--minutes", 1.5])
    state = read_tensors(out / "training" / "detector.safetensors")
    return f"{16 * state['at.step'] / state['at.seconds']:.0f} pictures/s"


def main(work: Path, photos: int = 10_000, only: str = "") -> None:
    if not (work / f"{photos} photos" / "classes.txt").exists():
        work.mkdir(parents=True, exist_ok=True)
        draw_inputs(work, photos)
    shutil.rmtree(out := work / "out", ignore_errors=True)
    counter = Counter()
    counter.count_photo(work / "10 insects.jpg")
    sizes, crowds = ("0.5 MP", "50 MP"), ("10 insects", "10000 insects")
    folders = "10 photos", f"{photos} photos"

    def ingest(name: str) -> str:
        store = "--store", out / name
        return commands(["ingest", work / name, *store], ["catches", *store])

    with served(out / "store") as client:

        def posted(name: str) -> None:
            photo = {"photo": (work / f"{name}.jpg").read_bytes()}
            client.post("/api/count", files=photo).raise_for_status()

        posted("10 insects")
        one_photo = {
            "`count`": lambda name: commands(["count", work / f"{name}.jpg"]),
            "Library": lambda name: timed(partial(counter.count_photo, work / f"{name}.jpg")),
            "HTTP": lambda name: timed(partial(posted, name)),
        }
        rows = [(job, pair, run) for job, run in one_photo.items() for pair in (sizes, crowds)]
        rows += [
            ("Soft-NMS, 8 boxes an insect", crowds, lambda name: soft_nms(name.split()[0])),
            (
                "`ingest` and match two photos",
                crowds,
                lambda name: ingest(f"{name.split()[0]} twice"),
            ),
            ("`count`", folders, lambda name: commands(["count", work / name])),
            ("`ingest` and `catches`", folders, ingest),
            ("`ingest` again, nothing new", folders, ingest),
            ("`report`", folders, lambda name: commands(["report", "--store", out / name])),
            ("Loading labels", folders, lambda name: timed(partial(read_labels, work / name))),
            ("`evaluate`", folders, lambda name: commands(["evaluate", work / name])),
            ("`train`", folders, lambda name: training(work / name, out / f"{name} model")),
        ]
        print("| Job | Input | Small | Large |\n|---|---|---|---|")
        for job, pair, run in rows:
            if any(word in job + pair[1] for word in only.split(",")):
                print(f"| {job} | {', '.join(pair)} | {' | '.join(map(run, pair))} |", flush=True)
    counts = (counter.count_photo(work / f"{name}.jpg").count for name in (*sizes, *crowds))
    print("\nCounted: {} and {} of 40 insects; {} of 10; {} of 10000.".format(*counts))


if __name__ == "__main__":
    typer.run(main)
