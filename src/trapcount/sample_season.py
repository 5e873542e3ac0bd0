"""A season made up by the program, for exploring the app with no traps of one's own."""

import io
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from trapcount.core.boxes import Floats
from trapcount.core.choices import Role, TreatmentKind
from trapcount.intake.ingest import Ingester
from trapcount.sample import drawn_card
from trapcount.season.plan import set_drawing
from trapcount.store import entries, plans, sites
from trapcount.store.database import RULES_FILE, Store
from trapcount.store.taxa import set_taxon
from trapcount.store.traps import Trap, add_trap, change_trap

YEAR = 52
CLASSES: dict[str, tuple[str, Role]] = {
    "whitefly": ("Trialeurodes vaporariorum", "pest"),
    "thrips": ("Frankliniella occidentalis", "pest"),
    "aphid": ("Aphididae", "pest"),
    "Macrolophus": ("Macrolophus", "beneficial"),
}
ACTION_LEVELS = {"whitefly": 40, "thrips": 30, "aphid": 10}
RULE = """
[[rule]]
name = "{name}"
class = "{taxon}"
per = "week"
at_least = {level}
conditions = "This action level is made up for the sample"
"""
SPRAYED, RELEASED = (4, 13, 21, 57, 70), range(1, 26, 3)
"""Weeks ago."""


class Outbreak(NamedTuple):
    taxon: str
    x: float
    y: float
    height: float
    """Insects a week at its middle, now."""
    growth: float
    """Per week."""


class DrawnSite(NamedTuple):
    name: str
    rows: str
    columns: int
    usual: Sequence[float]
    """Insects a week of each class, at the season's height."""
    outbreak: Outbreak | None
    spray: tuple[str, str]
    """The product, and the class that it knocks down."""


SITES = (
    DrawnSite(
        "Tomatoes (drawn)", "ABCD", 6, (17, 4, 1, 5), Outbreak("whitefly", 0.8, 0.25, 70, 1.7),
        ("Insecticidal soap", "whitefly"),
    ),
    DrawnSite(
        "Peppers (drawn)", "PQR", 5, (4, 3, 2, 2), Outbreak("thrips", 0.2, 0.7, 24, 2.2),
        ("Beauveria bassiana", "thrips"),
    ),
    DrawnSite("Strawberries (drawn)", "ST", 5, (3, 9, 2, 1), None, ("Neem oil", "thrips")),
)  # fmt: skip


def draw_season(
    store: Store, drawn: Sequence[DrawnSite] = SITES, weeks: int = 82, seed: int = 3
) -> None:
    """Weekly counts up to the latest round. The sites take turns at the three kinds of plan."""
    rng, yesterday = np.random.default_rng(seed), date.today() - timedelta(1)
    last = datetime.combine(yesterday - timedelta(yesterday.weekday()), time(9))
    rounds = [last - timedelta(weeks=ago) for ago in range(weeks)]
    with store.writing():
        for name, (scientific, role) in CLASSES.items():
            set_taxon(store, name, scientific_name=scientific, role=role)
        for number, site in enumerate(drawn):
            for trap, spot in _traps(store, site, number % 3, rng):
                for taxon, usual in zip(CLASSES, site.usual, strict=True):
                    means = _means(site, taxon, usual * rng.lognormal(0, 0.25), spot, weeks)
                    counts = rng.poisson(means * rng.gamma(30, 1 / 30, weeks)).tolist()
                    for when, count in zip(rounds, counts, strict=True):
                        entries.add_count(store, trap, when, taxon, count, days=7)
            _treatments(store, site, rounds)
        _weather(store, yesterday, 7 * weeks, rng)
    with (store.folder / RULES_FILE).open("a", encoding="utf-8") as rules:
        for taxon, level in ACTION_LEVELS.items():
            rules.write(RULE.format(name=taxon.capitalize(), taxon=taxon, level=level))


