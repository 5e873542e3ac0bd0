"""Turning a task or project into a data set and a table of counts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from zipfile import BadZipFile

from cvat_sdk.core.proxies.projects import Project
from cvat_sdk.core.proxies.tasks import Task

from trapcount.core.errors import LabelError, TrapcountError
from trapcount.cvat.download import LABEL_FILE, Frame, frames_of, photo_saver
from trapcount.cvat.paths import Names, new_folder
from trapcount.cvat.shapes import CARD, NOT_COUNTED, label_for
from trapcount.cvat.stand_ins import restore_original
from trapcount.detect.result import band
from trapcount.labels import cvat
from trapcount.labels.dataset import Dataset, LabelledPhoto, class_name
from trapcount.labels.mend import mended
from trapcount.labels.tree import split_named
from trapcount.outputs import write_csv

COUNTS_FILE = "counts.csv"
COLUMNS = ("photo", "status", "class", "count", "band", "reason", "task", "frame", "name_in_cvat")
BOX_TYPES = ("any", "rectangle", "ellipse", "polygon", "mask")
UNFINISHED = "its job is not completed"

Status = Literal["ok", "deleted", "unlabelled", "unusable", "failed"]


@dataclass(frozen=True)
class Pulled:
    """What became of one frame. Only with the status ``ok`` is it in the data set."""

    task: int
    frame: Frame
    status: Status
    reason: str = ""
    photo: LabelledPhoto | None = None


@dataclass(frozen=True)
class _Roles:
    insects: tuple[str, ...]
    card: str | None
    not_counted: str | None

    @property
    def boxed(self) -> tuple[str, ...]:
        return (*self.insects, self.card) if self.card else self.insects


def pull(
    source: Task | Project,
    out: Path,
    warn: Callable[[str], None],
    *,
    card_class: str | None = None,
    keep_cards: bool = False,
    completed_only: bool = False,
) -> list[Pulled]:
    """Fill the new folder ``out`` with ``images/``, ``annotations.xml`` and ``counts.csv``."""
    roles = _roles(source, card_class)
    with new_folder(out) as draft:
        (draft / "images").mkdir()
        pulled: list[Pulled] = []
        for task in source.get_tasks() if isinstance(source, Project) else [source]:
            if getattr(task, "mode", None) != "annotation" or task.dimension != "2d":
                warn(f"task {task.id} is left out: it holds no photos")
                continue
            try:
                pulled += _pull_task(task, draft, roles, completed_only, warn)
            except BadZipFile as error:
                raise TrapcountError(f"Task {task.id} came damaged ({error}); try again.") from None
        if not pulled:
            raise TrapcountError("There are no photos to pull.")
        dataset = Dataset(draft, "cvat", roles.boxed, [p.photo for p in pulled if p.photo])
        # Left in, each card would be trained on and counted as an insect.
        cvat.write(
            dataset if keep_cards else dataset.with_classes(roles.insects), draft / LABEL_FILE
        )
        write_csv(draft / COUNTS_FILE, COLUMNS, _count_rows(pulled, roles.insects))
    return pulled


def _roles(source: Task | Project, card_class: str | None) -> _Roles:
    types = {class_name(label.name): str(label.type) for label in source.get_labels()}
    boxed = [name for name in types if types[name] in BOX_TYPES]
    if card_class:
        card: str | None = Dataset(Path(), "cvat", tuple(boxed), []).class_named(card_class)
    else:
        card = label_for(CARD, boxed)
    not_counted = label_for(NOT_COUNTED, types)
    insects = tuple(name for name in boxed if name not in (card, not_counted))
    if not insects:
        raise LabelError(f"No label for boxes of insects among: {', '.join(map(repr, types))}.")
    return _Roles(insects, card, not_counted)


def _pull_task(
    task: Task, folder: Path, roles: _Roles, completed_only: bool, warn: Callable[[str], None]
) -> Iterator[Pulled]:
    names = Names()
    with TemporaryDirectory(dir=folder) as scratch:
        frames = frames_of(task, Path(scratch))
        with photo_saver(task, Path(scratch), warn) as save:
            for frame in frames:
                if left_out := _left_out(frame, roles, completed_only):
                    yield Pulled(task.id, frame, *left_out)
                    continue
                save(frame, download := Path(scratch, "photo"))
                name = frame.name.removesuffix(".jpg") if restore_original(download) else frame.name
                path = download.rename(folder / "images" / names.take(f"task{task.id}/{name}"))
                yield _checked(task, frame, path, roles)


def _left_out(frame: Frame, roles: _Roles, completed_only: bool) -> tuple[Status, str] | None:
    if frame.deleted:
        return "deleted", "deleted in CVAT"
    if frame.record is None:
        return "failed", "missing from CVAT's export"
    if roles.not_counted in frame.tags:
        return "unusable", f"tagged '{roles.not_counted}'"
    if unboxed := frame.unboxed.intersection(roles.insects):
        return "failed", f"{min(unboxed)} is marked with points or lines, which give no box"
    if not frame.completed and completed_only:
        return "unlabelled", UNFINISHED
    if not frame.completed and not any(box.name in roles.insects for box in frame.record.boxes):
        return "unlabelled", f"no insect is marked, and {UNFINISHED}"
    return None


def _checked(task: Task, frame: Frame, path: Path, roles: _Roles) -> Pulled:
    assert frame.record
    numbers = {name: number for number, name in enumerate(roles.boxed)}
    photo, problems = mended(frame.record, path, numbers)
    if photo is None:
        path.unlink()
        error = next(problem for problem in problems if problem.level == "error")
        return Pulled(task.id, frame, "failed", error.message)
    photo = replace(photo, split=split_named(task.subset))
    return Pulled(task.id, frame, "ok", "" if frame.completed else UNFINISHED, photo)


def _count_rows(pulled: Sequence[Pulled], insects: Sequence[str]) -> Iterator[Sequence[object]]:
    for each in pulled:
        path = each.photo and f"images/{each.photo.path.name}"
        place = each.task, each.frame.number, each.frame.name
        for number, name in enumerate(insects):
            count = int((each.photo.labels.classes == number).sum()) if each.photo else None
            amount = None if count is None else band(count)
            yield path, each.status, name, count, amount, each.reason, *place
