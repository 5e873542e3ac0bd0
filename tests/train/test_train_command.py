import json
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
from support import drawn_dataset, save
from typer.testing import CliRunner

torch = pytest.importorskip("torch")
from trapcount import Counter, TrapcountError
from trapcount.cli import app
from trapcount.detect.engine import OnnxNetwork
from trapcount.detect.model import OUTPUTS, read_settings
from trapcount.evaluate.run import evaluate
from trapcount.networks.build import build
from trapcount.sample import drawn_card
from trapcount.train import ablation, finder
from trapcount.train.detector import TorchNetwork
from trapcount.train.export import export_boxes
from trapcount.train.settings import RECIPES
from trapcount.train.tracking import MlflowClient
from trapcount.train.workflow import train

SMALL = ["--from", "fast", "--set", "crop=128", "--set", "batch=8", "--set", "finder=none"]


def run(*arguments):
    """In this process, which has loaded PyTorch already."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return drawn_dataset(tmp_path_factory.mktemp("data"), photos=10, classes=("Fliege ü", "=1+1"))


def test_a_killed_run_resumes_into_a_model_that_counts_species(data, tmp_path):
    out = tmp_path / "model"
    arguments = ["train", str(data), "--out", str(out), "--epochs", "12", *SMALL]
    arguments += ["--set", "test_share=0.2"]
    with subprocess.Popen(
        [sys.executable, "-m", "trapcount", *arguments], stdout=subprocess.PIPE, text=True
    ) as first:
        next(line for line in first.stdout if line.startswith("Epoch 2"))
        first.send_signal(signal.SIGKILL)
    with pytest.raises(TrapcountError, match="add --resume"):
        run(*arguments)
    said = run(*arguments, "--resume")
    assert "Epoch 1:" not in said
    assert all(words in said for words in ("On 2 test photos", "too few to tell", "Count with it"))
    assert "mlflow ui --backend-store-uri" in said.splitlines()[-1]
    figures = evaluate(data, out).figures()
    assert (figures["split"], figures["photos"]) == ("test", 2)
    assert figures["count_error"] == read_settings(out).count_error
    unseen = drawn_dataset(tmp_path / "unseen", photos=1, seed=9)
    assert Counter(out).count_photo(unseen / "0.jpg").counts == {"Fliege ü": 4, "=1+1": 4}
    with pytest.raises(TrapcountError, match="already holds a model"):
        run(*arguments)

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
    figures = evaluate(data, tmp_path, split="train").figures()
    assert figures["boxes"] == 32
    assert figures["map50"] > 0.8


@pytest.fixture(scope="module")
def carded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cards")
    document = {
        "images": [],
        "annotations": [],
        "categories": [{"id": 1, "name": "fly"}, {"id": 2, "name": "card"}],
    }
    for number in range(3):
        pixels, boxes = drawn_card(10, number)
        save(pixels[::2, ::2], folder / f"{number}.jpg")
        document["images"].append({"id": number, "file_name": f"{number}.jpg"})
        for class_, box in [*((1, box / 2) for box in boxes), (2, np.array([175, 75, 575, 925]))]:
            bbox = [*box[:2].tolist(), *(box[2:] - box[:2]).tolist()]
            document["annotations"].append(
                {"image_id": number, "category_id": class_, "bbox": bbox}
            )
    (folder / "labels.json").write_text(json.dumps(document))
    return folder


def test_card_boxes_train_the_trap_finder_and_score_it(carded, tmp_path, monkeypatch):
    monkeypatch.setattr(finder, "FINE_TUNING_STEPS", 2)
    settings = {"Epochs": 1, "batch": 2, "crop": 128}
    evaluation = train(carded, tmp_path, start="fast", card_class="card", settings=settings)
    assert json.loads((tmp_path / "training" / "job.json").read_text())["epochs_given"]
    with pytest.raises(TrapcountError, match="minutes=inf"):
        train(carded, tmp_path / "endless", minutes=float("inf"))
    stored = read_settings(tmp_path)
    assert (stored.classes, stored.uses_finder, evaluation.cards["recall"]) == (("fly",), True, 1)
    [outline] = Counter(tmp_path).count_photo(carded / "0.jpg").regions
    assert [*outline.min(0), *outline.max(0)] == pytest.approx([175, 75, 575, 925], abs=20)


def test_a_table_of_runs_that_learn_nothing_says_so(carded, tmp_path, monkeypatch):
    monkeypatch.setitem(ablation.TABLES, "tilings", {"PS": ablation.TABLES["tilings"]["PS"]})
    line = f"ablation tilings {carded} --out {tmp_path} --minutes 0.01 --card-class card"
    arguments = f"{line} --set batch=1 --set network.size=n --set scale=0.3".split()
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert all(words in done.stderr for words in ("It is left out", "Do not count with this"))
    assert "Count with it" not in done.stderr
    stored = read_settings(tmp_path / "ps")
    assert (stored.uses_finder, stored.merging.rule) == (False, "largest")
    assert (stored.tiling.kind, stored.tiling.size, stored.merging.join_seams) == ("ps", 320, False)
    assert done.stdout.splitlines()[2].startswith("| PS (has not learned enough) | valid | 0.0")
    assert run(*arguments) == done.stdout == (tmp_path / "table.md").read_text()
    arguments[2] = drawn_dataset(tmp_path / "other", photos=1)
    with pytest.raises(TrapcountError, match="other photos"):
        run(*arguments)


@pytest.mark.parametrize("quick", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize("arch", ["trapnet-large", "agripest-yolo", "yolo-pest"])
def test_pytorch_and_onnx_give_the_same_boxes_at_any_size(arch, quick, tmp_path):
    torch.manual_seed(0)
    network, pixels = build(RECIPES[arch].network, 2), drawn_card()[0][200:392, 400:720]
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 0.9  # It settles at once, so that the outputs depend on the picture.
    with torch.no_grad():
        network(torch.tensor(pixels[None]).permute(0, 3, 1, 2).float())
    export_boxes(network.eval(), tmp_path / "net.onnx", 128, quick)
    exported = OnnxNetwork(tmp_path / "net.onnx", OUTPUTS["boxes"])(pixels)
    for ours, theirs in zip(TorchNetwork(network)(pixels), exported, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0.01, atol=0.001 * np.abs(ours).max())
    assert b"blocks.py" not in (tmp_path / "net.onnx").read_bytes()
