"""The API for photos: counting, storing and correcting them."""

from collections import Counter as Tally
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, File, Form, Query, Response, UploadFile

from trapcount.core.boxes import Detections, as_boxes, clipped, sides
from trapcount.core.choices import Side
from trapcount.core.clock import time_at
from trapcount.core.errors import PhotoError, StoreFault, TrapcountError
from trapcount.core.photos import as_jpeg
from trapcount.counter import Counter
from trapcount.detect.result import Result, Status, band
from trapcount.export.pictures import picture_of
from trapcount.export.tables import photo_counts
from trapcount.intake import identity
from trapcount.intake.scales import scale_at
from trapcount.intake.typed import typed_time
from trapcount.intake.uploads import Upload, take
from trapcount.season.catches import UNSURE
from trapcount.season.following import settle
from trapcount.season.history import QUESTIONS, catches_of
from trapcount.season.opening import opened
from trapcount.season.review import insects_in, review_photo, undo_review
from trapcount.store import photos
from trapcount.store.database import Store
from trapcount.store.derived import insect_ids
from trapcount.store.photos import StoredPhoto
from trapcount.store.taxa import UNNAMED, all_taxa
from trapcount.store.traps import Trap, all_traps, trap_named, trap_with
from trapcount.web import shapes, tickets
from trapcount.web.qr import trap_on_label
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
        found = shapes.detections(result.detections, result.classes)
        return shapes.Count(
            **_figures(result.status, result.classes, found),
            reason=result.reason,
            warning=result.warning,
            lower_bound=result.lower_bound,
            width=result.size[0],
            height=result.size[1],
        )

    return await service.in_turn(work)


@router.post("/photos", status_code=201)
async def add_photo(
    service: Shared,
    photo: PhotoFile,
    trap: Annotated[str | None, Form(description="A new name makes a new trap.")] = None,
    ticket: Annotated[str | None, Form(description="In place of trap: from /api/round.")] = None,
    label: Annotated[UploadFile | None, File(description="Or a photo of the trap's label.")] = None,
    unsorted: Annotated[bool, Form(description="Or none of these: it is sorted later.")] = False,
    side: Annotated[Side | None, Form()] = None,
    time: Annotated[str | None, Form(description="Default: EXIF or the name.")] = None,
    default_time: Annotated[str | None, Form(description="If these give no clear date.")] = None,
    device_time: Annotated[str | None, Form(description="If they give none. Default: now.")] = None,
    new_card: Annotated[bool, Form(description="It was changed since the last photo.")] = False,
) -> shapes.Uploaded:
    """Count a photo and store it. Sending it again changes nothing."""
    taken, *otherwise = (typed_time(t) if t else None for t in (time, default_time, device_time))
    if not (trap or ticket or label or unsorted):
        raise TrapcountError("Say which trap the photo is of.")

    def place(store: Store) -> Trap | str | None:
        if label:
            return trap_named(store, trap_on_label(label.file.read()))
        return tickets.trap_of(store, ticket) if ticket else trap

    def work(threads: int) -> shapes.Uploaded:
        content = photo.file.read()
        with opened(service.folder) as store:
            name = photo.filename or ""
            upload = Upload(content, name, place(store), side, taken, new_card, *otherwise)
            scale = scale_at(store, upload.trap)
            result = _readable(service.recorder.counter.count_photo(content, threads, scale))
            stored = take(store, service.recorder, upload, result)
            with suppress(StoreFault):  # the photo is stored; readers work out the rest
                settle(store)
            service.changed.set()
            return shapes.Uploaded(**_described(store, stored.id), time_from=stored.dated)

    return await service.in_turn(work)


def summaries(store: Store, stored: Sequence[StoredPhoto]) -> list[shapes.PhotoSummary]:
    traps = {id_: trap_with(store, id_) for id_ in {photo.trap for photo in stored} if id_}
    counts = {id_: n for trap in traps.values() for id_, n in photo_counts(store, trap).items()}
    return [
        shapes.PhotoSummary(
            id=photo.id,
            trap=traps[photo.trap].label if photo.trap else None,
            time=traps[photo.trap].clock(photo.time) if photo.trap else time_at(photo.time),
            side=photo.side,
            status=photo.status,
            count=counts.get(photo.id, photo.found),
            lower_bound=photo.lower_bound,
            reviewed=photo.reviewed,
            new_card=photo.new_card,
            doubt=photo.doubt,
        )
        for photo in stored
    ]


