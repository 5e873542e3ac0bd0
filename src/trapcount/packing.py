"""Packing a model into one file, with a card that says what it is."""

import json
import zipfile
from pathlib import Path

from trapcount.core.choices import SEEN_FILE
from trapcount.core.errors import ModelError
from trapcount.core.files import replacing
from trapcount.detect.model import Model, model_files
from trapcount.detect.packed import CARD_FILE, SUFFIXES
from trapcount.detect.settings import ModelSettings

CARD_END = "<!-- Text below this line is kept when the model is packed again. -->"


def pack(model: str | Path, out: str | Path, *, weights: bool = False) -> Path:
    """Write the model as one file, which works wherever its folder does. Returns that file.

    With ``weights`` it can also be trained on from.
    """
    loaded, out = Model.load(model), Path(out)
    if out.suffix.lower() not in SUFFIXES:
        out = out.with_name(out.name + SUFFIXES[0])
    if out.exists():
        raise ModelError(f"{out} exists; delete it or choose another name.")
    files = [
        path for path in model_files(loaded.folder) if weights or path.suffix != ".safetensors"
    ]
    files += loaded.folder.glob(SEEN_FILE)
    notes = b"".join(path.read_bytes() for path in loaded.folder.glob(CARD_FILE))
    own_words = notes.decode("utf-8-sig", "replace").rpartition(CARD_END)[2].strip()
    card = f"{_card(out, loaded.settings)}\n\n{CARD_END}\n\n{own_words}".strip() + "\n"
    contents = {CARD_FILE: card.encode(errors="replace"), **{f.name: f.read_bytes() for f in files}}
    with replacing(out) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in contents.items():
            member = zipfile.ZipInfo(name)  # It has no date, so one model always gives one file.
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return out


def _card(file: Path, settings: ModelSettings) -> str:
    error = settings.count_error
    facts = {
        "counts": list(settings.titles),
        "passes over": list(settings.left_out),
        "least score": settings.min_score,
        "count error on its maker's photos": "not measured" if error is None else f"{error:.0%}",
        **{name.replace("_", " "): v for name, v in settings.origin.items() if name != "layout"},
    }
    lines = (
        f"- {name.capitalize()}: {_words(v)}" for name, v in facts.items() if v not in ([], "")
    )
    return "\n".join(
        [
            f"# {file.stem}\n",
            "A model for trapcount, which counts the insects in photos of traps.\n",
            *lines,
            "\nOther traps, cameras and seasons give other errors. Count with it as "
            "`--model FILE`, and check it on your own labelled photos with `trapcount evaluate`.",
        ]
    )


def _words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)
