"""Make the bundled detectors: ``python -m recipes.insect DATA``. Run it again to resume."""

import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from recipes.insect import everyday, sources
from recipes.insect.crops import Crops
from recipes.insect.exports import export_backbone, export_judge
from recipes.insect.insect_scenes import SCALES
from recipes.insect.learning import Run
from recipes.insect.settings import SETTINGS
from trapcount import Counter, find_photos
from trapcount.core.boxes import Pixels
from trapcount.core.photos import Photo
from trapcount.detect import backbone
from trapcount.detect.finder import thumbnail
from trapcount.detect.model import (
    BUNDLED,
    DETECTOR_FILE,
    FINDER_FILE,
    FINDER_WEIGHTS_FILE,
    INT8_FILE,
    JUDGE_FILE,
)
from trapcount.evaluate.figures import Scores
from trapcount.networks.findernet import FinderNet
from trapcount.networks.trapnet import TrapNet
from trapcount.train.export import export_detector, export_finder, write_settings
from trapcount.train.quantise import write_int8


def samples(data: Path, sets: Collection[str], size: int, count: int) -> Pixels:
    """Crops of the training photos, from which an 8-bit copy takes its ranges."""
    rng = np.random.default_rng(0)
    crops = {
        name: Crops(sources.labelled(data / name / "train")[:40:3], 2 * SCALES[name])
        for name in sets
    }
    names = list(sets) * count
    return np.stack([crops[name](rng, SCALES[name], size).pixels for name in names[:count]])


def write_finder(finder: FinderNet, data: Path, folder: Path) -> None:
    export_finder(finder, folder)
    photos = [
        p for name in sources.SPLIT_SETS for p in find_photos([data / name / "train"])[:100:4]
    ]
    np.random.default_rng(0).shuffle(photos)
    thumbnails = (thumbnail(Photo(path).decoded(0.3)) for path in photos)
    write_int8(folder / FINDER_FILE, folder / FINDER_FILE, thumbnails)


def write_detector(detector: TrapNet, data: Path, sets: Collection[str], folder: Path) -> None:
    export_detector(detector, folder)
    pictures = samples(data, sets, 256, 240).reshape(-1, 8 * 256, 256, 3)
    write_int8(folder / DETECTOR_FILE, folder / INT8_FILE, pictures)


def write_measured(name: str, data: Path, sets: Collection[str], out: Path) -> None:
    """The model's settings, with the count error that they give on the validation photos."""
    settings = SETTINGS[name]
    origin = settings.origin | {"trained_on": [*sets, "wageningen", "olive-fly"]}
    # The finder has seen every set, so a model that must not know one goes without.
    whole = len(sets) == len(sources.SPLIT_SETS)
    settings = settings.model_copy(update={"uses_finder": whole, "origin": origin})
    write_settings(settings, out / name)
    photos = [photo for name in sets for photo in sources.labelled(data / name / "valid")]
    found = [r.detections for r in Counter(out / name).count_each([p.path for p in photos])]
    error = Scores.of(photos, found, settings.classes, settings.min_score).overall()["count_error"]
    write_settings(settings.model_copy(update={"count_error": error}), out / name)
    print(f"Wrote {out / name}, with a count error of {error:.0%}.")


def main(
    data: Annotated[
        Path, typer.Argument(exists=True, help="The folder that holds the photo sets.")
    ],
    out: Annotated[Path, typer.Option(help="Gets the folders insect and fast.")] = BUNDLED,
    work: Annotated[Path, typer.Option(help="Where checkpoints go.")] = Path("runs/insect"),
    start: Annotated[
        Path | None,
        typer.Option("--from", exists=True, help="A model folder. [default: ImageNet weights]"),
    ] = None,
    finder_steps: int = 2_500,
    detector_steps: int = 20_000,
    candidates: Annotated[int, typer.Option(help="How many the judge learns from.")] = 76_000,
    judge_steps: int = 4_000,
    leave_out: Annotated[
        list[str] | None, typer.Option(help="A set to keep from the detector and the judge.")
    ] = None,
) -> None:
    """Train the trap finder, the detector and the judge, and write both model folders."""
    sets = [name for name in sources.SPLIT_SETS if name not in (leave_out or [])]
    everyday.gather(work / "everyday")
    run, insect = Run(data, work, start, leave_out or []), out / "insect"
    if not leave_out:
        write_finder(run.finder(finder_steps), data, insect)
    detector = run.detector(detector_steps)
    write_detector(detector, data, sets, insect)
    if not (frozen := backbone.FOLDER / "dinov2-small.onnx").exists():
        export_backbone(samples(data, sets, 84, 128), frozen)
    export_judge(run.judge(detector, candidates, judge_steps), insect / JUDGE_FILE)
    alone = shutil.ignore_patterns(JUDGE_FILE, FINDER_WEIGHTS_FILE)
    shutil.copytree(insect, out / "fast", ignore=alone, dirs_exist_ok=True)
    for name in SETTINGS:
        write_measured(name, data, sets, out)


if __name__ == "__main__":
    typer.run(main)
