"""The API for photos: counting, storing and correcting them."""

import sqlite3
from collections import Counter as Tally
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, File, Form, Query, Response, UploadFile

from trapcount.core.boxes import Detections, as_boxes, clipped, sides
from trapcount.core.choices import Side
from trapcount.core.errors import PhotoError, TrapcountError
from trapcount.core.photos import as_jpeg
from trapcount.counter import Counter
from trapcount.detect.result import Result, Status, band
from trapcount.monitor import photos
from trapcount.monitor.catches import catches_of
from trapcount.monitor.corrections import correct_photo
from trapcount.monitor.store import Store
from trapcount.monitor.tables import typed_time
from trapcount.monitor.traps import all_classes, all_traps, trap_named
from trapcount.monitor.uploads import Upload, take
from trapcount.web import shapes
from trapcount.web.service import Opened, Shared

router = APIRouter(prefix="/api")
PhotoFile = Annotated[UploadFile, File(description="JPEG, HEIC, PNG, TIFF, WebP, AVIF or BMP.")]


def _readable(result: Result) -> Result:
    if result.status == "failed":
        raise PhotoError(f"The photo cannot be read: {result.reason}.")
    return result


def _figures(status: Status, names: Sequence[str], found: list[shapes.Detection]) -> dict[str, Any]:
    counted, totals = status == "ok", Tally(box.class_ for box in found)
    return {
        "status": status,
        "count": len(found) if counted else None,
        "counts": {name: totals[name] if counted else None for name in names},
        "band": band(len(found)) if counted else None,
        "detections": found,
    }


@router.post("/count")
async def count(
    service: Shared,
    photo: PhotoFile,
    min_score: Annotated[
        float | None, Form(ge=0, le=1, description="Default: the model's.")
    ] = None,
) -> shapes.Count:
    """Count a photo, and store nothing."""

    def work(threads: int) -> shapes.Count:
        counter = Counter(service.recorder.model, min_score=min_score)
        result = _readable(counter.count_photo(photo.file.read(), threads))
        found = shapes.detections(result.detections, result.classes, 0)
        return shapes.Count(
            **_figures(result.status, result.classes, found),
            reason=result.reason,
            warning=result.warning,
            width=result.size[0],
            height=result.size[1],
        )

    return await service.in_turn(work)


@router.post("/photos", status_code=201)
async def add_photo(
    service: Shared,
    photo: PhotoFile,
    trap: Annotated[str, Form(description="A new name makes a new trap.")],
    side: Annotated[Side | None, Form()] = None,
    time: Annotated[str | None, Form(description="Default: EXIF, the name, or now.")] = None,
    new_card: Annotated[bool, Form(description="It was changed since the last photo.")] = False,
) -> shapes.Uploaded:
    """Count a photo and store it. Sending it again changes nothing.

    Its new catches are not worked out until they are asked for.
    """
    taken = typed_time(time) if time else None

    def work(threads: int) -> shapes.Uploaded:
        upload = Upload(photo.file.read(), photo.filename or "", trap, side, taken, new_card)
        result = _readable(service.recorder.counter.count_photo(upload.content, threads))
        with Store(service.folder) as store:
            id_, dating = take(store, service.recorder, upload, result)
            service.changed.set()
            return shapes.Uploaded(**_described(store, id_, with_catch=False), time_from=dating)

    return await service.in_turn(work)


def summary(store: Store, row: sqlite3.Row) -> shapes.PhotoSummary:
    trap = trap_named(store, row["trap"])
    return shapes.PhotoSummary(
        id=row["id"],
        trap=trap.name,
        time=trap.clock(trap.seconds(row["time"])),
        side=row["side"],
        status=row["status"],
        count=row["insects"],
        reviewed=row["corrected"],
        doubt=row["doubt"],
    )


def _described(store: Store, id_: str, with_catch: bool = True) -> dict[str, Any]:
    own = []
    if with_catch:
        trap = trap_named(store, photos.photo_with(store, id_)["trap"])
        own = [c for c in catches_of(store, trap) if c.photo == id_ and c.since is not None]
    new = {number for catch in own for number in catch.new_boxes} if own else None
    with store.reading():
        row, classes = photos.photo_with(store, id_), all_classes(store)
        boxes, keys = photos.boxes_of(store, row)
        about = summary(store, row).model_dump()
    names = [classes[key].name for key in keys]
    found = shapes.detections(boxes, names, row["min_score"], new)
    stored = {key: row[key] for key in ("reason", "warning", "width", "height", "revision")}
    caught = {"new": None if new is None else len(new)}
    return about | stored | caught | _figures(row["status"], names, found)


@router.get("/photos")
def list_photos(store: Opened, trap: str | None = None) -> list[shapes.PhotoSummary]:
    """The photos of one trap or of all, by trap and time."""
    traps = [trap_named(store, trap)] if trap else all_traps(store)
    return [summary(store, row) for one in traps for row in photos.photos_of(store, one)]


@router.get("/photos/{id}")
def get_photo(store: Opened, id: str) -> shapes.StoredPhoto:
    """A photo's boxes, and which of them are new catches."""
    return shapes.StoredPhoto(**_described(store, id))


@router.get("/photos/{id}/picture", response_class=Response)
async def get_picture(
    service: Shared,
    id: str,
    side: Annotated[int, Query(ge=32, le=8192, description="Its longest side at most.")] = 4096,
) -> Response:
    """The photo as an upright JPEG, without its EXIF."""

    def work(_threads: int) -> bytes:
        with Store(service.folder) as store:
            return as_jpeg(photos.picture_of(store, photos.photo_with(store, id), side)[0])

    lasting = {"Cache-Control": "private, max-age=604800, immutable"}
    return Response(await service.in_turn(work), headers=lasting, media_type="image/jpeg")


@router.put("/photos/{id}/detections")
def correct(store: Opened, id: str, correction: shapes.Correction) -> shapes.StoredPhoto:
    """Replace a photo's boxes and mark it reviewed. Answers 409 if its revision has changed."""
    row, sent = photos.photo_with(store, id), correction.detections
    corners = as_boxes([box.bbox for box in sent])
    corners[:, 2:] += corners[:, :2]
    corners = clipped(corners, row["width"], row["height"])
    if len(empty := np.flatnonzero(sides(corners).min(1) < 0.5)):
        raise TrapcountError(f"Box {empty[0]} has no area inside the photo.")
    numbers = {name: n for n, name in enumerate(dict.fromkeys(box.class_ for box in sent))}
    labels = Detections.of(corners, None, [numbers[box.class_] for box in sent])
    correct_photo(store, id, labels, list(numbers), correction.revision)
    return get_photo(store, id)


@router.delete("/photos/{id}", status_code=204)
def remove(store: Opened, id: str) -> None:
    """Forget a photo. A file that was ingested from a folder is left where it is."""
    photos.remove_photo(store, id)
