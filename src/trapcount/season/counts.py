"""Counts by eye: the check and the exposure of each, and what it says of the photos beside it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from trapcount.core.choices import Question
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
SHORTEST_CARD = 5 * DAY
"""Cards hang for about a week or more, so a count in midweek is no sign of a change."""
SELDOM_CHECKED = 3
"""Days. A trap that is photographed no oftener than this is not checked again the next day."""
TYPED_LATE_SHARE = 0.5
"""A count on the day after photos is one day's catch if it is below this share of theirs."""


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
    emptied: bool,
) -> list[Catch]:
    """All are in order of time. ``changes`` are when the card was changed or cleaned."""
    if not counts:
        return list(photos)
    checks = _with_late_counts(_checks(photos, counts))
    times = [check.time for check in checks]
    cleared = {_nearest(time, times) or time for time in changes}.union(times if emptied else ())
    ledger = _Ledger(sorted(cleared), taxa, unnamed)
    for check in checks:
        ledger.enter(check)
    uncounted = [catch for catch in photos if catch.new is None]
    return sorted([*uncounted, *ledger.photos, *ledger.counts], key=lambda catch: catch.time)


def _nearest(time: int, times: Sequence[int]) -> int | None:
    """The nearest of ``times`` that is of the same day or visit."""
    index = bisect_left(times, time)
    near = times[max(0, index - 1) : index + 1]
    near = [t for t in near if t // DAY == time // DAY or abs(t - time) <= SAME_VISIT]
    return min(near, key=lambda t: abs(t - time), default=None)


def _checks(photos: Sequence[Catch], counts: Sequence[Count]) -> list[_Check]:
    """A count joins that day's photos or counts, where it replaces one that it repeats."""
    checks: dict[int, _Check] = {}
    for catch in photos:
        if catch.new is not None:
            checks.setdefault(catch.check, _Check(catch.check)).photos.append(catch)
    with_photos, latest = sorted(checks), list[int]()
    for count in counts:
        time = _nearest(count.time, with_photos) or _nearest(count.time, latest) or count.time
        twin = checks[time].counts.get(count.taxon) if time in checks else None
        if twin and count.time - twin.time > max(LONGEST_CHECK, (count.days or 0) * DAY):
            time = count.time  # a second look that day
        checks.setdefault(time, _Check(time)).counts[count.taxon] = count
        latest = [time]
    return [checks[time] for time in sorted(checks)]


def _with_late_counts(checks: Sequence[_Check]) -> list[_Check]:
    joined: list[_Check] = []
    for check in checks:
        if joined and _is_typed_late(check, joined[-1]):
            joined[-1].counts |= check.counts
        else:
            joined.append(check)
    return joined


def _is_typed_late(check: _Check, before: _Check) -> bool:
    """Whether it only holds counts of the insects that were photographed the day before."""
    if check.photos or not before.photos or check.time // DAY != before.time // DAY + 1:
        return False
    for taxon, count in check.counts.items():
        pictured = sum(photo.new or 0 for photo in before.photos if photo.taxon == taxon)
        is_short = count.days is not None and count.days < SELDOM_CHECKED
        if is_short or taxon in before.counts or count.count < TYPED_LATE_SHARE * pictured:
            return False
    if exposures := [photo.days for photo in before.photos if photo.days]:
        return round(max(exposures)) >= SELDOM_CHECKED
    return any(photo.new for photo in before.photos)  # or else a fresh card was put out


@dataclass
class _Ledger:
    """Goes through a trap's checks in order, and enters each insect once."""

    changes: Sequence[int]
    taxa: Taxa
    unnamed: int | None
    times: list[int] = field(default_factory=list)
    photos: list[Catch] = field(default_factory=list)
    counts: list[Catch] = field(default_factory=list)
    counted: dict[int, int] = field(default_factory=dict)
    """By taxon, when it was last counted by eye."""
    totals: dict[int, tuple[int, int]] = field(default_factory=dict)
    """By taxon, the most seen on the card, and when."""
    running: set[int] = field(default_factory=set)
    """The taxa whose total is of the whole card, so that a count of new ones adds to it."""
    unpictured: list[Catch] = field(default_factory=list)
    """The counts since the last photos, each with only the insects that no photo has shown."""

    @cached_property
    def _wide(self) -> set[int | None]:
        """The taxa that may include others."""
        return {self.unnamed, *(taxon.parent for taxon in self.taxa.values())}

    def enter(self, check: _Check) -> None:
        if any(photo.inferred for photo in check.photos):
            self.totals = dict.fromkeys(self.totals, (0, check.time))
        counts = [self._catch(count, check) for count in check.counts.values()]
        if check.photos:
            self._enter_photos(check)
        self._enter_counts(counts, check)
        self.times.append(check.time)
        self.counted |= dict.fromkeys(check.counts, check.time)
        for taxon in {photo.taxon for photo in check.photos} - check.counts.keys():
            sides = {p.side: p.on_card or 0 for p in reversed(check.photos) if p.taxon == taxon}
            self.totals[taxon] = sum(sides.values()), check.time
            self.running.add(taxon)

    def _changed(self, since: int | None, until: int) -> int | None:
        """The last change of the card from ``since`` on and before ``until``."""
        index = bisect_left(self.changes, until)
        found = index and (since is None or self.changes[index - 1] >= since)
        return self.changes[index - 1] if found else None

    def _catch(self, count: Count, check: _Check) -> Catch:
        before, since = self._there_before(count, check)
        far = since is not None and is_far_beyond_habit(check.time - since, self.times)
        time = min(count.time, check.time)  # typing it later makes the exposure no longer
        if count.days:
            since = time - max(1, round(count.days * DAY))
        elif far or since is None or since >= time:
            since = max((photo.since or 0 for photo in check.photos if photo.days), default=None)
        head = time, since, count.taxon, count.count, max(0, count.count - before)
        if since is None:
            question: Question = "gap" if far else "start"
            return Catch(*head, "baseline", check.time, count_id=count.id, question=question)
        return Catch(*head, "ok", check.time, count_id=count.id)

    def _there_before(self, count: Count, check: _Check) -> tuple[int, int | None]:
        """How many of a count's insects are old, and since when the rest came. Notes the total."""
        known, since = count.taxon in self.totals, self._since(count, check)
        most, when = self.totals.get(count.taxon, (0, check.time))
        most = most if self._changed(when, check.time) is None else 0
        if not count.on_card:
            self.totals[count.taxon] = (
                count.count + most * (count.taxon in self.running),
                check.time,
            )
            return 0, since
        most = most if count.count >= NEW_CARD_FALL * most else 0
        self.totals[count.taxon] = max(most, count.count), check.time
        self.running.add(count.taxon)
        if known:
            return most, when if most else since
        # A taxon's first running total is of the card's whole life. Only photos say what is new.
        if pictured := [photo.new or 0 for photo in check.photos if photo.days]:
            return max(0, count.count - sum(pictured)), since
        return 0, None if self.photos and self._changed(since, check.time) is None else since

    def _since(self, count: Count, check: _Check) -> int | None:
        last = self.counted.get(count.taxon)
        if last is None or (check.time - last > OWN_ROUND and not count.on_card):
            last = self.times[-1] if self.times else None
        elif self.photos and not count.on_card:
            last = max(last, self.photos[-1].check)
        known = [self._changed(last, check.time), last, *(photo.since for photo in check.photos)]
        return max((time for time in known if time is not None), default=None)

    def _enter_photos(self, check: _Check) -> None:
        """What was counted by eye since the last photos is not new, if it is still on the card."""
        rated = [len(self.photos) + i for i, photo in enumerate(check.photos) if photo.days]
        self.photos += check.photos
        counts, self.unpictured = [count for count in self.unpictured if count.days], []
        if not rated or not counts:
            return
        start = min(self.photos[index].since or 0 for index in rated)
        change = self._changed(start, check.time)
        if self.photos[rated[0]].inferred:  # replaced at a count, if both cards then hung a while
            room = range(start + SHORTEST_CARD, check.time - SHORTEST_CARD + 1)
            change = max((count.check for count in counts if count.check in room), default=change)
        if change is not None:
            self._begin_at(rated, change)
        for count in (count for count in counts if count.check > (change or start)):
            within = [i for i in rated if self._includes(count.taxon, self.photos[i].taxon)]
            self._begin_at(within, count.time)
            self._take(within + self._wider(rated, count.taxon), count.new or 0)

    def _begin_at(self, rows: Iterable[int], time: int) -> None:
        for index in rows:
            photo = self.photos[index]
            self.photos[index] = photo._replace(since=max(photo.since or 0, time))

    def _enter_counts(self, counts: list[Catch], check: _Check) -> None:
        """A count says what some of the photos' insects are. It is never added to them."""
        apart = len(counts) == 1 or self._wide.isdisjoint(check.counts)
        if apart and not self.photos:  # nothing that they could overlap with
            self.counts += counts
            self.unpictured += counts
            return
        done: list[Catch] = []
        for count in sorted(counts, key=lambda count: self._narrowest_first(count.taxon)):
            taxon, rows = count.taxon, self._pictured_in(count)
            # With no photo, "insect" is only what a sheet's other classes leave over.
            whole = bool(rows) or taxon != self.unnamed
            others = (c for c in (*(self.photos[i] for i in rows), *done) if c.taxon != taxon)
            under = sum(c.new or 0 for c in others if self._includes(taxon, c.taxon, whole))
            new = max(0, (count.new or 0) - under)
            same = [index for index in rows if self.photos[index].taxon == taxon]
            lacking = self._take(same + self._wider(rows, taxon), new)
            for index in same:
                self.photos[index] = self.photos[index]._replace(new=0, since=None)
            done.append(count._replace(new=new))
            if not check.photos:
                self.unpictured.append(count._replace(new=lacking))
        self.counts += done

    def _pictured_in(self, count: Catch) -> list[int]:
        """The photos of its check, and earlier ones whose exposure lies mostly in the count's."""
        rows, start = [], count.check if count.since is None else min(count.since, count.check)
        for index in range(len(self.photos) - 1, -1, -1):
            photo = self.photos[index]
            if photo.check < start:
                break
            middle = (photo.time + (photo.since or 0)) / 2
            if photo.check == count.check or (photo.days and middle > start):
                rows.append(index)
        return sorted(rows, key=lambda index: (-self.photos[index].check, index))

    def _narrowest_first(self, taxon: int) -> tuple[bool, int]:
        return taxon == self.unnamed, -len(list(ancestors(self.taxa, taxon)))

    def _includes(self, wide: int, taxon: int, unnamed_is_all: bool = True) -> bool:
        is_all = unnamed_is_all and wide == self.unnamed
        return is_all or wide == taxon or wide in ancestors(self.taxa, taxon)

    def _wider(self, rows: Sequence[int], taxon: int) -> list[int]:
        """Those of the photos' rows in which this taxon may lie unnamed, the narrowest first."""
        wider = dict.fromkeys((*ancestors(self.taxa, taxon), self.unnamed))
        return [i for one in wider if one != taxon for i in rows if self.photos[i].taxon == one]

    def _take(self, rows: Iterable[int], number: int) -> int:
        """Take up to ``number`` new insects from these rows in turn; return how many lacked."""
        for index in rows:
            photo = self.photos[index]
            if taken := min(number, photo.new or 0):
                self.photos[index] = photo._replace(new=(photo.new or 0) - taken)
                number -= taken
        return number
