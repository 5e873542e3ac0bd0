"""Fetching one task: what is drawn on each frame, and the photos as they were uploaded."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from cvat_sdk.core.exceptions import BackgroundRequestException
from cvat_sdk.core.proxies.jobs import Job
from cvat_sdk.core.proxies.tasks import Task
from cvat_sdk.core.proxies.types import Location
from cvat_sdk.exceptions import ApiException

from trapcount.core.errors import TrapcountError
from trapcount.cvat.server import explained
from trapcount.labels import cvat
from trapcount.labels.dataset import class_name
from trapcount.labels.records import Record
from trapcount.labels.tree import Tree

EXPORT_FORMAT = "CVAT for images 1.1"
LABEL_FILE = "annotations.xml"


@dataclass(frozen=True)
class Frame:
    number: int
    name: str
    deleted: bool
    completed: bool
    """Whether every annotation job that holds it is finished."""
    record: Record | None
    """None if the export does not list it."""
    tags: frozenset[str]
    unboxed: frozenset[str]
    """The labels of its points, lines and other shapes that give no box."""


def frames_of(task: Task, scratch: Path) -> list[Frame]:
    labels = _exported(task, scratch)
    reading = cvat.read(Tree(labels))
    if errors := [problem for problem in reading.problems if problem.level == "error"]:
        raise TrapcountError(f"The labels of task {task.id} cannot be read: {errors[0].message}.")
    records = {record.photo_name: record for record in reading.records}
    drawn = {
        image.get("name"): [(shape.tag, class_name(shape.get("label"))) for shape in image]
        for image in ElementTree.parse(labels).iterfind("image")
    }
    meta = task.get_meta()
    deleted = set(meta.deleted_frames)
    jobs = [
        (range(job.start_frame, job.stop_frame + 1), _is_finished(job))
        for job in task.get_jobs()
        if str(job.type) == "annotation"
    ]
    frames: dict[str, Frame] = {}
    for number, frame in enumerate(meta.frames):
        states = [completed for span, completed in jobs if number in span]
        shapes = drawn.get(frame.name, [])
        # CVAT repeats a photo, under one name, to check people's work against each other.
        if frame.name not in frames or frames[frame.name].deleted:
            frames[frame.name] = Frame(
                number,
                frame.name,
                number in deleted,
                bool(states) and all(states),
                records.get(frame.name),
                frozenset(label for kind, label in shapes if kind == "tag"),
                frozenset(label for kind, label in shapes if kind not in (*cvat.SHAPES, "tag")),
            )
    return list(frames.values())


def _is_finished(job: Job) -> bool:
    """CVAT resets a job's state to "new" when it moves on to validation or acceptance."""
    state, stage = str(job.state), str(job.stage)
    return state == "completed" or (stage != "annotation" and state != "rejected")


def _exported(task: Task, scratch: Path) -> Path:
    path = scratch / "export.zip"
    task.export_dataset(EXPORT_FORMAT, path, include_images=False, location=Location.LOCAL)
    with ZipFile(path) as archive:
        if LABEL_FILE not in archive.namelist():
            raise BadZipFile(f"no {LABEL_FILE}")
        return Path(archive.extract(LABEL_FILE, scratch))


@contextmanager
def photo_saver(
    task: Task, scratch: Path, warn: Callable[[str], None]
) -> Iterator[Callable[[Frame, Path], None]]:
    """Yield a function that saves a frame's photo to a path.

    Only a backup has the uploaded bytes: frames and exports of "original" quality re-encode
    rotated photos and TIFFs. Frames stand in for whatever the backup lacks.
    """
    fetched: list[Frame] = []
    with ExitStack() as files:
        backup, cause = None, "its backup lacks them"
        try:
            task.download_backup(scratch / "backup.zip", location=Location.LOCAL)
            backup = files.enter_context(ZipFile(scratch / "backup.zip"))
        except (ApiException, BackgroundRequestException) as error:
            cause = f"asked for a backup, the server {explained(error).rstrip('.')}"
        members = set(backup.namelist() if backup else ())

        def save(frame: Frame, path: Path) -> None:
            if backup and (member := f"data/{frame.name}") in members:
                source = backup.open(member)
            else:
                source = task.get_frame(frame.number, quality="original")
                fetched.append(frame)
            with source, path.open("wb") as target:
                shutil.copyfileobj(source, target)

        yield save
    if fetched:
        warn(
            f"task {task.id}: {len(fetched)} of its photos came as frames ({cause}); "
            "'import corrections' will not know those that are rotated, TIFF or HEIC"
        )
