"""Laying a detector's classes beside those of the labels, so that like is scored against like."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trapcount.core.boxes import Detections, Ints
from trapcount.core.errors import LabelError
from trapcount.labels.dataset import Dataset

ANY_INSECT = frozenset({"insect", "insects"})


class Numbering(NamedTuple):
    """The classes that are scored, and each side's place among them; -1 is not scored."""

    names: tuple[str, ...]
    labelled: Ints
    found: Ints
    notes: Sequence[str] = ()


def renumbered(boxes: Detections, numbers: Ints) -> Detections:
    boxes = replace(boxes, classes=numbers[boxes.classes])
    return boxes[boxes.classes >= 0]


def numbering(
    own: tuple[str, ...],
    dataset: Dataset,
    wanted: Sequence[str] | None = None,
    left_out: Sequence[str] = (),
) -> Numbering:
    """``own`` are the detector's classes, and ``left_out`` those it was taught to pass over."""
    own = own or ("insect",)
    known = {name.casefold() for name in own}
    if wanted:
        scored = list(dict.fromkeys(map(dataset.class_named, wanted)))
    elif len(own) == 1 and not known & ANY_INSECT:
        scored = [name for name in dataset.classes if name.casefold() in known]
    else:
        scored = []
    scored = scored or [n for n in dataset.classes if n not in left_out] or list(dataset.classes)
    notes = []
    if not wanted and (others := [name for name in dataset.classes if name not in scored]):
        notes.append(f"Not scored, since the model was trained without them: {', '.join(others)}.")
    if len(own) == 1 or {name.casefold() for name in dataset.classes} <= ANY_INSECT:
        labelled = np.array([0 if name in scored else -1 for name in dataset.classes], int)
        names = own if len(own) == 1 else tuple(scored[:1])
        return Numbering(names, labelled, np.zeros(len(own), int), notes)
    spelled = {name.casefold(): name for name in scored}
    found = [name if name in scored else spelled.get(name.casefold(), name) for name in own]
    if not set(found) & set(scored):
        raise LabelError(
            f"The detector's classes ({', '.join(own)}) share no name with "
            f"the labels' ({', '.join(scored)})."
        )
    # Labels that name their species say nothing about the other insects.
    unnamed = [name for name in found if name not in scored and name.casefold() in ANY_INSECT]
    if unnamed and not wanted:
        notes.append(f"Boxes that the model only calls {unnamed[0]} are not scored.")
    kept = [name for name in found if name in scored or not (wanted or name in unnamed)]
    names = tuple(dict.fromkeys([*kept, *scored]))

    def places(classes: Sequence[str], among: Sequence[str]) -> Ints:
        return np.array([names.index(name) if name in among else -1 for name in classes], int)

    return Numbering(names, places(dataset.classes, scored), places(found, kept), notes)
