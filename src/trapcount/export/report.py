"""The season as one HTML page."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from trapcount.core.errors import PhotoError
from trapcount.detect import draw
from trapcount.export.pictures import charts_of, picture_of
from trapcount.pages import embedded, write_page
from trapcount.season.overview import Overview
from trapcount.season.review import insects_in
from trapcount.store.database import Store
from trapcount.store.photos import photos_of
from trapcount.store.traps import Trap

PICTURE_SIDE = 640


def write_report(store: Store, path: Path) -> list[str]:
    """Returns why any rule is not applied, which the page says too."""
    with store.reading():
        overview = Overview.of(store)
        sections = [(s, charts_of(store, s), _latest_photo(store, s.trap)) for s in overview.traps]
    write_page(
        "export/report.html", path, made=datetime.now(), overview=overview, sections=sections
    )
    return overview.problems


def _latest_photo(store: Store, trap: Trap) -> dict[str, Any] | None:
    if not (photos := photos_of(store, trap.id)):
        return None
    photo, found, picture = photos[-1], insects_in(store, photos[-1].id).found, ""
    with suppress(PhotoError):
        pixels, scale = picture_of(store, photo, PICTURE_SIDE)
        colours = [draw.COLOURS[(id_ - 1) % len(draw.COLOURS)] for id_ in found.classes]
        draw.draw_boxes(pixels, found.boxes * scale, colours)
        picture = embedded(pixels)
    note = "; ".join(filter(None, [photo.reason or f"{len(found)} insects", photo.warning]))
    return {"picture": picture, "time": trap.clock(photo.time), "note": note}
