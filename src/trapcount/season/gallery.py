"""Pages of a store's insects: in groups that look alike, like some others, or worth naming next."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np

from trapcount.core.boxes import Floats, Ints
from trapcount.core.errors import Missing
from trapcount.identify.looks import WIDTH
from trapcount.season.learning import suggestions
from trapcount.season.looking import SKETCH
from trapcount.store import gallery, looks
from trapcount.store.database import Store
from trapcount.store.gallery import Entry, Filters
from trapcount.store.lesson import lesson_of

PAGE, GROUPS, OFFERED = 96, 8, 12
"""Insects on a page, the most groups, and the insects that are offered above the groups."""
SAMPLE = 1000
"""Insects that stand for all, where work on each would take too long."""
DOUBT_OF_UNLIKE = 0.3
"""An insect unlike every example is worth naming, but less than one between two names."""
NEARNESS = 0.15
"""Naming an insect says about a third as much of one at this distance."""


class Tile(NamedTuple):
    entry: Entry
    taxon: int
    """What a person said, or else what is suggested, or else what it is counted as."""
    score: float | None
    """Of a suggestion from the store's examples."""


class Section(NamedTuple):
    kind: Literal["next", "group", "like"]
    tiles: list[Tile]
    group: int | None = None
    size: int | None = None
    """Of the whole group."""


class Page(NamedTuple):
    total: int
    """The insects that pass the filters."""
    sections: list[Section]
    more: bool


class Gallery:
    """It keeps the sketches of one store in memory. Threads may share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._looks, self._sketches = np.zeros(0, int), np.zeros((0, SKETCH), np.int8)

    def groups(
        self, store: Store, filters: Filters, page: int = 0, only: int | None = None
    ) -> Page:
        """Each group's most typical insects come first. The first page also offers some to name."""
        if not len(ids := gallery.looks_where(store, filters)):
            return Page(0, [], False)
        groups, ranks = _grouped(self._sketches_of(store, ids))
        asks = filters.given is False and not page and only is None and len(ids) > PAGE
        offered = _informative(store, ids, OFFERED) if asks else []
        order = np.lexsort((groups, ranks))
        order = order[~np.isin(ids[order], offered) if only is None else groups[order] == only]
        shown, sizes = order[page * PAGE :][:PAGE], np.bincount(groups)
        sections = [Section("next", _by_name(_tiles(store, offered)))] if offered else []
        for group in sorted(set(groups[shown].tolist())):
            tiles = _tiles(store, ids[shown[groups[shown] == group]].tolist())
            sections.append(Section("group", tiles, group, int(sizes[group])))
        return Page(len(ids), sections, len(order) > (page + 1) * PAGE)

    def like(self, store: Store, filters: Filters, insects: Sequence[int], page: int = 0) -> Page:
        """Those most like these ``insects`` come first."""
        if not (own := gallery.looks_of(store, insects)):
            raise Missing("That insect is no longer in the store.")
        ids = gallery.looks_where(store, filters)
        order = ids[np.argsort(-self._likeness(store, ids, own), kind="stable")]
        # Sketches find the nearest, and their features put them in order.
        block, start = divmod(page * PAGE, 5 * PAGE)
        near = order[block * 5 * PAGE :][: 5 * PAGE]
        likeness = _features(store, near.tolist()) @ _features(store, own).mean(0)
        shown = near[np.argsort(-likeness, kind="stable")][start : start + PAGE].tolist()
        sections = [Section("like", _tiles(store, shown))] if shown else []
        return Page(len(ids), sections, len(ids) > (page + 1) * PAGE)

    def to_name(self, store: Store, filters: Filters, page: int = 0) -> Page:
        """Those whose names would teach the most, in a section for each suggestion."""
        ids, size = gallery.looks_where(store, filters._replace(given=False)), PAGE // 2
        chosen = _informative(store, ids, (page + 1) * size + 1)
        sections: dict[tuple[int, bool], list[Tile]] = {}
        for tile in _by_name(_tiles(store, chosen[page * size :][:size])):
            sections.setdefault((tile.taxon, tile.score is None), []).append(tile)
        more = len(chosen) > (page + 1) * size
        return Page(len(ids), [Section("next", tiles) for tiles in sections.values()], more)

    def _likeness(self, store: Store, ids: Ints, others: Sequence[int]) -> Floats:
        sketches, middle = self._sketches_of(store, ids), self._sketches_of(store, others).mean(0)
        return _closeness(sketches, middle[None])[:, 0]

    def _sketches_of(self, store: Store, ids: Ints | Sequence[int]) -> Floats:
        with self._lock:
            new, sketches = gallery.sketches_after(store, int(self._looks.max(initial=0)), SKETCH)
            if len(new):
                self._looks = np.concatenate([self._looks, new])
                self._sketches = np.concatenate([self._sketches, sketches])
            return self._sketches[np.searchsorted(self._looks, ids)].astype(np.float32)


