"""The season as one HTML page."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from trapcount.core.errors import PhotoError, StoreError
from trapcount.detect import draw
from trapcount.monitor.overview import Overview
from trapcount.monitor.photos import photos_of, picture_of, shot_of
from trapcount.monitor.store import Store
from trapcount.monitor.traps import Trap
from trapcount.pages import embedded, write_page

PICTURE_SIDE = 640


def write_report(store: Store, path: Path) -> Path:
    overview = Overview.of(store)
    if overview.problem:
        raise StoreError(overview.problem)
    sections = [(s, s.charts(store), _latest_photo(store, s.trap)) for s in overview.traps]
    return write_page(
        "monitor/report.html", path, made=datetime.now(), overview=overview, sections=sections
    )


def _latest_photo(store: Store, trap: Trap) -> dict[str, Any] | None:
    photos = photos_of(store, trap)
    if not photos:
        return None
    shot, picture = shot_of(store, trap, photos[-1]), ""
    with suppress(PhotoError):
        pixels, scale = picture_of(store, photos[-1], PICTURE_SIDE)
        colours = [draw.COLOURS[i % len(draw.COLOURS)] for i in shot.counted.classes]
        draw.draw_boxes(pixels, shot.counted.boxes * scale, colours)
        picture = embedded(pixels)
    note = photos[-1]["reason"] or f"{len(shot.counted)} insects"
    return {"picture": picture, "time": trap.clock(shot.time), "note": note}
