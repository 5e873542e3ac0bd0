"""Time the pages that show the season, with 200 traps counted weekly for three years.

    python benchmarks/pages.py [--sites 8] [--store DIR]

The counts are drawn: four classes, with three action levels. The server's own code answers, in this
process. Each page is asked for five times, after the work that the server does as it starts.
"""

import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

import typer
from fastapi.testclient import TestClient

from trapcount.sample_season import SITES, draw_season
from trapcount.season.opening import opened
from trapcount.store.entries import add_count, remove_count
from trapcount.store.traps import all_traps
from trapcount.web.app import create_app
from trapcount.web.service import Service
from trapcount.web.warming import warm

TRAPS, WEEKS, ROWS = 200, 156, "ABCDE"
PAGES = {
    "The first page": "/",
    "The first page, for one pest": "/?pest=thrips",
    "A site": "/site?name=House 1",
    "A site, over a year": "/site?name=House 1&weeks=52&pest=",
    "Placing its traps": "/site/plan?name=House 1",
    "A trap, over a year": "/trap?name=House 1/A1&weeks=52",
    "A site's report": "/report?site=House 1",
    "The report of all sites": "/report",
    "A site's workbook": "/api/workbook?site=House 1",
}


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def line(name, times):
    walls, cpus = zip(*times, strict=True)
    print(f"| {name} | {walls[0]:.3f} | {median(walls):.3f} | {cpus[0]:.3f} | {median(cpus):.3f} |")


def main(sites: int = 8, store: Path | None = None) -> None:
    """``--store`` keeps the drawn store, and uses it if it is there."""
    with tempfile.TemporaryDirectory() as scratch, opened(store or scratch, create=True) as own:
        if not all_traps(own):
            shape = {"rows": ROWS, "columns": TRAPS // sites // len(ROWS)}
            drawn = [SITES[n % 3]._replace(name=f"House {n + 1}", **shape) for n in range(sites)]
            draw_season(own, drawn, WEEKS)
        app = create_app(Service(own.folder, "fast", "cpu", ""), None, "testserver")
        client, trap = TestClient(app), all_traps(own)[0]
        print("| Seconds | First | Median | First, CPU | Median, CPU |\n|---|---|---|---|---|")
        line("Reading the store as the server starts", [timed(lambda: warm(own, {}))])
        for name, address in PAGES.items():
            address = address.replace("House 1/A1", trap.label)
            line(
                name, [timed(lambda a=address: client.get(a).raise_for_status()) for _ in range(5)]
            )
        added = add_count(own, trap, datetime.now(), "thrips", 5)
        line("The first page after a new count", [timed(lambda: client.get("/"))])
        remove_count(own, added)


if __name__ == "__main__":
    typer.run(main)
