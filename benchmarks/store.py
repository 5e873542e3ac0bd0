"""Time a large store: 200 traps with 200 checks each, and one card with 1,000 photos.

    python benchmarks/store.py

Detections are made up, so no time goes to counting. Each step is timed on a store that has just
been opened, with nothing remembered. ``--photo-traps`` of the traps have photos, the rest counts.
"""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import typer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from made_up import add_photo, at, count, insects, photo

from trapcount.export.tables import catch_table
from trapcount.intake.imports import import_counts
from trapcount.season import history
from trapcount.season.opening import opened
from trapcount.season.overview import Overview
from trapcount.store.traps import set_trap, trap_named

CHECKS, PER_CARD, LONG_CARD = 200, 4, 1000


def main(traps: int = 200, photo_traps: int = 200) -> None:
    print("| Step | Seconds | Of CPU |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:

        @contextmanager
        def timed(name):
            history._memory.cache_clear()
            wall, cpu = time.perf_counter(), time.process_time()
            with opened(folder, create=True) as store:
                yield store
            took = time.perf_counter() - wall, time.process_time() - cpu
            print(f"| {name} | {took[0]:.3f} | {took[1]:.3f} |", flush=True)

        rows = [
            f"{trap},{at(-7 * week):%Y-%m-%d},{(trap + week) % 40}"
            for trap in range(photo_traps, traps)
            for week in range(CHECKS)
        ]
        Path(folder, "counts.csv").write_text("\n".join(["trap,date,count", *rows]))
        with timed(f"Importing {len(rows)} counts") as store, store.writing():
            for trap in range(traps):
                set_trap(store, str(trap), threshold=20)
            import_counts(store, Path(folder, "counts.csv"))
        with timed(f"Storing and matching {photo_traps * CHECKS} photos") as store, store.writing():
            for trap in range(photo_traps):
                for week in range(CHECKS):
                    seen = insects([trap, week // PER_CARD], 15 * (1 + week % PER_CARD))
                    add_photo(store, at(7 * (week - CHECKS)), seen, str(trap))
        with timed("The first read of all catches") as store:
            catch_table(store)
        with timed("The overview of all traps") as store:
            Overview.of(store)
        with timed("Adding a photo") as store:
            photo(store, at(1), insects(1, 60), "0")
        with timed("Adding a count") as store:
            count(store, at(2), 5, trap="0")
        with timed("Reading one trap, with its alerts") as store:
            trap = trap_named(store, "0")
            Overview.of(store, trap), catch_table(store, [trap])
        with (
            timed(f"Storing and matching {LONG_CARD} photos of one card") as store,
            store.writing(),
        ):
            for hour in range(LONG_CARD):
                add_photo(store, at(0, 60 * hour), insects(0, 5 + hour // 8), "long", framed=False)
        with timed("Adding a count to that card, and reading it") as store:
            count(store, at(20), 5, trap="long")
            catch_table(store, [trap_named(store, "long")])
        with timed("Adding a photo to that card") as store:
            photo(store, at(0, 60 * LONG_CARD), insects(0, 131), "long", framed=False)


if __name__ == "__main__":
    typer.run(main)
