"""From a user's examples to a model folder, and from crops to their names."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trapcount.core.choices import DATABASE_FILE, DEFAULT_MODEL, SEEN_FILE
from trapcount.core.errors import LabelError, ModelError, PhotoError, TrapcountError
from trapcount.counter import Counter
from trapcount.detect.backbone import PATCH
from trapcount.detect.model import Model
from trapcount.detect.pipeline import SCORE_FLOOR
from trapcount.detect.settings import About
from trapcount.evaluate.seen import count_seen, write_seen
from trapcount.identify.crops import find_crops, read_crops
from trapcount.identify.examples import Examples, Watch, from_crops, from_photos, unwatched
from trapcount.identify.learning import Learned, learn_names
from trapcount.identify.lengths import Scale
from trapcount.identify.looks import LARGEST_SIDE, SIDE, SMALLEST_SIDE
from trapcount.identify.namer import NOT_AN_INSECT, REJECTED, SOMETHING_ELSE
from trapcount.identify.saving import check_free, save_model
from trapcount.identify.trust import Trust, overall_error, trust_in
from trapcount.labels.dataset import Dataset, LabelledPhoto
from trapcount.labels.read import read_labels

MISTAKES, FEWER, MORE_DETAIL = 0.05, 0.75, 1.5
"""With this share of mistakes, crops are tried larger if the examples have so much more detail.
The larger ones cost time at every count, and stay only if the mistakes fall to the second share."""


class Lesson(NamedTuple):
    """What `learn` has made."""

    folder: Path
    names: list[Trust]
    side: int
    """The pixels at which each insect is looked at."""
    by_card: bool
    """Whether each example was tried with its whole card kept out, or only itself."""
    notes: Sequence[str]


class NamedCrop(NamedTuple):
    photo: str
    name: str | None
    """None if the file cannot be read; ``reason`` then says why."""
    score: float | None
    reason: str = ""


def learn(
    examples: str | Path | Dataset,
    out: str | Path,
    *,
    model: str | Path | None = None,
    min_score: float | None = None,
    classes: Sequence[str] | None = None,
    scale: Scale | None = None,
    group: str | None = None,
    side: int | None = None,
    skip_bad: bool = False,
    about: Mapping[str, About] | None = None,
    share_detector: bool = False,
    watch: Watch = unwatched,
) -> Lesson:
    """Learn names from a folder of crops per name, labelled photos or a store.

    The model in ``out`` finds insects as ``model`` does: by default the store's, or the default
    one. The arguments up to ``skip_bad`` are those of ``trapcount learn``; see `save_model` for
    the next two.
    """
    out = Path(out)
    check_free(out)
    if side is not None and side not in range(SMALLEST_SIDE, LARGEST_SIDE + 1, PATCH):
        raise TrapcountError(
            f"The side must be a multiple of {PATCH} from {SMALLEST_SIDE} to {LARGEST_SIDE}."
        )
    if min_score is not None and not SCORE_FLOOR <= min_score <= 1:
        raise TrapcountError(f"The least score must be between {SCORE_FLOOR} and 1.")
    source: Dataset | Examples | Path
    if isinstance(examples, Dataset):
        source = examples
    elif Path(examples, DATABASE_FILE).is_file():
        source, own_model, facts = _taught_in(Path(examples))
        model, about = model or own_model, about or facts
    else:
        source = _labels_or_crops(Path(examples), skip_bad)
    base = Model.load(model or DEFAULT_MODEL)
    least = base.settings.model_copy(update={"min_score": min_score or base.settings.min_score})
    finding = Counter(replace(base, settings=least, namer=None))
    photos: Sequence[LabelledPhoto] = ()
    if isinstance(source, Dataset):
        source = source.with_classes(classes) if classes else source
        photos, notes = _to_learn_from(source)
        if not base.namer and (trained := count_seen(photos, base.folder, "train")):
            notes.append(
                f"The detector was trained on {trained} of these photos, which flatters the "
                "figures: check them with 'evaluate' on other photos."
            )
        found = from_photos(photos, source.classes, finding, scale, group, watch)
        found = found._replace(notes=[*notes, *found.notes])
    elif classes or scale:
        raise TrapcountError("--classes and a scale apply only to labelled photos.")
    else:
        found = from_crops(source, group, watch) if isinstance(source, Path) else source
    if set(found.names) <= {SOMETHING_ELSE}:
        raise LabelError("Every example is only called an insect: give the species their names.")
    learned = _at_best_side(found, side)
    trust = trust_in(learned, found.photos)
    save_model(
        learned.namer,
        out,
        base.folder,
        min_score=min_score,
        count_error=overall_error(trust),
        about=about,
        share_detector=share_detector,
    )
    if photos:
        write_seen([replace(photo, split="train") for photo in photos], out, base.folder)
    else:
        (out / SEEN_FILE).unlink(missing_ok=True)
    by_card = learned.by_card and found.groups is not None
    return Lesson(out, trust, learned.namer.side, by_card, found.notes)


def _taught_in(folder: Path) -> tuple[Examples, str, dict[str, About]]:
    """What people have named in a store, the model that it counts with, and its classes' roles."""
    from trapcount.season.opening import opened
    from trapcount.season.teaching import examples_in, facts_of_names

    with opened(folder) as store:
        return examples_in(store), os.fsdecode(store.setting("model") or ""), facts_of_names(store)


