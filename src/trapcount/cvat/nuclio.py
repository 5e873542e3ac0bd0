"""What runs inside the Nuclio function: one of CVAT's requests in, rectangles out."""

import base64
import json
from http import HTTPStatus
from pathlib import Path
from typing import Any

from trapcount.core.errors import TrapcountError
from trapcount.counter import Counter
from trapcount.cvat.shapes import Labels, rectangles
from trapcount.detect.model import Model


def load(context: Any, folder: Path) -> None:
    context.user_data.model = Model.load(folder)


def answer(context: Any, event: Any) -> Any:
    """A photo that was not counted gets an error status: an empty list would mean no insects."""
    try:
        photo, threshold = _request(event.body)
        counter = Counter(context.user_data.model, min_score=threshold)
    except TrapcountError as error:
        return _refusal(context, HTTPStatus.BAD_REQUEST, str(error))
    result = counter.count_photo(photo)
    if result.status != "ok":
        message = f"The photo was not counted: {result.reason}."
        return _refusal(context, HTTPStatus.UNPROCESSABLE_ENTITY, message)
    shapes = [
        {"label": label, "type": "rectangle", "points": points, "confidence": str(score)}
        for label, points, score in rectangles(result, Labels.of(result.classes))
    ]
    return _response(context, HTTPStatus.OK, shapes)


def _request(body: Any) -> tuple[bytes, float | None]:
    try:
        # Nuclio parses the body only if its content type is exactly application/json.
        fields = body if isinstance(body, dict) else json.loads(body)
        photo, threshold = base64.b64decode(fields["image"]), fields.get("threshold")
        return photo, None if threshold is None else float(threshold)
    except (KeyError, TypeError, ValueError):
        raise TrapcountError(
            'Send JSON with a base64 "image" and, if wanted, a number as "threshold".'
        ) from None


def _refusal(context: Any, status: HTTPStatus, message: str) -> Any:
    context.logger.warn(message)
    return _response(context, status, {"error": message})


def _response(context: Any, status: HTTPStatus, body: object) -> Any:
    return context.Response(
        body=json.dumps(body), content_type="application/json", status_code=status.value
    )
