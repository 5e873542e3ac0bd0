"""Time the teaching page's requests on a store of 100,000 insects, 2,000 of them named.

    python benchmarks/teaching.py

Detections and looks are made up: twenty kinds that overlap, on 1,000 cards of 200 traps. Making
the store takes a minute or two; ``--folder`` keeps it for the next run. Requests go through the
whole application but no socket, and each figure is the median of three.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import typer
from fastapi.testclient import TestClient

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import made_up
import two_kinds

from trapcount.core.choices import DATABASE_FILE
from trapcount.core.photos import as_jpeg
from trapcount.identify.looks import SIDE, WIDTH
from trapcount.season import teaching
from trapcount.season.following import keep_up, settle
from trapcount.season.looking import LOOKS, sketches_of
from trapcount.season.opening import opened
from trapcount.store import looks
from trapcount.store.lesson import use_looks
from trapcount.web.app import create_app
from trapcount.web.service import Service

KINDS, NAMES, PER_CARD, WEEKS, EXAMPLES = 20, 10, 100, 5, 2000
PAGE = "/api/insects?given=false"


def make(folder: Path, insects: int) -> None:
    rng = np.random.default_rng(0)
    kinds = 2 * rng.normal(size=WIDTH) + rng.normal(size=(KINDS, WIDTH))
    pixels, [box] = two_kinds.card("f", 0)
    picture = as_jpeg(pixels[int(box[1]) - 9 :, int(box[0]) - 9 :][:SIDE, :SIDE])
    with opened(folder, create=True) as store, store.writing():
        use_looks(store, LOOKS)
        for card in range(insects // PER_CARD):
            seen, day = made_up.insects(card, PER_CARD), made_up.at(7 * (card % WEEKS))
            made_up.add_photo(store, day, seen, f"trap {card // WEEKS}", new_card=True)
        settle(store)
        for photo in looks.photos_unseen(store):
            boxes = looks.boxes_unseen(store, photo)
            features = kinds[[int(box[0]) % KINDS for box in boxes]]
            features = features + 0.8 * rng.normal(size=features.shape)
            features /= np.linalg.norm(features, axis=1, keepdims=True)
            rows = zip(boxes, features, sketches_of(features), strict=True)
            looks.add_looks(store, photo, [looks.NewLook(*row, picture) for row in rows])
        for name in range(NAMES):
            teaching.teach(store, of_kind(store, name, EXAMPLES // NAMES), f"kind {name}")
        keep_up(store)


def of_kind(store, kind: int, count: int) -> list[int]:
    """Insects with no name yet, from all over the store."""
    query = f"SELECT id FROM insects WHERE cast(x1 AS int) % {KINDS} = ? AND NOT named"
    ids = [id_ for (id_,) in store.run(query, kind)]
    return ids[:: max(1, len(ids) // count)][:count]


def timed(name: str, work, times: int = 3) -> None:
    took = []
    for _ in range(times):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        took.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = map(statistics.median, zip(*took, strict=True))
    print(f"| {name} | {wall:.2f} | {cpu:.2f} |", flush=True)


def main(insects: int = 100_000, folder: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        if not (folder / DATABASE_FILE).exists():
            make(folder, insects)
        print("| Step | Seconds | Of CPU |\n|---|---|---|")
        service = Service(folder, "fast", "cpu", "")
        service.post_alerts = lambda: None
        with TestClient(create_app(service, None, "testserver")) as client:
            timed("Loading, as the server starts", client.app.state.teacher.loading.join, 1)
            client.get("/teach")
            client.app.state.teacher.idle.wait()
            for name, path, times in (
                ("The first page after a start", "insects?given=false", 1),
                ("A page of groups, with insects to name next", "insects?given=false", 3),
                ("Its tenth page", "insects?given=false&page=9", 3),
                ("More like this", "insects?given=false&like=1", 3),
                ("Most useful", "insects?next=true", 3),
                ("One name", "insects?name=kind 1", 3),
                ("One trap's week", "insects?trap=trap 1&week=2025-06-09", 3),
                ("The names and their trust", "teaching", 3),
            ):
                timed(name, lambda p=path: client.get(f"/api/{p}").raise_for_status(), times)
            with opened(folder) as store:
                ids = of_kind(store, 0, 12)
            sent = {"insects": ids, "name": "kind 0"}
            naming = client.post("/api/namings", json=sent).json()["id"]
            timed("A page, while the store is counted anew", lambda: client.get(PAGE))
            timed("Undoing, meanwhile", lambda: client.delete(f"/api/namings/{naming}"), 1)
            client.app.state.teacher.idle.wait()
        with opened(folder) as store:
            rounds, batches = [], [of_kind(store, kind, 12) for kind in range(3)]

            def name_some() -> None:
                rounds.append(teaching.teach(store, batches[len(rounds)], f"kind {len(rounds)}"))

            timed("Naming 12 insects on 12 traps, and learning again", name_some)
            timed(
                "Then counting the whole store anew, in the background", lambda: keep_up(store), 1
            )
            timed("Undoing a naming", lambda: teaching.undo(store, rounds.pop()))
            keep_up(store)


if __name__ == "__main__":
    typer.run(main)
