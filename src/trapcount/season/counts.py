"""Counts by eye: the check and the exposure of each, and what it says of the photos beside it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

from trapcount.core.clock import DAY
from trapcount.season.catches import Catch, is_far_beyond_habit
from trapcount.season.views import LONGEST_CHECK
from trapcount.store.entries import Count
from trapcount.store.taxa import Taxa, ancestors
from trapcount.track.follower import SAME_VISIT

OWN_ROUND = 10 * DAY
"""A taxon counted this recently is counted since then, whatever else was counted in between.
After longer, it was left off the sheet, and is counted since the trap's last check."""
NEW_CARD_FALL = 0.5
"""A running total that dips is a miscount; one that falls below this share is a new card."""


@dataclass
class _Check:
    time: int
    photos: list[Catch] = field(default_factory=list)
    counts: dict[int, Count] = field(default_factory=dict)
    """By taxon."""


def with_counts(
    photos: Sequence[Catch],
    counts: Sequence[Count],
    changes: Sequence[int],
    taxa: Taxa,
    unnamed: int | None,
) -> list[Catch]:
    """All are in order of time. ``changes`` are when the card was changed or cleaned."""
    if not counts:
        return list(photos)
    checks = _checks(photos, counts)
    times = [check.time for check in checks]
    ledger = _Ledger(sorted(_at_its_check(time, times) for time in changes), taxa, unnamed)
    uncounted = [catch for catch in photos if catch.new is None]
    catches = [*uncounted, *(catch for check in checks for catch in ledger.enter(check))]
    return sorted(catches, key=lambda catch: catch.time)


