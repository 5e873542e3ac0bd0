"""A GPU that fails is never replaced by the CPU in silence. The CPU stands in for the GPU."""

import numpy as np
import onnxruntime
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import EPFail

from trapcount import TrapcountError
from trapcount.detect import engine
from trapcount.detect.model import DETECTOR_FILE, OUTPUTS, Model


def test_a_gpu_that_fails_during_a_run_stops_it(monkeypatch):
    monkeypatch.setitem(engine.PROVIDERS, "cuda", ("CPUExecutionProvider", {"stands_in": "1"}))
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    network = engine.OnnxNetwork(Model.load().folder / DETECTOR_FILE, OUTPUTS["boxes"], "cuda")

    def fail(*_):
        raise EPFail("CUDA failure 700: an illegal memory access")

    monkeypatch.setattr(type(network._file.session(1)._sess), "run", fail)
    monkeypatch.setattr(onnxruntime.InferenceSession, "set_providers", pytest.fail)
    with pytest.raises(TrapcountError, match=r"The GPU failed \(CUDA failure 700"):
        network(np.zeros((64, 64, 3), np.uint8))


def test_the_advice_uninstalls_nothing():
    assert "uninstall" not in engine.NO_CUDA