def _described(store: Store, id_: str) -> dict[str, Any]:
    with store.reading():
        insects = insects_in(store, id_)
        photo, names = insects.photo, {id_: taxon.name for id_, taxon in all_taxa(store).items()}
        catches = catches_of(store, trap_with(store, photo.trap)) if photo.trap else ()
        ids = insect_ids(store, photo.trap or 0, insects.card)
        about = summaries(store, [photo])[0].model_dump()
    own = [catch for catch in catches if catch.photo == id_]
    known = any(c.status == "ok" or c.days for c in own)
    lasting = [ids.get(track) for track in insects.tracks.tolist()]
    found = shapes.detections(
        insects.found, names, insects.new.tolist() if known else None, lasting
    )
    for box, named in zip(found, insects.named.tolist(), strict=True):
        box.named = named
    asked = next((c.question for c in own if c.question in UNSURE), None)
    about |= {key: getattr(photo, key) for key in ("reason", "warning", "width", "height")}
    about |= {"revision": insects.revision, "question": QUESTIONS[asked][0] if asked else ""}
    about["new"] = int(insects.new.sum()) if known else None
    classes = [*(names[catch.taxon] for catch in own), *(box.class_ for box in found)]
    return about | _figures(photo.status, classes or [UNNAMED], found)


@router.get("/photos")
def list_photos(
    store: Opened, trap: str | None = None, unsorted: bool = False
) -> list[shapes.PhotoSummary]:
    """The photos of one trap or of all, by trap and time; or those that have no trap yet."""
    traps = [trap_named(store, trap)] if trap else all_traps(store)
    ids = [None] if unsorted else [one.id for one in traps]
    return summaries(store, [photo for id_ in ids for photo in photos.photos_of(store, id_)])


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
            return as_jpeg(picture_of(store, photos.photo_with(store, id), side)[0])

    lasting = {"Cache-Control": "private, max-age=604800, immutable"}
    return Response(await service.in_turn(work), headers=lasting, media_type="image/jpeg")


@router.put("/photos/{id}/detections")
def correct(store: Opened, id: str, correction: shapes.Correction) -> shapes.StoredPhoto:
    """Replace a photo's boxes and mark it reviewed. Answers 409 if its revision has changed."""
    photo, sent = photos.photo_with(store, id), correction.detections
    corners = as_boxes([box.bbox for box in sent])
    corners[:, 2:] += corners[:, :2]
    corners = clipped(corners, photo.width, photo.height)
    if len(empty := np.flatnonzero(sides(corners).min(1) < 0.5)):
        raise TrapcountError(f"Box {empty[0]} has no area inside the photo.")
    numbers = {name: n for n, name in enumerate(dict.fromkeys(box.class_ for box in sent))}
    labels = Detections.of(corners, None, [numbers[box.class_] for box in sent])
    review_photo(store, id, labels, list(numbers), correction.revision)
    settle(store)
    return get_photo(store, id)


@router.delete("/photos/{id}/detections", status_code=204)
def unreview(store: Opened, id: str) -> None:
    """Take back everything that was ruled in a photo."""
    undo_review(store, id)


@router.patch("/photos/{id}")
def change(store: Opened, id: str, sent: shapes.PhotoChange) -> shapes.StoredPhoto:
    """Move a photo to another trap, time or side. No ingest undoes that."""
    said = identity.Said(sent.trap, typed_time(sent.time) if sent.time else None)
    with store.writing():
        photo = identity.correct(store, photos.photo_with(store, id), said)
        facts = sent.model_dump(include={"side", "new_card"}, exclude_unset=True)
        photos.change_photo(store, photo, **facts)
    settle(store)
    return get_photo(store, id)


@router.delete("/photos/{id}", status_code=204)
def remove(store: Opened, id: str) -> None:
    """Forget a photo. A file that was ingested from a folder is left where it is."""
    photos.delete_photos(store, [photos.photo_with(store, id)])
