"""Examples to learn names from: folders of crops, or the insects in labelled photos."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trapcount.core.boxes import Detections, Floats, Ints, centres, ious
from trapcount.core.errors import LabelError, PhotoError
from trapcount.core.files import digest_of
from trapcount.core.pairing import one_to_one, touching_across
from trapcount.core.photos import Photo
from trapcount.core.workers import in_order
from trapcount.counter import Counter
from trapcount.evaluate.matching import hold_centres
from trapcount.identify.crops import CORES, Crop, find_crops, read_crop, read_crops
from trapcount.identify.lengths import Scale
from trapcount.identify.looks import SIDE, looks_of, spans_of
from trapcount.identify.namer import SOMETHING_ELSE, plain_name
from trapcount.identify.trust import Photos
from trapcount.labels.dataset import LabelledPhoto, class_name
from trapcount.labels.groups import groups
from trapcount.labels.tree import SPLIT_NAMES

Watch = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Given items, their number and what is being done, it yields them: a progress bar."""
LEAST_OVERLAP = 0.4


def unwatched(items: Iterable[Any], _total: int, _doing: str) -> Iterable[Any]:
    return items


class Examples(NamedTuple):
    """The first four fields have a value for each example."""

    looks: Floats
    """From crops of `SIDE` pixels."""
    names: Sequence[str]
    groups: Sequence[Any] | NDArray[Any] | None = None
    """The card of each; None if nothing tells."""
    lengths: Floats | None = None
    photos: Photos | None = None
    notes: Sequence[str] = ()
    """What was left out, and why."""
    span: float = 0
    """The usual side of a named example's crop, in the pixels that it was taken with."""
    looks_at: Callable[[int], Floats] | None = None
    """The looks again, from crops of another side."""


def from_crops(folder: Path, group: str | None = None, watch: Watch = unwatched) -> Examples:
    """Each folder in ``folder`` is a name, and holds pictures of one insect each."""
    named, notes = _sorted_crops(folder)

    seen: dict[Path, Crop] = {}
    looking = watch(read_crops(named, SIDE), len(named), "Looking")
    for path, outcome in zip(named, looking, strict=True):
        if isinstance(outcome, PhotoError):
            notes.append(f"{path} is skipped: {outcome}.")
        else:
            seen[path] = outcome
    if not seen:
        raise LabelError(
            f"No examples in {folder}: it needs a folder of crops for each name, such as "
            f"{folder / 'whitefly'}, or labelled photos. {' '.join(notes[:1])}".strip()
        )
    looks, spans, photos, lengths = zip(*seen.values(), strict=True)
    names = [named[path] for path in seen]

    def looks_at(side: int) -> Floats:
        again = in_order(lambda path: read_crop(path, side).look, seen, CORES)
        return np.stack(list(watch(again, len(seen), "Looking closer")))

    cards = _cards_of_crops(list(seen), photos, group)
    facts = np.array(lengths), None, notes, float(np.median(spans)), looks_at
    return Examples(np.stack(looks), names, cards, *facts)


def _sorted_crops(folder: Path) -> tuple[dict[Path, str], list[str]]:
    """Each crop's name, with each picture once."""
    parts = {path: path.relative_to(folder).parts for path in find_crops([folder])}
    tops = {own[0] for own in parts.values() if len(own) > 1}
    training = [top for top in tops if SPLIT_NAMES.get(top.lower()) == "train"]
    if training and all(top.lower() in SPLIT_NAMES for top in tops):
        named, notes = _sorted_crops(folder / training[0])
        return named, [f"Only {folder / training[0]} is learned from."] * (len(tops) > 1) + notes
    notes = []
    if loose := sum(len(own) == 1 for own in parts.values()):
        notes.append(f"Pictures that lie in no name's folder are left out: {loose}.")
    spelled: dict[str, str] = {}
    copies: dict[str, dict[str, Path]] = {}
    for path, own in parts.items():
        if len(own) > 1:
            name = plain_name(class_name(own[0].encode(errors="replace").decode()))
            name = spelled.setdefault(name.casefold(), name)
            content = digest_of(path) if path.is_file() and path.stat().st_size else str(path)
            copies.setdefault(content, {}).setdefault(name, path)
    named = {}
    for same in copies.values():
        if len(same) > 1:
            notes.append(f"{' and '.join(map(str, same.values()))} are one picture, left out.")
        else:
            named |= {path: name for name, path in same.items()}
    empty = (path for path in sorted(folder.iterdir()) if path.is_dir() and path.name not in tops)
    notes += [f"{path} holds no pictures." for path in empty if not path.name.startswith(".")]
    return named, notes


