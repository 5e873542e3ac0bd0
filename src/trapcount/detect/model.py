"""A model folder: its settings and networks."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from trapcount.choices import DEFAULT_MODEL
from trapcount.detect.engine import Network
from trapcount.detect.settings import FORMAT_VERSION, ModelSettings
from trapcount.errors import ModelError

BUNDLED = Path(__file__).parents[1] / "models"
SETTINGS_FILE = "model.json"
DETECTOR_FILE = "detector.onnx"
FINDER_FILE = "finder.onnx"
WEIGHTS_FILE = "detector.safetensors"


@dataclass(frozen=True)
class Model:
    folder: Path
    settings: ModelSettings
    detector: Network
    finder: Network | None

    @classmethod
    def load(cls, name_or_path: str | Path = DEFAULT_MODEL) -> Model:
        """Load a bundled model by name, or a model folder. Nothing in it is ever executed."""
        folder = model_folder(name_or_path)
        settings = read_settings(folder)
        finder = Network(folder / FINDER_FILE, ["cards", "open"]) if settings.uses_finder else None
        return cls(folder, settings, Network(folder / DETECTOR_FILE, ["boxes", "scores"]), finder)


def bundled_models() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{SETTINGS_FILE}"))


def model_folder(name_or_path: str | Path) -> Path:
    if isinstance(name_or_path, str) and name_or_path.lower() in bundled_models():
        return BUNDLED / name_or_path.lower()
    path = Path(name_or_path)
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
        return ModelSettings.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (OSError, ValueError) as error:
        raise ModelError(f"{path} cannot be read: {error}") from None
