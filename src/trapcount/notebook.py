"""What a `Result` offers in a notebook: its picture, a table, crops, and supervision's type."""

from __future__ import annotations

import base64
import html
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from trapcount.core.errors import PhotoError, TrapcountError
from trapcount.core.photos import Photo, as_jpeg
from trapcount.detect.draw import drawn
from trapcount.detect.result import Result
from trapcount.identify.looks import crops_of
from trapcount.insect_outputs import insect_rows

if TYPE_CHECKING:
    import supervision

SHOWN_SIDE = 1200
"""A notebook saves each picture that it shows."""
NAMED_CLASSES = 4


def summary(result: Result) -> str:
    name = f"{result.photo}: " * bool(result.photo)
    if result.count is None:
        return f"{name}{result.status}, {result.reason}"
    words = f"{'at least ' * result.lower_bound}{result.count} insect{'s' * (result.count != 1)}"
    present = sorted(((n, class_) for class_, n in result.counts.items() if n), reverse=True)
    if present and result.classes != ("insect",):
        parts = [f"{n} {class_}" for n, class_ in present[:NAMED_CLASSES]]
        words += f" ({', '.join(parts)}{', ...' * (len(present) > NAMED_CLASSES)})"
    return f"{name}{words}{f'; {result.warning}' * bool(result.warning)}"


def as_html(result: Result) -> str:
    """Never raises: a photo that cannot be shown leaves the words."""
    caption = f"<p>{html.escape(summary(result))}</p>"
    try:
        image = picture(result)
    except TrapcountError:
        return caption
    image.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    encoded = base64.b64encode(as_jpeg(np.asarray(image))).decode()
    return f'{caption}<img alt="The photo with its boxes" src="data:image/jpeg;base64,{encoded}">'


def picture(result: Result) -> Image.Image:
    photo = _photo(result)
    # A drawn copy would say "no insects" of a photo that was not counted.
    return drawn(photo, result) if result.status == "ok" else Image.fromarray(photo.view())


def table(result: Result) -> list[dict[str, object]]:
    return insect_rows(_counted(result))


def crops(result: Result) -> list[Image.Image]:
    boxes = _counted(result).detections.boxes
    return [Image.fromarray(pixels) for pixels in crops_of(_photo(result), boxes, None)]


def to_supervision(result: Result) -> supervision.Detections:
    found = _counted(result).detections
    try:
        import supervision
    except ModuleNotFoundError:
        raise TrapcountError("This needs another library: pip install supervision") from None
    return supervision.Detections(
        xyxy=found.boxes.astype(np.float32),
        confidence=found.scores.astype(np.float32),
        class_id=found.classes.copy(),
        data={"class_name": np.array(result.classes)[found.classes]},
    )


def _counted(result: Result) -> Result:
    """An empty table or list would read as a clean trap."""
    if result.status != "ok":
        raise PhotoError(f"{result.photo or 'The photo'} was not counted: {result.reason}.")
    return result


def _photo(result: Result) -> Photo:
    try:
        photo = Photo(result.photo if result.source is None else result.source)
    except PhotoError as error:
        raise PhotoError(f"{result.photo or 'The photo'} cannot be read: {error}.") from None
    if (photo.width, photo.height) != result.size:
        raise PhotoError(f"{result.photo or 'The photo'} has changed since it was counted.")
    return photo