def _cards_of_crops(
    paths: Sequence[Path], photos: Sequence[str], pattern: str | None
) -> list[Any] | None:
    """By the photo that a crop was cut from, or else by ``pattern`` in its own path."""
    if pattern is None and not any(photos):
        return None
    sources = [Path(photo) if photo else path for path, photo in zip(paths, photos, strict=True)]
    known = sources if pattern else [Path(photo) for photo in photos if photo]
    boxed = Detections.of([[0, 0, 1, 1]])
    cards = _cards([LabelledPhoto(path, (1, 1), boxed) for path in dict.fromkeys(known)], pattern)
    return [str(cards.get(source, source)) for source in sources]


def _cards(photos: Sequence[LabelledPhoto], pattern: str | None) -> dict[Path, int]:
    found = groups(photos, pattern)[1]
    return {photo.path: number for number, card in enumerate(found) for photo in card}


class _Seen(NamedTuple):
    """What the detector finds in a labelled photo."""

    photo: LabelledPhoto
    boxes: Floats
    labels: Ints
    """For each box, the index of its label, or -1."""
    lengths: Floats


def from_photos(
    photos: Sequence[LabelledPhoto],
    classes: Sequence[str],
    counter: Counter,
    scale: Scale | None = None,
    group: str | None = None,
    watch: Watch = unwatched,
) -> Examples:
    """The examples are what ``counter`` finds, so that they are framed as later insects will be."""
    results = counter.count_each([photo.path for photo in photos], scales=[scale] * len(photos))
    seen, notes = [], []
    for photo, result in zip(photos, watch(results, len(photos), "Finding insects"), strict=True):
        if result.status != "ok":
            notes.append(f"{photo.path} is skipped: {result.reason}.")
            continue
        boxes = result.detections.boxes
        labels = _paired(boxes, photo.labels.boxes)
        lengths = np.full(len(boxes), np.nan) if result.lengths_mm is None else result.lengths_mm
        ignored = touching_across(np.tile(centres(boxes), 2), photo.ignored)[0]
        kept = (labels >= 0) | ~np.isin(np.arange(len(boxes)), ignored)
        seen.append(_Seen(photo, boxes[kept], labels[kept], lengths[kept]))
    spelled = [plain_name(name) for name in classes]
    names = [
        spelled[one.photo.labels.classes[label]] if label >= 0 else SOMETHING_ELSE
        for one in seen
        for label in one.labels
    ]
    missed: dict[str, list[int]] = {}
    for number, one in enumerate(seen):
        for class_ in np.delete(one.photo.labels.classes, one.labels[one.labels >= 0]):
            missed.setdefault(spelled[class_], []).append(number)
    notes += [
        f"The detector finds none of the {len(lost)} labelled {name}: try 'trapcount train'."
        for name, lost in missed.items()
        if name not in names
    ]
    if not any((one.labels >= 0).any() for one in seen):
        raise LabelError(" ".join(["No labelled insect was found to learn from.", *notes[:1]]))

    def looks_at(side: int) -> Floats:
        looks = in_order(lambda one: looks_of(Photo(one.photo.path), one.boxes, side), seen, CORES)
        return np.concatenate(list(watch(looks, len(seen), "Looking")))

    cards = _cards([one.photo for one in seen], group)
    of_examples = np.repeat(np.arange(len(seen)), [len(one.boxes) for one in seen])
    lost = {name: np.array(numbers) for name, numbers in missed.items()}
    counted = Photos(of_examples, lost, np.array([cards[one.photo.path] for one in seen]))
    span = np.median(np.concatenate([spans_of(one.boxes[one.labels >= 0]) for one in seen]))
    lengths = np.concatenate([one.lengths for one in seen])
    facts = counted.groups[of_examples], lengths, counted, notes, float(span), looks_at
    return Examples(looks_at(SIDE), names, *facts)


def _paired(found: Floats, labelled: Floats) -> Ints:
    """The label of each box, or -1. People draw roomy boxes, so a shared middle is enough."""
    box, label = touching_across(found, labelled)
    overlaps = ious(found[box], labelled[label])
    central = hold_centres(found[box], labelled[label])
    order = np.argsort(-overlaps, kind="stable")
    order = order[(central | (overlaps >= LEAST_OVERLAP))[order]]
    box, label = one_to_one(box[order], label[order])
    labels = np.full(len(found), -1)
    labels[box] = label
    return labels