def draw_photos(store: Store, folder: Path) -> None:
    """Three weeks of one drawn card, counted by the model, so that there is something to review."""
    site = sites.site_named(store, SITES[0].name)
    trap, yesterday = add_trap(store, "Door", site.name), date.today() - timedelta(1)
    plans.put_spots(store, site.id, {trap.id: (0.055, 0.5)})
    folder.mkdir()
    for ago, insects in enumerate((31, 19, 10)):
        day = yesterday - timedelta(yesterday.weekday(), weeks=ago)
        Image.fromarray(drawn_card(insects)[0]).save(folder / f"{day}.jpg", quality=90)
    list(Ingester(store, trap=trap.label).ingest([folder]))


def _traps(
    store: Store, site: DrawnSite, kind: int, rng: np.random.Generator
) -> list[tuple[Trap, tuple[float, float]]]:
    own, placed = sites.add_site(store, site.name), []
    for row, letter in enumerate(site.rows):
        for column in range(site.columns):
            trap = add_trap(store, f"{letter}{column + 1}", site.name)
            x = 0.11 + 0.85 * (column + 0.5) / site.columns
            y = 0.04 + 0.9 * (row + 0.5) / len(site.rows)
            if kind == 2:
                north, east = (np.array([-y + 0.2 * x, 3 * x]) + rng.normal(0, 0.03, 2)) / 1000
                change_trap(
                    store, trap, latitude=round(52 + north, 6), longitude=round(4 + east, 6)
                )
            else:
                plans.put_spots(store, own.id, {trap.id: (x, y)})
            placed.append((trap, (x, y)))
    if kind == 0:
        set_drawing(store, own.id, _greenhouse(len(site.rows)))
    return placed


def _means(
    site: DrawnSite, taxon: str, usual: float, spot: tuple[float, float], weeks: int
) -> Floats:
    """The expected catch, by weeks ago."""
    ago = np.arange(weeks)
    means = usual * (0.2 + 0.8 * np.cos(np.pi * (ago - 8) / YEAR) ** 4)
    for week in SPRAYED if taxon == site.spray[1] else ():
        means *= np.where(ago < week, 1 - 0.6 * 0.75 ** np.abs(week - ago - 1), 1)
    if (outbreak := site.outbreak) and outbreak.taxon == taxon:
        nearness = np.exp(-((np.hypot(spot[0] - outbreak.x, spot[1] - outbreak.y) / 0.27) ** 2))
        means += outbreak.height * nearness * (1 / outbreak.growth) ** ago
    return means


def _treatments(store: Store, site: DrawnSite, rounds: Sequence[datetime]) -> None:
    place = sites.site_named(store, site.name)
    done: dict[TreatmentKind, tuple[Sequence[int], str]] = {
        "sprayed": (SPRAYED, site.spray[0]),
        "released": (RELEASED if site.usual[-1] > 1 else (), "Macrolophus"),
    }
    for kind, (weeks, product) in done.items():
        for week in (week for week in weeks if week < len(rounds)):
            entries.log_event(store, place, kind, rounds[week] + timedelta(hours=7), "", product)


def _weather(store: Store, last: date, days: int, rng: np.random.Generator) -> None:
    for ago in range(days):
        mean = 17 + 5 * np.cos(2 * np.pi * (ago - 56) / 365) + rng.normal(0, 1.5)
        values = {"tmin": round(mean - 4, 1), "tmax": round(mean + 5, 1)}
        sites.put_measurements(store, None, last - timedelta(ago), values)


def _greenhouse(bays: int) -> bytes:
    """Beds in bays, and a path from the door along the left wall."""
    image, stream = Image.new("RGB", (1600, 960), "white"), io.BytesIO()
    pen, pitch = ImageDraw.Draw(image), 864 / bays
    pen.rectangle((14, 14, 1586, 946), "#fbfcfa", "#8fa398", 6)
    pen.rectangle((20, 20, 156, 940), "#eeeee8")
    pen.rectangle((8, 420, 22, 540), "white")
    for top in (48 + bay * pitch + bed * pitch / 3.4 for bay in range(bays) for bed in range(3)):
        pen.rounded_rectangle((190, top + 8, 1550, top + pitch / 4.2), 18, "#e3efe0")
    image.save(stream, "PNG", compress_level=1)
    return stream.getvalue()