def _labels_or_crops(path: Path, skip_bad: bool) -> Dataset | Path:
    if not path.exists():
        raise LabelError(f"{path} does not exist.")
    try:
        return read_labels(path, skip_bad=skip_bad)
    except LabelError as error:
        if path.is_dir() and str(error).startswith("No VOC, YOLO"):
            return path
        raise


def _to_learn_from(dataset: Dataset) -> tuple[list[LabelledPhoto], list[str]]:
    training = [photo for photo in dataset.photos if photo.split in ("train", None)]
    photos, notes = training or list(dataset.photos), []
    if apart := len(dataset.photos) - len(photos):
        notes.append(f"Photos of the valid and test splits are left for 'evaluate': {apart}.")
    if problems := [problem for problem in dataset.problems if problem.level != "mended"]:
        notes.append(f"Problems in the labels: {len(problems)}. The first: {problems[0]}.")
    return photos, notes


def _at_best_side(examples: Examples, wanted: int | None) -> Learned:
    def at(side: int) -> Learned:
        if side == SIDE:
            looks = examples.looks
        elif examples.looks_at:
            looks = examples.looks_at(side)
        else:
            raise TrapcountError(f"A store keeps its insects' looks at a side of {SIDE} only.")
        return learn_names(looks, examples.names, examples.groups, examples.lengths, side)

    def mistakes(learned: Learned) -> int:
        return int((learned.trial.classes != learned.taught)[learned.tried].sum())

    usual = at(wanted or SIDE)
    larger = min(LARGEST_SIDE, int(examples.span) // PATCH * PATCH)
    if wanted or larger < MORE_DETAIL * SIDE or mistakes(usual) <= MISTAKES * usual.tried.sum():
        return usual
    closer = at(larger)
    return closer if mistakes(closer) <= FEWER * mistakes(usual) else usual


def name_crops(*paths: str | Path, model: str | Path) -> Iterator[NamedCrop]:
    """Name the pictures of single insects at these paths, and all below these folders."""
    namer = Model.load(model).namer
    if namer is None:
        raise ModelError(
            f"The model {model} has learned no names: make one with 'trapcount learn'."
        )
    files = find_crops(paths)

    def named() -> Iterator[NamedCrop]:
        for path, crop in zip(files, read_crops(files, namer.side), strict=True):
            if isinstance(crop, PhotoError):
                yield NamedCrop(path.as_posix(), None, None, str(crop))
                continue
            (class_,), (score,), _ = namer(crop.look[None], np.array([crop.length_mm]))
            name = NOT_AN_INSECT if class_ == REJECTED else namer.classes[class_]
            yield NamedCrop(path.as_posix(), name, float(score))

    return named()
