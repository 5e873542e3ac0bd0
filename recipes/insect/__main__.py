"""Make the default model: ``python -m recipes.insect DATA``. Run it again to resume."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import torch
import typer

from recipes.insect import sources
from recipes.insect.crops import Crops
from recipes.insect.cutouts import cut_out
from recipes.insect.insect_scenes import SIZE, InsectScenes
from recipes.insect.slimming import slimmed
from recipes.insect.trap_scenes import TrapScenes
from recipes.insect.twins import twin_batch, twin_loss
from trapcount import Counter, find_photos
from trapcount.core.photos import Photo
from trapcount.detect.finder import thumbnail
from trapcount.detect.model import BUNDLED, DETECTOR_FILE, FINDER_FILE, INT8_FILE
from trapcount.detect.settings import Merging, ModelSettings
from trapcount.evaluate.figures import Scores
from trapcount.networks.findernet import FinderNet
from trapcount.networks.mobilenet_v4 import IMAGENET_WEIGHTS
from trapcount.networks.trapnet import TrapNet
from trapcount.train.export import export_detector, export_finder, write_settings
from trapcount.train.loop import Schedule, fit
from trapcount.train.loss_finder import finder_loss
from trapcount.train.loss_trapnet import trapnet_loss
from trapcount.train.progress import showing
from trapcount.train.quantise import write_int8
from trapcount.train.settings import Optimiser

SPLIT_SETS = ("spohf", "stickypi", "light-tray")
EPOCH_STEPS = 250


def _fit(network, batch, loss, steps: int, checkpoint: Path, rate: float = 2e-3, seed: int = 0):
    schedule = Schedule(EPOCH_STEPS, steps / EPOCH_STEPS, seed=seed)
    optimiser = Optimiser(learning_rate=rate)
    with showing() as show:
        return fit(network, batch, loss, optimiser, schedule, checkpoint, show, loaders=1)


def train_finder(data: Path, out: Path, work: Path, steps: int) -> None:
    network = FinderNet()
    network.backbone.load_imagenet()
    trays = Crops(sources.labelled(data / "light-tray" / "train"), 0.5)
    scenes = TrapScenes(data, cut_out(trays.pyramids, 30, solid=True))
    export_finder(_fit(network, scenes.batch, finder_loss, steps, work / "finder.safetensors"), out)
    quantise_finder(data, out)


def quantise_finder(data: Path, out: Path) -> None:
    photos = [p for name in SPLIT_SETS for p in find_photos([data / name / "train"])[:100:4]]
    np.random.default_rng(0).shuffle(photos)
    thumbnails = (thumbnail(Photo(path).decoded(0.3)) for path in photos)
    write_int8(out / FINDER_FILE, out / FINDER_FILE, thumbnails)


def train_detector(
    data: Path, out: Path, work: Path, steps: int, twin_steps: int, left_out
) -> None:
    network, scenes = TrapNet(classes=1), InsectScenes(data, left_out)
    network.backbone.load_imagenet()
    network = _fit(network, scenes.batch, trapnet_loss, steps, work / "detector.safetensors")
    scenes.mild, rng = True, np.random.default_rng(0)
    pictures = np.stack([scenes.scene(rng).pixels for _ in range(256)])
    if twin_steps:
        network = slimmed(network, torch.from_numpy(pictures[:96]).permute(0, 3, 1, 2).float())
        batch, checkpoint = partial(twin_batch, scenes=scenes), work / "twins.safetensors"
        network = _fit(network, batch, twin_loss, twin_steps, checkpoint, 7e-4, 2)
    export_detector(network, out)
    write_int8(out / DETECTOR_FILE, out / INT8_FILE, pictures.reshape(-1, 4 * SIZE, SIZE, 3))


def choose_threshold(data: Path, out: Path, left_out) -> None:
    """Store the threshold with the least count error over all validation photos."""
    sets = [name for name in SPLIT_SETS if name not in left_out]
    origin = {
        "network": "trapnet",
        "recipe": "python -m recipes.insect DATA",
        "started_from": IMAGENET_WEIGHTS,
        "trained_on": [*sets, "wageningen", "olive-fly"],
    }
    settings = ModelSettings(
        classes=("insect",),
        min_score=0.4,
        uses_finder=not left_out,  # the finder has seen every set
        int8=True,
        merging=Merging(overlap=0.45),
        origin=origin,
    )
    write_settings(settings, out)
    photos = [photo for name in sets for photo in sources.labelled(data / name / "valid")]
    results = Counter(out, min_score=0.05).count_each([photo.path for photo in photos])
    found = [result.detections for result in results]
    errors = {
        score / 100: Scores.of(photos, found, settings.classes, score / 100).overall()[
            "count_error"
        ]
        for score in range(30, 56)
    }
    best = min(errors, key=errors.get)
    measured = {"min_score": best, "count_error": errors[best]}
    write_settings(settings.model_copy(update=measured), out)
    print(f"Wrote {out} with the threshold {best}.")


def main(
    data: Annotated[
        Path, typer.Argument(exists=True, help="The folder that holds the photo sets.")
    ],
    out: Path = BUNDLED / "insect",
    work: Annotated[Path, typer.Option(help="Where checkpoints go.")] = Path("runs/insect"),
    only: Literal["finder", "detector", "threshold"] | None = None,
    finder_steps: int = 7000,
    detector_steps: int = 30000,
    twin_steps: int = 12500,
    leave_out: Annotated[
        list[str] | None, typer.Option(help="stickypi or light-tray: to measure generality.")
    ] = None,
) -> None:
    """Train the trap finder and the detector, then choose the threshold."""
    left_out = leave_out or []
    if only in (None, "finder") and not left_out:
        train_finder(data, out, work, finder_steps)
    if only in (None, "detector"):
        train_detector(data, out, work, detector_steps, twin_steps, left_out)
    if only in (None, "threshold"):
        choose_threshold(data, out, left_out)


if __name__ == "__main__":
    typer.run(main)
