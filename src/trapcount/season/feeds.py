"""Which catches each alert rule is about."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import NamedTuple

from trapcount.core.errors import Conflict, Missing
from trapcount.season.catches import Catch
from trapcount.season.figures import figures_of
from trapcount.season.history import all_catches
from trapcount.season.rules import Rule, read_rules
from trapcount.store import lengths, names
from trapcount.store.database import Store
from trapcount.store.lesson import lesson_of
from trapcount.store.names import key_of
from trapcount.store.sites import site_named
from trapcount.store.taxa import UNNAMED, Taxa, all_taxa, ancestors
from trapcount.store.traps import Trap, all_traps, trap_named

TRAP_THRESHOLD = "Weekly threshold"
Catches = Mapping[Trap, Sequence[Catch]]


class Feed(NamedTuple):
    rule: Rule
    about: list[int | str]
    """The taxa that it names, and the traps of its mean, in a form that outlasts a renaming."""
    catches: Catches
    """For each trap, those that the rule is about."""
    doubted: bool = False
    """Whether it names a taxon that was taught, and cannot be trusted yet."""


class Feeds(NamedTuple):
    catches: Catches
    taxa: Taxa
    unnamed: int | None
    feeds: list[Feed]
    """The rules of the file, and one for each trap that has a threshold of its own."""
    problems: list[str]
    """Why a rule is not applied."""

    def until(self, end: float) -> Feeds:
        """Without the checks after this time."""
        feeds = [feed._replace(catches=_until(feed.catches, end)) for feed in self.feeds]
        return self._replace(catches=_until(self.catches, end), feeds=feeds)


def _until(catches: Catches, end: float) -> Catches:
    return {trap: [c for c in own if c.time <= end] for trap, own in catches.items()}


def feeds_of(store: Store, only: Trap | None = None) -> Feeds:
    """With ``only``, just what decides that trap's alerts is read."""
    _, rules, problems = read_rules(store)
    with store.reading():
        traps, taxa = all_traps(store), all_taxa(store)
        if only:
            by_site = any(rule.scope == "site" for rule in rules)
            traps = [t for t in traps if t.id == only.id or (by_site and t.site == only.site)]
        catches, unnamed = all_catches(store, traps), names.id_named(store, "taxa", UNNAMED)
        found = Feeds(catches, taxa, unnamed, [], problems)
        for rule in rules:
            try:
                feed = _feed(store, rule, found)
                if not feed.catches and not only and (rule.levels or rule.site):
                    raise Missing(_unfed(rule, taxa))
                found.feeds.append(_by_length(store, feed, problems))
            except (Missing, Conflict) as error:
                problems.append(f"The rule {rule.name!r} is not applied. {error}")
    for trap, own in catches.items():
        if trap.threshold:
            rule = Rule(name=TRAP_THRESHOLD, per="week", at_least=trap.threshold)
            found.feeds.append(Feed(rule, [], {trap: with_role(own, taxa, "pest")}))
    return found


def _unfed(rule: Rule, taxa: Taxa) -> str:
    """Rules are often set before the first count, or before insects have their names."""
    lack = f"None of its traps has a count of {rule.class_ or 'pests'} yet"
    if not (rule.class_ and taxa):
        return f"{lack}."
    known = ", ".join(taxon.name for taxon in taxa.values())
    return f"{lack}: teach that name, type a count, or set a trap's lure. The classes are: {known}."


def with_role(catches: Sequence[Catch], taxa: Taxa, role: str) -> list[Catch]:
    wanted = {taxon.id for taxon in taxa.values() if taxon.role == role}
    return [catch for catch in catches if catch.taxon in wanted]


def _by_length(store: Store, feed: Feed, problems: list[str]) -> Feed:
    """Only insects of the rule's lengths count. A check with none measured gives no figure."""
    if not (limits := feed.rule.lengths):
        return feed
    fed, lacking = dict[Trap, Sequence[Catch]](), []
    for trap, catches in feed.catches.items():
        sized = lengths.new_by_length(store, trap.id, *limits)
        measured, unmeasured, own = Counter[int](), Counter[int](), []
        for catch in catches:
            known, within = sized.get((catch.photo or "", catch.taxon), (0, 0))
            measured[catch.check] += known
            unmeasured[catch.check] += max(0, (catch.new or 0) - known)
            own.append(catch._replace(new=catch.new and min(catch.new, within)))
        if trap.card_width:
            fed[trap] = [c for c in own if measured[c.check] or not unmeasured[c.check]]
        if not trap.card_width or (catches and unmeasured[catches[-1].check]):
            lacking.append(trap.label)
    if lacking:
        problems.append(
            f"The rule {feed.rule.name!r} leaves out insects of unknown length at "
            f"{shorten(', '.join(lacking), 200)}. Give the trap its card size, and photograph the "
            "whole card."
        )
    return feed._replace(catches=fed)


def _feed(store: Store, rule: Rule, known: Feeds) -> Feed:
    listed = {trap_named(store, name, rule.site).id for name in rule.traps}
    site, taxa = rule.site and site_named(store, rule.site).id, known.taxa
    typed = {key_of(name) for name in (rule.class_, rule.scientific_name) if name}
    named = {id_ for name in typed if (id_ := names.id_named(store, "taxa", name))}
    named |= {t.id for t in taxa.values() if key_of(t.scientific_name or "") in typed}
    # Naming an insect does not take it out of a rule on the wider class, unless its role differs.
    wanted = named | {
        taxon.id
        for taxon in taxa.values()
        for above in (*ancestors(taxa, taxon.id), known.unnamed)
        if above in named and above and taxa[above].role == taxon.role
    }
    fed: dict[Trap, Sequence[Catch]] = {}
    for trap, catches in known.catches.items():
        if (listed and trap.id not in listed) or (site and trap.site_id != site):
            continue
        if not rule.levels:
            fed[trap] = catches
        elif counted := figures_of(store.folder, trap.id, catches, known.unnamed).of(wanted):
            fed[trap] = counted.catches
        # What comes to a lure is taken for its species, unless that species is counted itself.
        elif trap.lure and (
            key_of(trap.lure) in typed or names.id_named(store, "taxa", trap.lure) in named
        ):
            fed[trap] = with_role(catches, taxa, "pest")
        elif not typed and (own := with_role(catches, taxa, "pest")):
            fed[trap] = own
    doubted = {names.id_named(store, "taxa", name) for name in lesson_of(store).doubted}
    about: list[int | str] = [*sorted(named)] or [*sorted(typed)]
    if rule.scope == "site":
        about += [f"trap {id_}" for id_ in sorted(listed)]
    return Feed(rule, about, fed, bool(named & doubted))
