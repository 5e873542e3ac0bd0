import json
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
from support import drawn_dataset, run, save

torch = pytest.importorskip("torch")
from trapcount import Counter
from trapcount.detect.engine import OnnxNetwork
from trapcount.detect.model import OUTPUTS, read_settings
from trapcount.evaluate.run import evaluate
from trapcount.networks.build import build
from trapcount.sample import drawn_card
from trapcount.train.detector import TorchNetwork
from trapcount.train.export import export_boxes
from trapcount.train.settings import RECIPES
from trapcount.train.tracking import MlflowClient
from trapcount.train.workflow import train

SMALL = ["--set", "crop=128", "--set", "batch=8"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return drawn_dataset(tmp_path_factory.mktemp("data"), photos=10, classes=("Fliege ü", "=1+1"))


def test_a_killed_run_resumes_into_a_model_that_counts_species(data, tmp_path):
    out = tmp_path / "model"
    arguments = ["train", str(data), "--out", str(out), "--epochs", "12", *SMALL]
    with subprocess.Popen(
        [sys.executable, "-m", "trapcount", *arguments], stdout=subprocess.PIPE, text=True
    ) as first:
        next(line for line in first.stdout if line.startswith("Epoch 2"))
        first.send_signal(signal.SIGKILL)
    assert "add --resume" in run(*arguments).stderr
    done = run(*arguments, "--resume")
    assert done.returncode == 0, done.stderr
    assert "Epoch 1:" not in done.stdout
    assert "mlflow ui --backend-store-uri" in done.stdout.splitlines()[-1]
    unseen = drawn_dataset(tmp_path / "unseen", photos=1, seed=9)
    assert Counter(out).count_photo(unseen / "0.jpg").counts == {"Fliege ü": 4, "=1+1": 4}
    assert "already holds a model" in run(*arguments).stderr

    client = MlflowClient(f"sqlite:///{out}/mlflow/mlflow.db")
    [record] = client.search_runs([client.get_experiment_by_name("trapcount").experiment_id])
    run_id = record.info.run_id
    assert (record.info.status, record.data.params["crop"]) == ("FINISHED", "128")
    assert max(point.step for point in client.get_metric_history(run_id, "box_loss")) == 12
    assert {entry.path for entry in client.list_artifacts(run_id)} == {
        "curves",
        "model",
        "report.html",
    }
    assert Counter(client.download_artifacts(run_id, "model", str(tmp_path))).classes == (
        "Fliege ü",
        "=1+1",
    )


def test_two_processes_train_one_model_of_one_class(data, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    arguments = ["train", data, "--out", tmp_path, "--epochs", "6", "--classes", "fliege ü", *SMALL]
    done = subprocess.run(
        [*launcher, f"--master-port={port}", "-m", "trapcount", *arguments],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "on 2 x" in done.stdout
    assert done.stdout.count("Epoch 6") == 1
    figures = evaluate(data, tmp_path).figures()
    assert figures["boxes"] == 40
    assert figures["map50"] > 0.8


@pytest.mark.parametrize("arch", ["trapnet", "sticky-trap"])
def test_card_boxes_train_the_trap_finder(tmp_path, arch):
    document = {
        "images": [],
        "annotations": [],
        "categories": [{"id": 1, "name": "fly"}, {"id": 2, "name": "card"}],
    }
    for number in range(3):
        pixels, boxes = drawn_card(10, number)
        save(pixels[::2, ::2], tmp_path / "data" / f"{number}.jpg")
        document["images"].append({"id": number, "file_name": f"{number}.jpg"})
        for class_, box in [*((1, box / 2) for box in boxes), (2, np.array([175, 75, 575, 925]))]:
            bbox = [*box[:2].tolist(), *(box[2:] - box[:2]).tolist()]
            document["annotations"].append(
                {"image_id": number, "category_id": class_, "bbox": bbox}
            )
    (tmp_path / "data" / "labels.json").write_text(json.dumps(document))
    settings = {"epochs": 1, "batch": 1 if arch == "sticky-trap" else 4}
    train(tmp_path / "data", tmp_path / "model", arch=arch, card_class="card", settings=settings)
    stored = read_settings(tmp_path / "model")
    assert (stored.classes, stored.uses_finder) == (("fly",), True)
    [outline] = Counter(tmp_path / "model").count_photo(tmp_path / "data" / "0.jpg").regions
    if arch == "trapnet":
        assert [*outline.min(0), *outline.max(0)] == pytest.approx([175, 75, 575, 925], abs=20)
    else:
        tiling = stored.tiling
        assert (stored.finder_kind, stored.merging.rule) == ("boxes", "largest")
        assert (tiling.kind, tiling.size, tiling.overlap) == ("oss", 320, 160)


@pytest.mark.parametrize("arch", ["trapnet-large", "agripest-yolo", "yolo-pest"])
def test_pytorch_and_onnx_give_the_same_boxes_at_any_size(arch, tmp_path):
    torch.manual_seed(0)
    network, pixels = build(RECIPES[arch].network, 2), drawn_card()[0][200:392, 400:720]
    for _ in range(20):  # settle batch norm, so that the outputs depend on the picture
        network(torch.tensor(pixels[None]).permute(0, 3, 1, 2).float()).clear()
    export_boxes(network.eval(), tmp_path / "net.onnx", 128)
    exported = OnnxNetwork(tmp_path / "net.onnx", OUTPUTS["boxes"])(pixels)
    for ours, theirs in zip(TorchNetwork(network)(pixels), exported, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0.01, atol=0.001 * np.abs(ours).max())
    assert b"blocks.py" not in (tmp_path / "net.onnx").read_bytes()
