"""The JSON that the API takes and gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from trapcount.core.boxes import Detections
from trapcount.core.choices import Answer, EventKind, Role, Side, TrapKind
from trapcount.detect.result import Band, Status
from trapcount.store.photos import Dating

MOST_BOXES = 100_000
Pixel = Annotated[float, Field(ge=-1e6, le=1e6)]


class Box(BaseModel):
    model_config = ConfigDict(validate_by_name=True)

    bbox: tuple[Pixel, Pixel, Pixel, Pixel] = Field(
        description="Left, top, width and height in upright pixels."
    )
    class_: str = Field(alias="class")


class Detection(Box):
    score: float
    new: bool | None = Field(None, description="Whether it is a new catch, where that is known.")
    insect: int | None = Field(None, description="The insect's lasting id, the same in each photo.")
    named: bool | None = Field(None, description="Whether a person gave its class.")


def detections(
    found: Detections,
    names: Sequence[str] | Mapping[int, str],
    new: Sequence[bool] | None = None,
    insects: Sequence[int | None] | None = None,
) -> list[Detection]:
    rows = zip(found.boxes.tolist(), found.scores.tolist(), found.classes.tolist(), strict=True)
    return [
        Detection.model_validate(
            {
                "bbox": [round(value, 2) for value in (left, top, right - left, bottom - top)],
                "class": names[class_],
                "score": round(score, 6),
                "new": new[number] if new else None,
                "insect": insects[number] if insects else None,
            }
        )
        for number, ((left, top, right, bottom), score, class_) in enumerate(rows)
    ]


class Count(BaseModel):
    status: Status
    count: int | None = Field(description="Null, never 0, if the photo is unusable.")
    counts: dict[str, int | None] = Field(description="By class.")
    band: Band | None
    reason: str = Field(description="Why it was not counted.")
    lower_bound: bool = Field(description="Insects lie on one another: there are more than count.")
    warning: str = Field(description="Why a better photo would give a better count.")
    width: int
    height: int
    detections: list[Detection]


class PhotoSummary(BaseModel):
    id: str
    trap: str | None = Field(description="Null while it is unsorted.")
    time: datetime
    side: Side | None
    status: Status
    count: int | None
    lower_bound: bool
    reviewed: bool
    new_card: bool
    doubt: float = Field(description="About the share of boxes that are near the least score.")


class StoredPhoto(Count, PhotoSummary):
    revision: str = Field(description="Send it back with corrections.")
    new: int | None = Field(None, description="New catches; null for a card's first photo.")

    question: str = Field(description="What must be answered before its check gives a figure.")


class Uploaded(StoredPhoto):
    time_from: Dating = Field(description="'upload' if the photo has no date of its own.")


class Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Correction(Sent):
    revision: str
    detections: list[Box] = Field(max_length=MOST_BOXES)


class PhotoChange(Sent):
    """Fields that are left out stay as they are."""

    trap: str | None = Field(None, description="A new name makes a new trap.")
    time: str | None = None
    side: Side | None = None
    new_card: bool = False


class CheckAnswer(Sent):
    """With neither field, the check's answers are taken back."""

    answer: Answer | None = None
    since: str | None = Field(None, description="When the card was put out.")


class Renaming(Sent):
    name: str
    new_name: str


class Merging(Sent):
    name: str
    into: str


class Deleting(Sent):
    name: str
    confirm: bool = Field(False, description="Without it, 409 says what would be deleted.")


class ClassChange(Sent):
    """Fields that are left out stay as they are."""

    name: str
    scientific_name: str | None = None
    role: Role = "pest"
    parent: str | None = None


class NewTraps(Sent):
    name: str = Field(description="The site's.")
    traps: str = Field("", max_length=100_000, description="Such as 'door, A1 to A12'.")


class _TrapFacts(Sent):
    site: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    timezone: str | None = None
    card_width: float | None = None
    card_height: float | None = None
    kind: TrapKind = "sticky"
    lure: str | None = None
    threshold: float | None = Field(None, description="Pests per week that raise an alert.")


class TrapChange(_TrapFacts):
    """Fields that are left out stay as they are."""

    name: str


class TrapsChange(_TrapFacts):
    """Fields that are left out stay as they are."""

    ids: list[int] = Field(min_length=1)


class EventChange(Sent):
    """Fields that are left out stay as they are."""

    trap: str | None = None
    site: str | None = Field(None, description="For a treatment of all its traps.")
    kind: EventKind = "sprayed"
    time: str | None = Field(None, description="Default: now.")
    product: str = Field("", max_length=200)
    note: str = Field("", max_length=2000)


class Event(EventChange):
    """For a trap or a site."""

    kind: EventKind = Field()


class Tally(Sent):
    trap: str
    count: int = Field(ge=0, lt=10**9, description="Insects since the last check.")
    class_: str = Field("insect", alias="class")
    time: str | None = Field(None, description="Default: now.")
    days: float | None = Field(None, description="The exposure. Default: since the last check.")
    on_card: bool = Field(False, description="The count is of all on the card, not only new ones.")


class TallyChange(Tally):
    """Fields that are left out stay as they are."""

    trap: str = ""
    count: int = Field(0, ge=0, lt=10**9)


class AlertOut(BaseModel):
    key: str
    time: str
    rule: str
    place: str
    message: str
    current: bool = Field(description="Whether it still holds at the latest check.")
