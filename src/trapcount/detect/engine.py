"""Running a network with ONNX Runtime."""

import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import cv2

from trapcount.core.boxes import Floats, Pixels
from trapcount.core.choices import Device
from trapcount.core.errors import ModelError, TrapcountError

# Read once, when the runtime loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()

PROVIDERS: dict[Device, tuple[str, dict[str, str]]] = {
    "cpu": ("CPUExecutionProvider", {}),
    # The default would time every algorithm anew for each shape of picture.
    "cuda": ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}),
}
# The two builds share their files. Uninstalling either breaks both, and pip brings the CPU build
# back with any extra unless it is still on record. So the GPU build is laid over it.
NO_CUDA = (
    "Counting on a GPU needs an NVIDIA driver and the GPU build of ONNX Runtime: "
    'pip install --force-reinstall "onnxruntime-gpu[cuda,cudnn]"'
)


class Network(Protocol):
    def __call__(self, pixels: Pixels, threads: int = 1) -> list[Floats]:
        """The outputs for one (height, width, 3) picture."""


class OnnxFile:
    """A network with these inputs and outputs. Threads may share it."""

    def __init__(
        self, path: Path, inputs: Sequence[str], outputs: Sequence[str], device: Device = "cpu"
    ) -> None:
        self.path, self._provider = path, PROVIDERS[device]
        self._inputs, self._outputs = list(inputs), list(outputs)
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._lock = threading.Lock()
        try:
            self._graph = path.read_bytes()
        except OSError as error:
            raise ModelError(f"{path} is missing or damaged: {error.strerror}") from None
        if self._provider[0] not in onnxruntime.get_available_providers():
            raise TrapcountError(NO_CUDA)
        if device == "cuda":
            onnxruntime.preload_dlls()

    def run(self, feeds: Mapping[str, Pixels | Floats], threads: int = 1) -> list[Floats]:
        session = self.session(threads)
        try:
            return list(session.run(self._outputs, feeds))
        except Exception as error:
            if self._provider == PROVIDERS["cpu"]:
                raise
            cause = str(error).strip().splitlines()[0]
            raise TrapcountError(f"The GPU failed ({cause}). --device cpu avoids it.") from error

    def session(self, threads: int) -> onnxruntime.InferenceSession:
        """Opened on first use."""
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
            session = onnxruntime.InferenceSession(self._graph, options, [self._provider])
        except Exception as error:  # The runtime's errors share no narrower base class.
            cause = str(error).strip().splitlines()[0]
            raise ModelError(f"{self.path} is missing or damaged: {cause}") from None
        # When a GPU does not start, or fails later, the runtime takes the CPU and carries on.
        if self._provider[0] not in session.get_providers():
            raise TrapcountError(NO_CUDA)
        session.disable_fallback()
        names = [
            [end.name for end in ends] for ends in (session.get_inputs(), session.get_outputs())
        ]
        if names != [self._inputs, self._outputs]:
            raise ModelError(f"{self.path} is an ONNX file, but not one that trapcount exported.")
        return session


class OnnxNetwork:
    """A file that takes ``pixels``: (batch, height, width, 3) RGB bytes, or RGBA ones."""

    def __init__(self, path: Path, outputs: Sequence[str], device: Device = "cpu") -> None:
        self.path, self._file = path, OnnxFile(path, ["pixels"], outputs, device)
        session = self._file.session(1)
        self._takes_alpha = session.get_inputs()[0].shape[-1] == 4
        self.last_width = session.get_outputs()[-1].shape[-1]
        noted = session.get_modelmeta().custom_metadata_map
        self.facts = {
            key: float(noted[key]) for key in ("parameters", "gflops_640") if key in noted
        }

    def __call__(self, pixels: Pixels, threads: int = 1) -> list[Floats]:
        if self._takes_alpha:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
        return [output[0] for output in self.run(pixels[None], threads)]

    def run(self, batch: Pixels, threads: int = 1) -> list[Floats]:
        return self._file.run({"pixels": batch}, threads)
