"""Training's dealings with MLflow, the GPU, and other systems' paths and processes."""

import ntpath
import shutil
import subprocess
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest
from support import drawn_dataset

torch = pytest.importorskip("torch")

from trapcount import TrapcountError
from trapcount.core import files
from trapcount.train.machine import Machine
from trapcount.train.tracking import Tracker


def test_mlflow_stays_in_an_oddly_named_folder_and_outlives_a_failing_file_store_and_deletion(
    tmp_path, monkeypatch
):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setitem(sys.modules, "boto3", None)
    out = tmp_path / "50%20 off? #é"
    tracker = Tracker(out, None, None)
    tracker.text("note.txt", "kept")
    assert list(tmp_path.iterdir()) == [out]
    assert (out / "mlflow" / "mlflow.db").stat().st_size
    assert [path.read_text() for path in out.rglob("note.txt")] == ["kept"]

    experiment = tracker._client.create_experiment("elsewhere", "s3://bucket/runs")
    tracker = Tracker(out, None, tracker._client.create_run(experiment).info.run_id)
    tracker.files("model", [out / "mlflow" / "mlflow.db"])
    tracker.end("FINISHED")
    assert tracker._client.get_run(tracker.run_id).info.status == "FINISHED"
    assert "Some records were lost" in tracker.how_to_open()
    assert "boto3" in tracker.failure

    assert not [file for file in psutil.Process().open_files() if "mlflow.db" in file.path]
    shutil.rmtree(out)
    with Tracker(out, None, tracker.run_id) as again:
        again.figures({"box_loss": 0.5})
    assert again.run_id != tracker.run_id
    assert again._client.get_run(again.run_id).data.metrics == {"box_loss": 0.5}


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that PyTorch cannot use")
def test_a_gpu_that_pytorch_cannot_use_is_named_and_can_be_avoided(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(Machine, "_chosen", None)
    for device in (None, "cuda"):
        with pytest.raises(TrapcountError, match="--device cpu"):
            Machine.choose(device)
    assert Machine.choose("cpu").device.type == Machine.detect().device.type == "cpu"


def test_photos_on_another_windows_drive_keep_their_whole_path(monkeypatch):
    monkeypatch.setattr(files, "os", SimpleNamespace(path=ntpath))
    folder = PureWindowsPath(r"C:\store")
    assert files.seen_from(folder, PureWindowsPath(r"D:\cards\a.jpg")) == "D:/cards/a.jpg"
    assert files.seen_from(folder, PureWindowsPath(r"C:\cards\a.jpg")) == "../cards/a.jpg"


SPAWNING = """
import multiprocessing
from trapcount.train.machine import Machine
from trapcount.train.workflow import train

if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    Machine.loaders = 1
    train("my-labels", "my-model", minutes=0.02, settings={"batch": 2}, device="cpu")
"""


@pytest.mark.slow
def test_a_guarded_script_trains_where_workers_are_spawned(tmp_path):
    drawn_dataset(tmp_path / "my-labels", photos=3)
    (tmp_path / "script.py").write_text(SPAWNING)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)
    assert (tmp_path / "my-model" / "model.json").exists()
