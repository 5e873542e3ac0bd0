"""A model folder: its settings and networks."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from trapcount.core.choices import DEFAULT_MODEL, SEEN_FILE, Device
from trapcount.core.errors import ModelError
from trapcount.detect.batching import Batching
from trapcount.detect.engine import Network, OnnxNetwork
from trapcount.detect.judge import Judge
from trapcount.detect.packed import is_packed, unpacked
from trapcount.detect.settings import FORMAT_VERSION, ModelSettings
from trapcount.identify.namer import Namer

BUNDLED = Path(__file__).parents[1] / "models"
SETTINGS_FILE = "model.json"
DETECTOR_FILE = "detector.onnx"
INT8_FILE = "detector.int8.onnx"
FINDER_FILE = "finder.onnx"
JUDGE_FILE = "judge.onnx"
WEIGHTS_FILE = "detector.safetensors"
FINDER_WEIGHTS_FILE = "finder.safetensors"
NAMES_FILE = "names.npz"
DETECTOR_FILES = (
    *(DETECTOR_FILE, INT8_FILE, JUDGE_FILE, FINDER_FILE),
    *(WEIGHTS_FILE, FINDER_WEIGHTS_FILE),
)
OUTPUTS = {"boxes": ["boxes", "scores"], "map": ["cards", "open"]}


@dataclass(frozen=True)
class Model:
    folder: Path
    settings: ModelSettings
    detector: Network
    finder: Network | None
    judge: Judge | None = None
    namer: Namer | None = None

    @classmethod
    def load(cls, name_or_path: str | Path = DEFAULT_MODEL, device: Device = "cpu") -> Model:
        """Load a bundled model by name, a folder or a packed file. Nothing in it is executed."""
        folder = model_folder(name_or_path)
        return cls.with_settings(folder, read_settings(folder), device)

    @classmethod
    def with_settings(cls, folder: Path, settings: ModelSettings, device: Device = "cpu") -> Model:
        file = INT8_FILE if settings.int8 and device == "cpu" else DETECTOR_FILE
        networks, classes = networks_folder(folder, settings), len(settings.detector_classes)
        detector = OnnxNetwork(networks / file, OUTPUTS["boxes"], device)
        if isinstance(detector.last_width, int) and detector.last_width != classes:
            raise ModelError(
                f"{folder} names {classes} classes, but its network has {detector.last_width}."
            )
        network: Network = detector if device == "cpu" else Batching(detector.run)
        judge = Judge(networks / JUDGE_FILE, settings.judging) if settings.judging else None
        namer = _namer(folder / NAMES_FILE, settings) if settings.naming else None
        return cls(folder, settings, network, finder_network(networks, settings), judge, namer)


def networks_folder(folder: Path, settings: ModelSettings) -> Path:
    """Where a model's networks and weights are: its own folder, unless it shares another's."""
    shared = settings.naming and settings.naming.detector_of
    return BUNDLED / shared if shared and not (folder / DETECTOR_FILE).exists() else folder


def _namer(path: Path, settings: ModelSettings) -> Namer:
    try:
        namer = Namer.from_bytes(path.read_bytes())
    except OSError as error:
        raise ModelError(f"{path} is missing or damaged: {error.strerror}") from None
    except ModelError as error:
        raise ModelError(f"{path} is damaged: {error}.") from None
    if namer.classes != settings.classes:
        raise ModelError(f"{path} holds other names than {SETTINGS_FILE}: learn them again.")
    return namer


def finder_network(folder: Path, settings: ModelSettings) -> Network | None:
    if not settings.uses_finder:
        return None
    return OnnxNetwork(folder / FINDER_FILE, OUTPUTS[settings.finder_kind])


def model_files(folder: Path) -> list[Path]:
    """All that makes the model. Copied into one folder, they are a whole one."""
    networks = folder
    with suppress(ModelError):  # A folder that is being trained has no settings yet.
        networks = networks_folder(folder, read_settings(folder))
    files = folder / SETTINGS_FILE, folder / NAMES_FILE, *(networks / n for n in DETECTOR_FILES)
    return [path for path in files if path.exists()]


def bundled_models() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{SETTINGS_FILE}"))


def model_folder(name_or_path: str | Path) -> Path:
    if isinstance(name_or_path, str) and name_or_path.lower() in bundled_models():
        return BUNDLED / name_or_path.lower()
    path = Path(name_or_path)
    if is_packed(path):
        return unpacked(path, SETTINGS_FILE, (NAMES_FILE, SEEN_FILE, *DETECTOR_FILES))
    if path.name in (SETTINGS_FILE, DETECTOR_FILE):
        path = path.parent
    if (path / SETTINGS_FILE).is_file():
        return path
    if path.is_file():
        raise ModelError(
            f"{path} is not a trapcount model, which is a folder with {SETTINGS_FILE} and "
            f"{DETECTOR_FILE}. Pickles (.pt, .pth, .pkl) are never loaded: they can run code."
        )
    raise ModelError(
        f"No model {path}: give a folder that holds {SETTINGS_FILE}, "
        f"or one of: {', '.join(bundled_models())}."
    )


def read_settings(folder: Path) -> ModelSettings:
    path = folder / SETTINGS_FILE
    try:
        stored = json.loads(path.read_bytes())
        version = stored.get("format_version") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ModelError(f"{path} has format version {version}: upgrade trapcount to use it.")
        return ModelSettings.model_validate(
            _from_format_1(stored) if version in (1, None) else stored
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise ModelError(f"{path} cannot be read: {error}") from None


def _from_format_1(stored: Any) -> Any:
    """Format 1 gave a band of insect sizes to aim for, of which the lower end is still needed."""
    if not isinstance(stored, dict) or not isinstance(scaling := stored.get("scaling", {}), dict):
        return stored
    band = scaling.pop("small_insect", [14, 30])
    scaling["tiny"] = band[0] if isinstance(band, list) and band else band
    return stored | {"format_version": 2, "scaling": scaling}
