"""Saving learned names as a model folder."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from trapcount.core.choices import DEFAULT_MODEL
from trapcount.core.errors import ModelError
from trapcount.core.files import replacing
from trapcount.core.folders import walk
from trapcount.detect import model
from trapcount.detect.settings import About, ModelSettings, Naming
from trapcount.identify.namer import Namer


def check_free(out: Path) -> None:
    """Only a new or empty folder is written to, or one that holds names learned earlier."""
    if out.resolve().is_relative_to(model.BUNDLED.resolve()):
        raise ModelError(f"{out} comes with trapcount: choose a folder of your own.")
    if (out / model.NAMES_FILE).is_file() or not out.exists():
        return
    if not out.is_dir() or any(walk(out)):
        raise ModelError(f"{out} is in use, and not by learned names: choose a new folder.")


def save_model(
    namer: Namer,
    out: str | Path,
    base: str | Path = DEFAULT_MODEL,
    *,
    count_error: float | None = None,
    about: Mapping[str, About] | None = None,
    share_detector: bool = False,
) -> Path:
    """Write a folder that finds insects as the model ``base`` does, and names them.

    It holds a copy of that model's networks, so that it counts the same in every release. With
    ``share_detector`` it only refers to them, and ``base`` must be a bundled model.
    """
    out, source = Path(out), model.model_folder(base)
    check_free(out)
    found = model.read_settings(source)
    naming = Naming(
        detector_classes=found.detector_classes,
        detector_of=source.name if share_detector else None,
        about={name: facts for name, facts in (about or {}).items() if name in namer.classes},
    )
    origin = found.origin | {"names_learned_by": f"trapcount {version('trapcount')}"}
    changes = {"format_version": 3, "classes": namer.classes, "naming": naming, "left_out": ()}
    settings = ModelSettings.model_validate(
        dict(found) | changes | {"count_error": count_error, "origin": origin}
    )
    own = {model.SETTINGS_FILE, model.NAMES_FILE}
    networks = [] if share_detector else [f for f in model.model_files(source) if f.name not in own]
    for path in networks:
        with replacing(out / path.name) as draft:
            shutil.copyfile(path, draft)
    for name in set(model.DETECTOR_FILES) - {path.name for path in networks}:
        (out / name).unlink(missing_ok=True)
    with replacing(out / model.SETTINGS_FILE) as text, replacing(out / model.NAMES_FILE) as names:
        names.write_bytes(namer.to_bytes())
        text.write_text(settings.model_dump_json(indent=2) + "\n", "utf-8")
    return out
