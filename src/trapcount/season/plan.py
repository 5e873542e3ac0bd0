"""Where a site's traps lie on its plan."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from trapcount.core.errors import Missing, PhotoError, StoreError
from trapcount.core.photos import Photo
from trapcount.store import plans
from trapcount.store.database import Store
from trapcount.store.plans import Drawing, Spot
from trapcount.store.traps import Trap, all_traps

BLANK_ASPECT = 1.6
"""The width of a plan with no drawing, in heights."""
MARGIN = 0.1
"""The share of each side that is left free when traps are placed by their coordinates."""
LONGEST_DRAWING = 2000
MOST_ASPECT = 8


class Plan(NamedTuple):
    drawing: Drawing | None
    aspect: float
    spots: dict[int, Spot]
    """By trap. Those that nobody has placed yet may be missing."""
    by: Literal["hand", "coordinates", "name"]

    @property
    def across(self) -> float:
        """How many traps would fit across it, at the usual distance between neighbours."""
        points = np.array([complex(x, y / self.aspect) for x, y in set(self.spots.values())])
        if len(points) < 2:
            return 1
        nearest = np.sort(np.abs(points - points[:, None]))[:, 1]
        return round(min(1 / float(np.median(nearest)), 2 + len(points)), 1)


def plan_of(store: Store, site: int | None, traps: Sequence[Trap]) -> Plan:
    """Until somebody places a trap, a blank plan goes by coordinates, or else has them in rows."""
    drawing, spots = plans.drawing_of(store, site or 0), plans.spots_of(store, site or 0)
    aspect = drawing.width / drawing.height if drawing else BLANK_ASPECT
    if spots or drawing:
        return Plan(drawing, aspect, spots, "hand")
    if located := by_coordinates(traps, aspect):
        return Plan(None, aspect, located, "coordinates")
    return Plan(None, aspect, in_rows(traps, aspect), "name")


def place(store: Store, site: int, spots: Mapping[int, Spot | None]) -> None:
    """The traps that are not named stay where the plan showed them. None takes one off it."""
    with store.writing():
        traps = all_traps(store, site)
        if spots.keys() - {trap.id for trap in traps}:
            raise Missing("One of these traps is not at this site. Load the plan again.")
        plans.put_spots(store, site, {**plan_of(store, site, traps).spots, **spots})


def arrange(store: Store, site: int, by: Literal["coordinates", "name"]) -> None:
    """By coordinates, a trap that has none is taken off the plan."""
    with store.writing():
        traps = all_traps(store, site)
        lay = by_coordinates if by == "coordinates" else in_rows
        if traps and not (spots := lay(traps, plan_of(store, site, traps).aspect)):
            raise StoreError("Give at least two traps a latitude and a longitude first.")
        place(store, site, {trap.id: spots.get(trap.id) for trap in traps})


def natural(name: str) -> list[str | int]:
    """A key that sorts trap 2 before trap 10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def short_names(traps: Sequence[Trap]) -> dict[int, str]:
    """Without the first words that all share: ``Bay 1`` and ``Bay 2`` are ``1`` and ``2``."""
    words = [re.findall(r"[^ /_-]*[ /_-]", trap.name[:-1]) for trap in traps]
    shared = takewhile(lambda same: len(set(same)) == 1 < len(same), zip(*words, strict=False))
    cut = sum(len(same[0]) for same in shared)
    return {trap.id: trap.name[cut:] for trap in traps}


def in_rows(traps: Sequence[Trap], aspect: float) -> dict[int, Spot]:
    across = max(1, min(len(traps), math.ceil(math.sqrt(len(traps) * aspect))))
    down = math.ceil(len(traps) / across)
    return {
        trap.id: ((index % across + 0.5) / across, (index // across + 0.5) / down)
        for index, trap in enumerate(sorted(traps, key=lambda trap: natural(trap.name)))
    }


def by_coordinates(traps: Sequence[Trap], aspect: float) -> dict[int, Spot]:
    """North is up, and both ways have one scale. Empty unless they give two different places."""
    known = [trap for trap in traps if trap.latitude is not None and trap.longitude is not None]
    if len({(trap.latitude, trap.longitude) for trap in known}) < 2:
        return {}
    north, east = np.array([(trap.latitude, trap.longitude) for trap in known], float).T
    east = np.unwrap(east, period=360) * math.cos(math.radians(north.mean()))
    points = np.column_stack([east / aspect, -north])
    points -= (points.min(0) + points.max(0)) / 2
    points = 0.5 + points * (0.5 - MARGIN) / (np.abs(points).max() or 1)
    return {trap.id: (x, y) for trap, (x, y) in zip(known, points.round(4).tolist(), strict=True)}


def set_drawing(store: Store, site: int, content: bytes) -> None:
    """Only its pixels are kept, so that no script, tag or second file comes along."""
    try:
        Photo(content)  # refuses other formats and huge sizes
        with Image.open(io.BytesIO(content)) as image:
            image.thumbnail((LONGEST_DRAWING, LONGEST_DRAWING))
            seen = ImageOps.exif_transpose(image).convert("RGBA")
    except (PhotoError, OSError, SyntaxError, ValueError) as error:
        raise PhotoError(
            f"This drawing cannot be used: {error}. Save it as PNG, or take a screenshot of it."
        ) from None
    if max(seen.size) > MOST_ASPECT * min(seen.size):
        raise PhotoError(f"A drawing may be up to {MOST_ASPECT} times as long as it is wide.")
    paper, stream = Image.new("RGB", seen.size, "white"), io.BytesIO()
    paper.paste(seen, mask=seen)
    paper.save(stream, "WEBP", quality=80, method=2)
    with store.writing():
        place(store, site, {})
        plans.put_drawing(store, site, stream.getvalue(), *seen.size)
