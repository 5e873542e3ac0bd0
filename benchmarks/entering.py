"""Time the pages for entering and correcting things, with 200 traps over three years.

    python benchmarks/entering.py

Each trap has weekly counts of four classes, and ``--photo-traps`` more have a weekly made-up photo.
A page is asked for with no catches remembered, as in the seconds before a server has read them
ahead, and then five times more.
"""

import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import typer
from fastapi.testclient import TestClient

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from made_up import add_photo, insects

from trapcount.sample_season import SITES, draw_season
from trapcount.season import history
from trapcount.season.opening import opened
from trapcount.store.traps import add_trap
from trapcount.web.app import create_app
from trapcount.web.service import Service

WEEKS = 156
HOUSES = [SITES[0]._replace(name=f"House {n}", rows=rows, columns=10) for n, rows in
          enumerate(("ABCDE", "FGHIJ", "KLMNO", "PQRST"), 1)]  # fmt: skip
PAGES = """/round /round?site=House+1 /api/round?site=House+1 /upload /sort /labels /import /checks
/checks?unsure=false /checks?trap=A1 /checks/photos /checks/counts /checks/events /settings
/settings/site?name=House+1 /settings/trap?name=A1 /settings/classes /settings/class?name=thrips
/settings/rules /settings/rule /settings/alerts /settings/phones"""


def fill(folder: Path, photo_traps: int) -> None:
    with opened(folder, create=True) as store, store.writing():
        draw_season(store, HOUSES, WEEKS)
        for number in range(photo_traps):
            trap = add_trap(store, f"Photo {number}", HOUSES[0].name)
            for week in range(WEEKS):
                seen = insects([number, week // 4], 15 * (1 + week % 4))
                add_photo(store, datetime.now() - timedelta(weeks=WEEKS - week), seen, trap.label)


def main(photo_traps: int = 20, store: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder := store or Path(scratch, "store")).exists():
            fill(folder, photo_traps)
        service = Service(folder, None, "cpu", "http://127.0.0.1:8000")
        client = TestClient(create_app(service, None, "testserver"))
        print("| Page | First, s | Of CPU | Later, s | Of CPU |\n|---|---|---|---|---|")
        for page in PAGES.split():
            history._memory.cache_clear()
            times = []
            for _ in range(6):
                wall, cpu = time.perf_counter(), time.process_time()
                client.get(page).raise_for_status()
                times.append((time.perf_counter() - wall, time.process_time() - cpu))
            figures = *times[0], *map(median, zip(*times[1:], strict=True))
            print(f"| {page} | {' | '.join(f'{figure:.3f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
