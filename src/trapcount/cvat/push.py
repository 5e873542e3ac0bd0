"""Uploading counted photos as a new task."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cvat_sdk import Client, models
from cvat_sdk.core.proxies.tasks import Task

from trapcount.core.errors import TrapcountError
from trapcount.core.folders import shared_start
from trapcount.cvat.paths import Names
from trapcount.cvat.server import SERVER_ERRORS
from trapcount.cvat.shapes import Labels, rectangles
from trapcount.cvat.stand_ins import needs_stand_in, shown_scale, write_stand_in
from trapcount.detect.result import Result

SHOWN_QUALITY = 95
"""Of the JPEGs that CVAT shows. The SDK's 70 smears small insects."""
LONGEST_TASK_NAME = 256


def task_request(
    client: Client, name: str, labels: Labels, project: int | None = None
) -> models.TaskWriteRequest:
    """What to ask the server for. Make it before counting, so that a mistake shows at once."""
    if not 0 < len(name.strip()) <= LONGEST_TASK_NAME:
        raise TrapcountError(f"A task's name has 1 to {LONGEST_TASK_NAME} characters.")
    if project is None:
        # Of type "any", so that people can also draw ellipses and polygons.
        wanted = [
            models.PatchedLabelRequest(name=label, type="tag" if type_ == "tag" else "any")
            for label, type_ in labels.types.items()
        ]
        return models.TaskWriteRequest(name=name.strip(), labels=wanted)
    present = {label.name: label.type for label in client.projects.retrieve(project).get_labels()}
    missing = [
        f"{label!r} ({type_})"
        for label, type_ in labels.types.items()
        if present.get(label) not in (type_, "any")
    ]
    if missing:
        raise TrapcountError(f"Add these labels to project {project}: {', '.join(missing)}.")
    return models.TaskWriteRequest(name=name.strip(), project_id=project)


def push(
    client: Client, request: models.TaskWriteRequest, results: Iterable[Result], labels: Labels
) -> int:
    """Make the task and return its number. Files that could not be read are left out."""
    readable = [result for result in results if result.status != "failed"]
    if not readable:
        raise TrapcountError("No photo could be read, so no task was made.")
    with TemporaryDirectory() as scratch:
        files = list(_staged([Path(result.photo) for result in readable], Path(scratch)))
        task = client.tasks.create(request)
        try:
            task.upload_data(
                files, params={"image_quality": SHOWN_QUALITY, "sorting_method": "natural"}
            )
            named = {file.name: result for file, result in zip(files, readable, strict=True)}
            task.set_annotations(_annotations(task, named, labels))
        except BaseException:
            # Photos without their boxes would pass for empty cards.
            with suppress(*SERVER_ERRORS):
                task.remove()
            raise
    return int(task.id)


def _staged(photos: Sequence[Path], folder: Path) -> Iterator[Path]:
    """The files to send. CVAT keeps no folders, so those that differ go into the names."""
    places = [photo.parent.resolve().parts for photo in photos]
    shared, names = shared_start(places), Names()
    for photo, place in zip(photos, places, strict=True):
        path = "/".join((*place[shared:], photo.name))
        if needs_stand_in(photo):
            file = folder / names.take(f"{path}.jpg")
            write_stand_in(photo, file)
        elif (name := names.take(path)) == photo.resolve().name:  # the SDK follows links
            file = photo.resolve()
        else:
            file = Path(shutil.copyfile(photo, folder / name))
        yield file


def _annotations(
    task: Task, results: dict[str, Result], labels: Labels
) -> models.LabeledDataRequest:
    frames = {frame.name: number for number, frame in enumerate(task.get_frames_info())}
    ids = {label.name: label.id for label in task.get_labels()}
    if lost := [*(results.keys() - frames.keys()), *(labels.types.keys() - ids.keys())]:
        raise TrapcountError(f"The server dropped or renamed {min(lost)!r}, so no task was made.")
    shapes = [
        models.LabeledShapeRequest(
            type="rectangle",
            label_id=ids[label],
            frame=frames[name],
            points=[value * shown_scale(result.size) for value in points],
            source="auto",
        )
        for name, result in results.items()
        for label, points, _ in rectangles(result, labels)
    ]
    tags = [
        models.LabeledImageRequest(
            label_id=ids[labels.not_counted], frame=frames[name], source="auto"
        )
        for name, result in results.items()
        if result.status != "ok"
    ]
    return models.LabeledDataRequest(shapes=shapes, tags=tags)
