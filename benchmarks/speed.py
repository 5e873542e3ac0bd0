"""Time trapcount beside Ultralytics YOLO, in one run, on a folder of 3-megapixel card photos.

python benchmarks/speed.py PHOTOS --peer-python PEER/bin/python --peer-weights yolo26n.pt
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from trapcount import Counter, find_photos

ROUNDS = 3
COPIES = 4


def seconds(work, *arguments) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def command(*arguments) -> float:
    line = [sys.executable, "-m", "trapcount", *map(str, arguments)]
    return statistics.median(seconds(lambda: subprocess.check_output(line)) for _ in range(ROUNDS))


def main(photos: Path, peer_python: Path | None = None, peer_weights: Path | None = None) -> None:
    paths = find_photos([photos])
    rows = {}
    if peer_python and peer_weights:
        script = Path(__file__).with_name("peer.py")
        output = subprocess.check_output([peer_python, script, peer_weights, *paths], text=True)
        rows = {
            f"Peer, whole photo, {name}": s
            for name, s in json.loads(output.splitlines()[-1]).items()
        }
    fastest_peer = min(rows.values(), default=None)

    one = command("count", paths[0])
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(paths * COPIES):
            Path(folder, f"{number}{path.suffix}").write_bytes(path.read_bytes())
        rows["trapcount count, each further photo"] = (command("count", folder) - one) / (
            COPIES * len(paths) - 1
        )
    counter = Counter()
    counter.count_photo(paths[0])
    alone = [seconds(counter.count_photo, path) for path in paths * ROUNDS]
    rows["Library, one photo at a time"] = statistics.median(alone)

    print("| Set-up | Per photo | Against the peer's fastest |\n|---|---|---|")
    for name, value in rows.items():
        print(
            f"| {name} | {1000 * value:.0f} ms "
            f"| {f'{fastest_peer / value:.1f}x' if fastest_peer else ''} |"
        )
    print(f"\nOne photo from a cold start: {one:.2f} s. --help: {command('--help'):.2f} s.")


if __name__ == "__main__":
    typer.run(main)
