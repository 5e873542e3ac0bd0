"""Time uploads to ``trapcount serve``, alone and under load, and check that none is lost.

python benchmarks/serving.py PHOTOS
"""

import itertools
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import httpx
import typer

from trapcount import find_photos
from trapcount.core.photos import Photo, as_jpeg


@contextmanager
def served(store):
    """A client of a server that is killed afterwards."""
    line = [sys.executable, "-m", "trapcount", "serve", "--store", store, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=600, trust_env=False) as client:
                client.get("/api/traps")
                yield client
        finally:
            server.kill()


def upload(client, content: bytes, trap: str, number: int) -> tuple[float, str]:
    taken = datetime(2026, 1, 1) + timedelta(hours=number)
    started = time.perf_counter()
    answer = client.post(
        "/api/photos", files={"photo": content}, data={"trap": trap, "time": taken.isoformat()}
    )
    return time.perf_counter() - started, answer.raise_for_status().json()["id"]


def main(photos: Path, clients: int = 20, number: int = 500) -> None:
    paths = find_photos([photos])
    with tempfile.TemporaryDirectory() as store:
        with served(store) as client:
            times = []
            for index, path in enumerate(paths):
                pixels = Photo(path).decoded()
                gain = (12e6 / (pixels.size / 3)) ** 0.5
                large = cv2.resize(pixels, None, fx=gain, fy=gain, interpolation=cv2.INTER_CUBIC)
                times.append(upload(client, as_jpeg(large), "large", index)[0])
            print(
                f"A 12 MP upload: median {statistics.median(times):.2f} s, most {max(times):.2f} s."
            )
            contents = itertools.cycle([path.read_bytes() for path in paths])
            started = time.perf_counter()
            with ThreadPoolExecutor(clients) as pool:
                traps = (f"trap {index % clients}" for index in range(number))
                sent = list(
                    pool.map(upload, itertools.repeat(client), contents, traps, range(number))
                )
            took = time.perf_counter() - started
        with served(store) as client:
            stored = {photo["id"] for photo in client.get("/api/photos").json()}
        kept = {path.stem for path in Path(store, "photos").iterdir()} & stored
    print(
        f"{clients} clients sent {number} photos in {took:.0f} s; the longest waited "
        f"{max(seconds for seconds, _ in sent):.1f} s. "
        f"Lost after killing the server: {number - len({id_ for _, id_ in sent} & kept)}."
    )


if __name__ == "__main__":
    typer.run(main)
