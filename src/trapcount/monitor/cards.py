"""Sorting a sticky trap's photos into cards and their sides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from trapcount.core.choices import EventKind, Side
from trapcount.monitor.surface import Shot, Surface

ONE_VISIT = 30 * 60
"""Seconds within which two photos are of one visit."""


@dataclass
class Spell:
    """A card from when it was clean until it was changed or cleaned."""

    card: int
    start: float | None
    surfaces: list[Surface] = field(default_factory=list)

    def side_of(self, surface: Surface) -> Side | None:
        if surface.side or len(self.surfaces) == 1:
            return surface.side
        other = self.surfaces[surface is self.surfaces[0]]
        is_back = other.side == "front" if other.side else surface is self.surfaces[1]
        return "back" if is_back else "front"


Followed = dict[tuple[Shot, bool], tuple[Sequence[Shot], list[Surface]]]
"""For each stretch between events, by its first photo: the photos so far, and their surfaces."""


def spells(
    shots: Sequence[Shot],
    events: Sequence[tuple[float, EventKind]],
    followed: Followed | None = None,
    first: Spell | None = None,
) -> list[Spell]:
    """``shots`` and ``events`` are in order of time. A photo at an event's time comes before it.

    ``followed`` is brought up to date. Passed again, it spares matching the photos that it has.
    ``first`` gives the number and start of the card that the first photo shows.
    """
    followed = {} if followed is None else followed
    earlier = followed.copy()
    followed.clear()
    found: list[Spell] = []
    resets = [
        event for event in events if event[1] in ("card-changed", "insects-removed", "same-card")
    ]
    card, start = (first.card - 1, first.start) if first else (0, None)
    resets, kind = [event for event in resets if start is None or event[0] > start], "card-changed"
    for end, next_kind in [*resets, (float("inf"), "same-card")]:
        stretch = [
            shot for shot in shots if (start is None or shot.time > start) and shot.time <= end
        ]
        card += kind == "card-changed"
        known_start = None if kind == "same-card" else start
        surfaces: list[Surface] = []
        if stretch:
            key = stretch[0], known_start is None
            done, surfaces = earlier.get(key, ([], []))
            if stretch[: len(done)] != done:
                done, surfaces = [], []
            _follow(surfaces, stretch[len(done) :], known_start is None)
            followed[key] = stretch, surfaces
        found += _grouped(surfaces, card, known_start)
        card, start, kind = found[-1].card, end, next_kind
    return [spell for spell in found if spell.surfaces]


def resumable(found: Sequence[Spell]) -> Iterator[float | None]:
    """For each spell that matching can start afresh from: the last time that decides so.

    Once the spell after it has begun, no photo can continue a surface from before it.
    """
    latest = float("-inf")
    for spell, following in zip_longest(found, found[1:]):
        clean = not any(surface.open_start for surface in spell.surfaces)
        begun = min(surface.shots[0].time for surface in spell.surfaces)
        apart = spell.start is not None and latest <= spell.start < begun
        yield following.surfaces[0].shots[0].time if clean and apart and following else None
        latest = max(latest, *(surface.shots[-1].time for surface in spell.surfaces))


def _follow(surfaces: list[Surface], shots: Sequence[Shot], open_start: bool) -> None:
    """Each photo continues one of the two surfaces seen last, or begins another."""
    for shot in shots:
        latest = sorted(surfaces[-4:], key=lambda surface: -surface.shots[-1].time)[:2]
        possible = [s for s in latest if not (s.side and shot.side) or s.side == shot.side]
        # A bare card fits any photo. So it is tried last, and not for the other side's photo.
        for surface in sorted(possible, key=lambda s: (s.is_bare, s.is_bare and s.shots[-1].time)):
            turned_over = not shot.side and shot.time - surface.shots[-1].time < ONE_VISIT
            if surface.is_bare and turned_over and shot.pattern.sure.sum() > 3:
                continue
            if (matrix := surface.alignment(shot)) is not None:
                surface.add(shot, matrix)
                break
        else:
            surfaces.append(Surface(open_start and len(surfaces) < 2))
            surfaces[-1].add(shot)


def _grouped(surfaces: Sequence[Surface], card: int, start: float | None) -> list[Spell]:
    found = [Spell(card, start)]
    for surface in surfaces:
        spell = found[-1]
        if spell.surfaces and not (
            len(spell.surfaces) == 1 and _two_sides(spell.surfaces[0], surface)
        ):
            # The old card was replaced some time after its last photo; scouts do it right then.
            began = surface.shots[0].time
            times = [shot.time for old in spell.surfaces for shot in old.shots]
            found.append(Spell(spell.card + 1, max(time for time in times if time <= began)))
        found[-1].surfaces.append(surface)
    return found


def _two_sides(first: Surface, second: Surface) -> bool:
    if first.side and second.side:
        return first.side != second.side
    began = second.shots[0].time
    return first.shots[-1].time > began or began - first.shots[0].time < ONE_VISIT
