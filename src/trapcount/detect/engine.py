"""Running a network with ONNX Runtime."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from trapcount.boxes import Floats, Pixels
from trapcount.errors import ModelError

# Read once, when the runtime loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()


class Network(Protocol):
    def __call__(self, pixels: Pixels, threads: int = 1) -> list[Floats]:
        """The outputs for one (height, width, 3) picture."""


class OnnxNetwork:
    """An ONNX file that takes ``pixels``: (1, height, width, 3) RGB bytes. Threads may share it."""

    def __init__(self, path: Path, outputs: Sequence[str]) -> None:
        self._path, self._outputs = path, list(outputs)
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._lock = threading.Lock()
        session = self._session(1)
        shapes = {output.name: output.shape for output in session.get_outputs()}
        if list(shapes) != self._outputs or [i.name for i in session.get_inputs()] != ["pixels"]:
            raise ModelError(f"{path} is an ONNX file, but not one that trapcount exported.")
        self.last_width = shapes[self._outputs[-1]][-1]
        noted = session.get_modelmeta().custom_metadata_map
        self.facts = {
            key: float(noted[key]) for key in ("parameters", "gflops_640") if key in noted
        }

    def __call__(self, pixels: Pixels, threads: int = 1) -> list[Floats]:
        outputs = self._session(threads).run(self._outputs, {"pixels": pixels[None]})
        return [output[0] for output in outputs]

    def _session(self, threads: int) -> onnxruntime.InferenceSession:
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = self._open(threads)
            return self._sessions[threads]

    def _open(self, threads: int) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Every photo has another shape; a memory plan for each would grow without end.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            graph = self._path.read_bytes()
            return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # The runtime's errors share no narrower base class.
            cause = str(error).strip().splitlines()[0]
            raise ModelError(f"{self._path} is missing or damaged: {cause}") from None