def _nearest(time: int, times: Sequence[int]) -> int | None:
    """The nearest of ``times`` that is of the same day or visit."""
    index = bisect_left(times, time)
    near = times[max(0, index - 1) : index + 1]
    near = [t for t in near if t // DAY == time // DAY or abs(t - time) <= SAME_VISIT]
    return min(near, key=lambda t: abs(t - time), default=None)


def _at_its_check(change: int, times: Sequence[int]) -> int:
    return _nearest(change, times) or change


def _checks(photos: Sequence[Catch], counts: Sequence[Count]) -> list[_Check]:
    """A count joins that day's photos or counts. One typed again within minutes is a correction."""
    checks: dict[int, _Check] = {}
    for catch in photos:
        if catch.new is not None:
            checks.setdefault(catch.check, _Check(catch.check)).photos.append(catch)
    with_photos, latest = sorted(checks), list[int]()
    for count in counts:
        time = _nearest(count.time, with_photos) or _nearest(count.time, latest) or count.time
        twin = checks[time].counts.get(count.taxon) if time in checks else None
        time = count.time if twin and count.time - twin.time > LONGEST_CHECK else time
        checks.setdefault(time, _Check(time)).counts[count.taxon] = count
        latest = [time]
    return [checks[time] for time in sorted(checks)]


@dataclass
class _Ledger:
    """Goes through a trap's checks in order."""

    changes: Sequence[int]
    taxa: Taxa
    unnamed: int | None
    times: list[int] = field(default_factory=list)
    photographed: int | None = None
    counted: dict[int, int] = field(default_factory=dict)
    """By taxon, when it was last counted by eye."""
    totals: dict[int, tuple[int, int]] = field(default_factory=dict)
    """By taxon, the most seen on the card, and when."""
    between: list[Catch] = field(default_factory=list)
    """The counts since the last photos."""

    def enter(self, check: _Check) -> list[Catch]:
        photos = self._less_counted_between(check.photos)
        counts = [self._catch(count, check, photos) for count in check.counts.values()]
        rows = self._each_insect_once(photos, counts)
        self.times.append(check.time)
        self.counted |= dict.fromkeys(check.counts, check.time)
        self.between = [] if photos else [*self.between, *counts]
        self.photographed = check.time if photos else self.photographed
        for taxon in {photo.taxon for photo in photos} - check.counts.keys():
            sides = {p.side: p.on_card or 0 for p in reversed(photos) if p.taxon == taxon}
            self.totals[taxon] = sum(sides.values()), check.time
        return rows

    def _changed(self, since: int | None, until: int) -> int | None:
        """The last change of the card from ``since`` on and before ``until``."""
        index = bisect_left(self.changes, until)
        found = index and (since is None or self.changes[index - 1] >= since)
        return self.changes[index - 1] if found else None

    def _catch(self, count: Count, check: _Check, photos: Sequence[Catch]) -> Catch:
        most, when = self.totals.get(count.taxon, (0, check.time))
        cleaned = self._changed(when, check.time) is not None or any(p.inferred for p in photos)
        if cleaned or not count.on_card or count.count < NEW_CARD_FALL * most:
            most = 0
        if count.on_card and count.taxon not in self.totals and any(p.days for p in photos):
            # A taxon's first running total is of the card's whole life; the photos say what is new.
            most = max(0, count.count - sum(p.new or 0 for p in photos if p.days))
        self.totals[count.taxon] = max(most, count.count), check.time
        since = self._since(count, check, photos)
        far = since is not None and is_far_beyond_habit(check.time - since, self.times)
        since = (
            count.time - max(1, round(count.days * DAY)) if count.days else None if far else since
        )
        head = count.time, since, count.taxon, count.count, max(0, count.count - most)
        if since is None or since >= count.time:
            asked = Catch(*head, "baseline", check.time, question="gap" if far else "start")
            return asked._replace(since=None, count_id=count.id)
        return Catch(*head, "ok", check.time, count_id=count.id)

    def _since(self, count: Count, check: _Check, photos: Sequence[Catch]) -> int | None:
        last = self.counted.get(count.taxon)
        if last is None or (check.time - last > OWN_ROUND and not count.on_card):
            last = self.times[-1] if self.times else None
        elif self.photographed and not count.on_card:
            last = max(last, self.photographed)
        known = [self._changed(last, check.time), last, *(photo.since for photo in photos)]
        return max((time for time in known if time is not None), default=None)

    def _less_counted_between(self, photos: Sequence[Catch]) -> list[Catch]:
        """What was counted by eye since the last photo is still on the card, and is not new."""
        rows = list(photos)
        for taxon in {count.taxon for count in self.between} & {row.taxon for row in rows}:
            own = [index for index, row in enumerate(rows) if row.taxon == taxon and row.days]
            start = min((rows[index].since or 0 for index in own), default=None)
            inside = [c for c in self.between if c.taxon == taxon and start and c.check > start]
            if inside:
                for index in own:
                    rows[index] = rows[index]._replace(since=inside[-1].time)
                if not any(row.inferred for row in rows):  # else it was replaced at that count
                    _take(rows, {taxon}, sum(count.new or 0 for count in inside))
        return rows

    def _each_insect_once(self, photos: list[Catch], counts: list[Catch]) -> list[Catch]:
        """A count says what some of the check's insects are. It is never added to them."""
        above = {
            catch.taxon: list(ancestors(self.taxa, catch.taxon)) for catch in (*photos, *counts)
        }
        rows, done = list(photos), list[Catch]()
        # The narrowest first: a count of a wider taxon includes them.
        for count in sorted(counts, key=lambda c: (c.taxon == self.unnamed, -len(above[c.taxon]))):
            taxon, new = count.taxon, count.new or 0
            if count.days is None and any(row.days for row in rows):
                count = count._replace(since=max(r.since or 0 for r in rows), status="ok")
            takes_all = taxon == self.unnamed and bool(photos)
            under = {t for t in above if t != taxon and (takes_all or taxon in above[t])}
            new = max(0, new - sum(c.new or 0 for c in (*rows, *done) if c.taxon in under))
            missing = _take(rows, {taxon}, new)
            rows = [r._replace(new=0, since=None) if r.taxon == taxon else r for r in rows]
            for wider in (*above[taxon], self.unnamed):
                missing = _take(rows, {wider}, missing)
            done.append(count._replace(new=new))
        return [*rows, *done]


def _take(rows: list[Catch], taxa: set[int | None], number: int) -> int:
    """Take up to ``number`` new insects from the rows of these taxa; return how many lacked."""
    for index, row in enumerate(rows):
        if row.taxon in taxa and (taken := min(number, row.new or 0)):
            rows[index], number = row._replace(new=(row.new or 0) - taken), number - taken
    return number
