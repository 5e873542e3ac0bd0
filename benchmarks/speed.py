"""Time trapcount beside Ultralytics YOLO, in one run, on a folder of 3-megapixel card photos.

python benchmarks/speed.py PHOTOS --peer-python PEER/bin/python --peer-weights yolo26n.pt
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import typer
from onnx import TensorProto, helper, numpy_helper

from trapcount import Counter, find_photos
from trapcount.core.photos import Photo
from trapcount.detect.engine import onnxruntime

MODELS = ("insect", "fast")
ROUNDS = 3
COPIES = 4


def seconds(work, *arguments) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def command(*arguments) -> float:
    line = [sys.executable, "-m", "trapcount", *map(str, arguments)]
    return statistics.median(seconds(lambda: subprocess.check_output(line)) for _ in range(ROUNDS))


def peak_rate() -> float:
    """The operations per second of one core on a large 8-bit convolution."""
    channels, side = 128, 96
    constants = {
        "scale": np.float32(0.01),
        "zero": np.uint8(0),
        "weights": np.ones((channels, channels, 3, 3), np.int8),
        "signed_zero": np.int8(0),
    }
    names = ["x", "scale", "zero", "weights", "scale", "signed_zero", "scale", "zero"]
    nodes = [
        helper.make_node("Transpose", ["in"], ["x"], perm=[0, 3, 1, 2]),
        helper.make_node("QLinearConv", names, ["y"], pads=[1] * 4),
        helper.make_node("Transpose", ["y"], ["out"], perm=[0, 2, 3, 1]),
    ]
    shape = (1, side, side, channels)
    ends = ([helper.make_tensor_value_info(n, TensorProto.UINT8, shape)] for n in ("in", "out"))
    tensors = [numpy_helper.from_array(np.array(v), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, "rate", *ends, tensors)
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    best = min(seconds(session.run, None, {"in": np.ones(shape, np.uint8)}) for _ in range(30))
    return 2 * 9 * channels**2 * side**2 / best


def floor(counter: Counter, paths) -> float:
    """Decoding, and the detector's operations at the peak rate, spread evenly over the cores."""
    detector, seen = counter.model.detector, []

    def metered(pixels, threads):
        seen.append(pixels.size / 3)
        return detector(pixels, threads)

    list(Counter(replace(counter.model, detector=metered)).count_each(paths))
    operations = 1e9 * detector.facts["gflops_640"] / 640**2 * sum(seen) / len(paths)
    decoding = statistics.mean(seconds(Photo(path).decoded) for path in paths)
    rate = peak_rate()
    print(
        f"One core: decoding {1000 * decoding:.0f} ms; {operations / 1e9:.1f} billion operations "
        f"at {rate / 1e9:.0f} billion a second, {1000 * operations / rate:.0f} ms.\n"
    )
    return (decoding + operations / rate) / cv2.getNumberOfCPUs()


def main(photos: Path, peer_python: Path | None = None, peer_weights: Path | None = None) -> None:
    paths = find_photos([photos])
    rows = {}
    if peer_python and peer_weights:
        script = Path(__file__).with_name("peer.py")
        output = subprocess.check_output([peer_python, script, peer_weights, *paths], text=True)
        rows = {f"Peer, {name}": s for name, s in json.loads(output.splitlines()[-1]).items()}
    fastest_peer = min((s for name, s in rows.items() if "whole photo" in name), default=None)

    cold = {model: command("count", paths[0], "--model", model) for model in MODELS}
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(paths * COPIES):
            Path(folder, f"{number}{path.suffix}").write_bytes(path.read_bytes())
        for model in MODELS:
            further = command("count", folder, "--model", model) - cold[model]
            rows[f"`{model}`, each further photo"] = further / (COPIES * len(paths) - 1)
            counter = Counter(model)
            counter.count_photo(paths[0])
            alone = [seconds(counter.count_photo, path) for path in paths]
            rows[f"`{model}`, library, one photo at a time"] = statistics.median(alone)

    rows["Floor of `fast`"] = floor(Counter("fast"), paths)

    print("| Set-up | Per photo | Against the peer's fastest at full size |\n|---|---|---|")
    for name, value in rows.items():
        print(
            f"| {name} | {1000 * value:,.0f} ms "
            f"| {f'{fastest_peer / value:.1f}x' if fastest_peer else ''} |"
        )
    starts = ", ".join(f"{model} {value:.2f} s" for model, value in cold.items())
    print(f"\nOne photo from a cold start: {starts}. --help: {command('--help'):.2f} s.")


if __name__ == "__main__":
    typer.run(main)