def _spread(count: int, most: int) -> slice:
    return slice(None, None, max(1, -(-count // most)))


def _features(store: Store, ids: Sequence[int]) -> Floats:
    return looks.features_of(store, ids, WIDTH).astype(np.float32)


def _closeness(points: Floats, centres: Floats) -> Floats:
    """The squared distance of each pair, negated."""
    own = np.einsum("ij,ij->i", points, points)[:, None]
    return np.asarray(2 * points @ centres.T - np.square(centres).sum(1) - own)


def _grouped(sketches: Floats) -> tuple[Ints, Ints]:
    """By k-means: each one's group, the largest being 0, and its place from the group's middle."""
    sample = np.ascontiguousarray(sketches[_spread(len(sketches), SAMPLE)])
    count, centres = min(GROUPS, len(sample) // 6), sample.mean(0, keepdims=True)
    if count > 1:
        cv2.setRNGSeed(0)
        ending = cv2.TERM_CRITERIA_MAX_ITER, 15, 0.0
        labels = np.zeros((len(sample), 1), np.int32)
        centres = cv2.kmeans(sample, count, labels, ending, 2, cv2.KMEANS_PP_CENTERS)[2]
    closeness = _closeness(sketches, centres)
    nearest = closeness.argmax(1)
    groups = np.argsort(np.argsort(-np.bincount(nearest), kind="stable"))[nearest]
    order, ranks = np.lexsort((-closeness.max(1), groups)), np.empty(len(groups), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return groups, ranks


def _informative(store: Store, ids: Ints, count: int) -> list[int]:
    """One after another, the look that lies near the most doubt that is still left."""
    if not (len(ids) and lesson_of(store).digest):
        return []
    # Stored scores may be of an earlier lesson, so they only nominate.
    doubted = gallery.least_sure(store, ids[_spread(len(ids), 10 * SAMPLE)], SAMPLE // 2)
    others = ids[_spread(len(ids), SAMPLE // 2)].tolist()
    pool = gallery.entries(store, sorted({*doubted, *others}))
    taxa, scores = suggestions(store, [one.look for one in pool], [one.length for one in pool])
    doubt = np.where(taxa == 0, DOUBT_OF_UNLIKE, 1 - scores)
    rows = np.argsort(-doubt, kind="stable")[: SAMPLE // 3]
    candidates, doubt = [pool[row].look for row in rows], doubt[rows] ** 2 + 1e-6
    features = _features(store, candidates)
    nearness, chosen = np.exp((features @ features.T - 1) / NEARNESS).clip(0, 1), list[int]()
    for _ in range(min(count, len(rows))):
        gains = doubt * np.sqrt(nearness @ doubt)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        doubt *= 1 - nearness[chosen[-1]]
    return [candidates[index] for index in chosen]


def _tiles(store: Store, ids: Sequence[int]) -> list[Tile]:
    """With suggestions from the latest lesson, which the stored ones may lag behind."""
    entries = gallery.entries(store, ids)
    taxa, scores = suggestions(store, [e.look for e in entries], [e.length for e in entries])
    return [
        Tile(entry, taxon, score) if taxon and not entry.given else Tile(entry, entry.taxon, None)
        for entry, taxon, score in zip(entries, taxa.tolist(), scores.tolist(), strict=True)
    ]


def _by_name(tiles: list[Tile]) -> list[Tile]:
    return sorted(tiles, key=lambda tile: (tile.taxon, -(tile.score or 0)))
