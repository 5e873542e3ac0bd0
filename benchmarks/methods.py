"""Train each published method on one data set, and score it beside the bundled detectors.

    python benchmarks/methods.py DATA/spohf --out runs/methods --minutes 45

Run it again to go on: a stopped training resumes, and finished rows are kept. Runs with different
--only may share --out at the same time.
"""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from trapcount import Counter
from trapcount.core.choices import Device
from trapcount.core.photos import Photo
from trapcount.evaluate.figures import Scores
from trapcount.evaluate.noise import SWEEP
from trapcount.evaluate.run import LOW_SCORE, Evaluation, evaluate

PAPERS = ("yolov5s", "agripest-yolo", "yolo-pest", "sticky-trap")
TILED = {
    "view": "insects",
    "sampling": "insects",
    "finder": "auto",
    "crop": 320,
    "batch": 8,
    "augment.mosaic": False,
    "optimiser": {"kind": "adamw", "learning_rate": 0.002},
}
"""trapcount's own scale, sampling and optimiser, which learn sooner than the papers'."""
TRAINED = {
    **{name: (name, {}) for name in PAPERS},
    **{f"{name}-tiled": (name, TILED) for name in PAPERS[:3]},
}
ROWS = (*TRAINED, "insect", "fast")
NOISE_STRIDE = 4
"""Noise is tried on every fourth photo: a tiled YOLOv5s takes seconds for each."""
NOISES = ("salt and pepper 0.005", "salt and pepper 0.025", "salt and pepper 0.050", "gaussian")


def main(
    data: Path,
    out: Annotated[Path, typer.Option(help="A model and a JSON file for each row go here.")],
    minutes: Annotated[float, typer.Option(help="For each row; 0 runs its paper's epochs.")] = 45,
    device: Device | None = None,
    only: Annotated[str, typer.Option(help="Rows, with commas between.")] = ",".join(ROWS),
    score: Annotated[bool, typer.Option(help="Scoring needs neither a GPU nor PyTorch.")] = True,
) -> None:
    names = only.split(",")
    if set(names) - set(ROWS):
        raise typer.BadParameter(f"the rows are {', '.join(ROWS)}")
    for name in names:
        if name in TRAINED and not (out / name / "model.json").exists():
            from trapcount.train.workflow import train

            arch, settings = TRAINED[name]
            say = partial(print, f"{name}:", file=sys.stderr, flush=True)
            options = {"minutes": minutes or None, "device": device, "resume": True, "say": say}
            train(data, out / name, arch=arch, settings=settings, **options)
    if score:
        columns = ("mAP50", "mAP50:95", "Count error", "Latency, ms", "No noise", *NOISES)
        print("| |", " | ".join(columns), "|\n" + "|---" * (1 + len(columns)) + "|")
        for name in names:
            print(line(name, figures(name, data, out)), flush=True)


def figures(name: str, data: Path, out: Path) -> dict:
    kept, model = out / f"{name}.json", out / name if name in TRAINED else name
    if not kept.exists():
        clean = evaluate(data, model, split="valid")
        out.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(clean.figures() | {"noise": sweep(clean, model)}))
    return json.loads(kept.read_bytes())


def sweep(clean: Evaluation, model: Path | str) -> dict:
    chosen = range(0, len(clean.photos), NOISE_STRIDE)
    photos = clean.photos[::NOISE_STRIDE]
    pictures = [Photo(photo.path).decoded() for photo in photos]
    counter, scores = Counter(model, min_score=LOW_SCORE), clean.scores
    rows = {"none": scores.subset(chosen).row()}
    for level in NOISES:
        rng = np.random.default_rng(0)
        results = counter.count_each([SWEEP[level](pixels, rng) for pixels in pictures])
        found = [result.detections for result in results]
        rows[level] = Scores.of(photos, found, scores.classes, scores.min_score).row()
    return rows


def line(name: str, row: dict) -> str:
    clean = f"{row['map50']:.3f}", f"{row['map50_95']:.3f}", f"{row['count_error']:.0%}"
    latency = f"{row['model']['latency_ms']:,.0f}"
    noisy = (f"{level['map50']:.2f}" for level in row["noise"].values())
    return f"| `{name}` | {' | '.join([*clean, latency, *noisy])} |"


if __name__ == "__main__":
    typer.run(main)
