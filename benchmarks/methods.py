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

import typer

from trapcount import Counter
from trapcount.core.choices import Device
from trapcount.evaluate.run import LOW_SCORE, evaluate, evaluate_photos, spread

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
NOISE_PHOTOS = 8
"""The sweep counts each photo 12 times over, which takes a tiled YOLOv5s a minute."""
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
        columns = ("mAP50", "mAP50:95", "Count error", "No noise", *NOISES)
        print("| |", " | ".join(columns), "|\n" + "|---" * (1 + len(columns)) + "|")
        for name in names:
            print(line(name, figures(name, data, out)), flush=True)


def figures(name: str, data: Path, out: Path) -> dict:
    """For all validation photos, and as ``few`` for those of the noise sweep."""
    kept, model = out / f"{name}.json", out / name if name in TRAINED else name
    if not kept.exists():
        every = evaluate(data, model, split="valid")
        counter, scores = Counter(model, min_score=LOW_SCORE), every.scores
        photos = spread(every.photos, NOISE_PHOTOS)
        few = evaluate_photos(photos, scores.classes, counter, scores.min_score, "valid", True)
        out.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(every.figures() | {"few": few.figures()}))
    return json.loads(kept.read_bytes())


def line(name: str, row: dict) -> str:
    sweep = (row["few"], *(row["few"]["noise"][level] for level in NOISES))
    cells = (f"{row['map50']:.3f}", f"{row['map50_95']:.3f}", f"{row['count_error']:.0%}")
    return " | ".join([f"| `{name}`", *cells, *(f"{part['map50']:.2f}" for part in sweep)]) + " |"


if __name__ == "__main__":
    typer.run(main)
