"""Sorting a phone's dump onto traps: by labels, by walking order, and by what a person corrects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from trapcount.core.choices import Side
from trapcount.core.clock import DAY, time_at
from trapcount.core.errors import Conflict
from trapcount.detect.pipeline import NO_TRAP
from trapcount.intake.dumps import WALK
from trapcount.season.rounds import note_replaced
from trapcount.season.views import Viewer
from trapcount.store import photos
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto
from trapcount.store.traps import Trap
from trapcount.track.retakes import subjects
from trapcount.track.side import FEWEST_TELLING

Aside = Literal["later", "remove"]
Why = Literal["label", "label-before", "retake", "order", "chosen", "label-only", "no-trap", "none"]
LABEL_FILLS, LABEL_FILLS_UNFRAMED = 0.12, 0.04
"""A label's code that covers this share of a photo is what was photographed. Beside a whole card
it covers under 4%. Where no card's outline is seen, the second figure holds."""
STRAY = 3
"""A photo too many or too few is as unlikely as this many skipped traps."""


class Clue(NamedTuple):
    """What is known of an unsorted photo."""

    photo: StoredPhoto
    label: Trap | None = None
    label_only: bool = False
    """Whether it is a photo of the label, and not of a card."""
    retake: bool = False
    """Whether it shows the same insects as the photo before."""
    chosen: Trap | Aside | None = None
    """What a person said."""


class Proposed(NamedTuple):
    photo: StoredPhoto
    place: Trap | Aside
    why: Why
    side: Side | None = None


def unsorted_photos(store: Store) -> list[StoredPhoto]:
    """In order of time; and of arrival, where only their day is known."""
    return sorted(photos.photos_of(store, None), key=lambda photo: (photo.time, photo.number))


def is_label_only(photo: StoredPhoto, share: float) -> bool:
    return photo.reason == NO_TRAP or share > (
        LABEL_FILLS if photo.framed else LABEL_FILLS_UNFRAMED
    )


def is_retake(store: Store, before: StoredPhoto, photo: StoredPhoto) -> bool:
    if not before.status == photo.status == "ok" or photo.time - before.time > WALK:
        return False
    views = list(map(Viewer(store).view, (before, photo)))
    return min(view.count for view in views) >= FEWEST_TELLING and len(subjects(views)) == 1


def photos_per_trap(clues: Sequence[Clue], walk: Sequence[Trap]) -> int:
    """1 or 2: that which needs the fewest slips of the scout to explain the photos."""
    stretches = list(_stretches(clues, walk))

    def slips(each: int) -> int:
        return sum(
            max(traps - taken // each, 0) + STRAY * max(taken - each * traps, taken % each)
            for traps, taken in stretches
        )

    return min((1, 2), key=slips)


def _stretches(clues: Sequence[Clue], walk: Sequence[Trap]) -> Iterator[tuple[int, int]]:
    """The traps passed and the cards photographed, between each day's ends and its labels."""
    places = {trap: place for place, trap in enumerate(walk)}
    for _, day in groupby(clues, lambda clue: clue.photo.time // DAY):
        trap, place, taken = None, 0, 0
        for clue in day:
            if clue.label and clue.label != trap:
                reached = places.get(clue.label, place)
                yield max(reached - place, trap is not None), taken
                trap, place, taken = clue.label, reached, 0
            taken += _is_card(clue) and not clue.retake
        yield len(walk) - place, taken


def proposal(
    clues: Sequence[Clue], walks: Mapping[int | None, Sequence[Trap]], site: int | None, each: int
) -> list[Proposed]:
    """``clues`` are in order of time. Each day begins at the first trap of ``site``.

    A trap takes ``each`` photos, retakes aside, and the next photo goes to the next trap of its
    site's walk. A label or a person's choice moves the walk to that trap.
    """
    following = {a: b for walk in walks.values() for a, b in pairwise(walk)}
    found: list[Proposed] = []
    for _, day in groupby(clues, lambda clue: clue.photo.time // DAY):
        trap, taken, labelled = next(iter(walks.get(site, ())), None), 0, False
        for clue in day:
            if isinstance(clue.chosen, str):
                found.append(Proposed(clue.photo, clue.chosen, "chosen"))
                continue
            why: Why = "label-before" if labelled else "order"
            if named := clue.chosen or clue.label:
                why = "chosen" if clue.chosen else "label"
                trap, taken, labelled = named, taken * (named == trap), named == clue.label
            elif clue.retake and taken:
                why = "retake"
            elif _is_card(clue) and trap and taken >= each:
                trap, taken, labelled, why = following.get(trap), 0, False, "order"
            if not _is_card(clue) and not clue.chosen:
                aside: Aside = "remove" if clue.label else "later"
                found.append(Proposed(clue.photo, aside, "label-only" if clue.label else "no-trap"))
            else:
                taken += not (clue.retake and taken)
                found.append(Proposed(clue.photo, trap or "later", why if trap else "none"))
    return _with_sides(found, {c.photo.id for c in clues if c.retake}) if each == 2 else found


def _is_card(clue: Clue) -> bool:
    return not clue.label_only and clue.photo.reason != NO_TRAP


def _with_sides(found: list[Proposed], retakes: set[str]) -> list[Proposed]:
    """Only a plain pair is a front and a back. The tracker works out any other."""
    visits: dict[tuple[Trap, int], list[int]] = {}
    for place, one in enumerate(found):
        if isinstance(one.place, Trap):
            visits.setdefault((one.place, one.photo.time // DAY), []).append(place)
    for places in visits.values():
        if len(places) == 2 and found[places[1]].photo.id not in retakes:
            found[places[0]] = found[places[0]]._replace(side="front")
            found[places[1]] = found[places[1]]._replace(side="back")
    return found


def sort_photos(
    store: Store, sorted_: Iterable[tuple[str, Trap | Aside, Side | None]], replaced: bool
) -> None:
    """All of it or nothing. With ``replaced``, each card was replaced after its photos."""
    with store.writing():
        visits, unwanted = {}, set()
        for id_, place, side in (one for one in sorted_ if one[1] != "later"):
            if isinstance(place, Trap):
                photo = _still_unsorted(photos.photo_with(store, id_), place)
                facts = {"trap": place.id, "side": side, "assigned": True, "vetted": True}
                photos.change_photo(store, photo, **facts)
                visits[place, photo.time // DAY] = time_at(photo.time)
            else:
                unwanted.add(id_)
        for (trap, _), time in visits.items() if replaced else ():
            note_replaced(store, trap, time, True)
        unsorted = photos.photos_of(store, None)
        copies = photos.remove_photos(store, [one for one in unsorted if one.id in unwanted])
    for copy in copies:
        copy.unlink(missing_ok=True)


def _still_unsorted(photo: StoredPhoto, trap: Trap) -> StoredPhoto:
    if photo.trap not in (None, trap.id):
        raise Conflict("Someone has sorted some of these photos since. Load the page again.")
    return photo
