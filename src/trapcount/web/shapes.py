"""The JSON that the API takes and gives."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from trapcount.core.boxes import Detections
from trapcount.core.choices import EventKind, Side, TrapKind
from trapcount.detect.result import Band, Status
from trapcount.monitor.uploads import Dating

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


def detections(
    found: Detections, names: Sequence[str], threshold: float, new: Collection[int] | None = None
) -> list[Detection]:
    """The boxes that count. ``new`` numbers the new catches among all of ``found``."""
    rows = zip(found.boxes.tolist(), found.scores.tolist(), found.classes.tolist(), strict=True)
    counted = found.scores >= threshold
    return [
        Detection.model_validate(
            {
                "bbox": [round(value, 2) for value in (left, top, right - left, bottom - top)],
                "class": names[class_],
                "score": round(score, 6),
                "new": None if new is None else number in new,
            }
        )
        for number, ((left, top, right, bottom), score, class_) in enumerate(rows)
        if counted[number]
    ]


class Count(BaseModel):
    status: Status
    count: int | None = Field(description="Null, never 0, if the photo is unusable.")
    counts: dict[str, int | None] = Field(description="By class.")
    band: Band | None
    reason: str = Field(description="Why it was not counted.")
    warning: str = Field(description="Why a better photo would give a better count.")
    width: int
    height: int
    detections: list[Detection]


class PhotoSummary(BaseModel):
    id: str
    trap: str
    time: datetime
    side: Side | None
    status: Status
    count: int | None
    reviewed: bool
    doubt: float = Field(description="About the share of boxes that score near the threshold.")


class StoredPhoto(Count, PhotoSummary):
    revision: str = Field(description="Send it back with corrections.")
    new: int | None = Field(None, description="New catches; null for a card's first photo.")


class Uploaded(StoredPhoto):
    time_from: Dating = Field(description="'upload' if the photo has no date of its own.")


class Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Correction(Sent):
    revision: str
    detections: list[Box] = Field(max_length=MOST_BOXES)


class TrapChange(Sent):
    """Fields that are left out stay as they are."""

    name: str
    site: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    timezone: str | None = None
    card_width: float | None = None
    card_height: float | None = None
    kind: TrapKind = "sticky"
    lure: str | None = None
    threshold: float | None = Field(None, description="Pests per week that raise an alert.")


class Event(Sent):
    trap: str
    kind: EventKind
    time: str | None = Field(None, description="Default: now.")
    note: str = Field("", max_length=2000)


class Tally(Sent):
    trap: str
    count: int = Field(ge=0, lt=10**9, description="Insects since the last check.")
    class_: str = Field("insect", alias="class")
    time: str | None = Field(None, description="Default: now.")
    days: float | None = Field(None, description="The exposure. Default: since the last count.")


class AlertOut(BaseModel):
    key: str
    time: str
    rule: str
    place: str
    message: str
    current: bool = Field(description="Whether it still holds at the latest check.")
