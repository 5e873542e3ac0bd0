"""The papers' comparison tables: one training run for each row."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from trapcount.core.choices import AblationTable
from trapcount.core.errors import TrapcountError
from trapcount.core.files import digest_of, replacing
from trapcount.data import read_data
from trapcount.detect.model import SETTINGS_FILE
from trapcount.evaluate.run import Evaluation, evaluate
from trapcount.train.closing import is_usable
from trapcount.train.machine import Machine
from trapcount.train.run import has_checkpoint
from trapcount.train.workflow import train

AUGMENTATIONS = ("hsv", "flip", "translate", "scale", "mosaic")
HEADER = (
    "| | Split | mAP50 | mAP50:95 | Count error (95% interval) | Parameters | GFLOPs | MB |\n"
    "|---|---|---|---|---|---|---|---|"
)


class Row(NamedTuple):
    arch: str
    changes: Mapping[str, Any]


def _one_by_one(first: str, parts: Mapping[str, Mapping[str, Any]]) -> dict[str, Row]:
    """AgriPest-YOLO, gaining a part in each row. ``parts`` has what turns each one off."""
    off = list(parts.values())
    return {
        name: Row("agripest-yolo", {k: v for part in off[number:] for k, v in part.items()})
        for number, name in enumerate([first, *(f"and {name}" for name in parts)])
    }


TABLES: dict[AblationTable, dict[str, Row]] = {
    "networks": {
        name: Row(name, {})
        for name in ("yolov5s", "agripest-yolo", "yolo-pest", "sticky-trap", "trapnet")
    },
    "agripest-modules": _one_by_one(
        "YOLOv5s",
        {
            "augmentation": {f"augment.{name}": False for name in AUGMENTATIONS},
            "Soft-NMS": {"merging.rule": "nms"},
            "CLA": {"network.attention": "none"},
            "GSPPF": {"network.pyramid": "sppf"},
        },
    ),
    "agripest-attention": {
        "coordinate attention": Row("agripest-yolo", {"network.attention": "ca"}),
        **{
            f"CLA, {name}": Row("agripest-yolo", {"network.attention_activation": name})
            for name in ("relu6", "mish", "silu", "leaky-relu")
        },
    },
    "agripest-augmentation": _one_by_one(
        "no augmentation", {name: {f"augment.{name}": False} for name in AUGMENTATIONS}
    ),
    "yolo-pest": {
        f"{backbone}, {neck}": Row(
            "yolo-pest", {"network.backbone": backbone, "network.neck": neck}
        )
        for backbone in ("cspdarknet", "mobilenetv3")
        for neck in ("pan", "lite-fusion")
    },
    "tilings": {
        "PS": Row("sticky-trap", {"tiling": "ps"}),
        **{
            f"PSB, {colour}": Row("sticky-trap", {"tiling": "psb", "padding": colour})
            for colour in ("black", "yellow", "white")
        },
        "ODS": Row("sticky-trap", {"tiling": "ods"}),
        "OSS": Row("sticky-trap", {"tiling": "oss"}),
    },
}


def table_lines(
    table: AblationTable,
    data: Path,
    out: Path,
    settings: Mapping[str, Any],
    say: Callable[[str], None],
    **options: Any,
) -> Iterator[str]:
    """The table as Markdown, a row as each run ends. ``options`` are those of `train`.

    Every row is scored on the same photos. Finished rows are kept, and a stopped one goes on.
    """
    photos = read_data(data, skip_bad=options.get("skip_bad", False)).photos
    digest = hashlib.sha256("".join(sorted(digest_of(p.path) for p in photos)).encode()).hexdigest()
    asked = {"table": table, "photos": digest, "settings": settings, **options, "device": None}
    _same_question(asked, out)
    shares = {"valid_share": 0.1, "test_share": 0.1}
    for number, (name, row) in enumerate(TABLES[table].items()):
        say(f"Row {number + 1} of {len(TABLES[table])}: {name}")
        folder, changes = out / re.sub(r"\W+", "-", name.lower()), {**shares, **settings}
        if not (folder / SETTINGS_FILE).exists():
            changes |= row.changes
            begun = has_checkpoint(folder)
            train(data, folder, arch=row.arch, settings=changes, resume=begun, say=say, **options)
        if Machine.detect().leads:
            labels = {key: options[key] for key in ("classes", "skip_bad") if key in options}
            yield f"{HEADER}\n" * (number == 0) + _line(name, evaluate(data, folder, **labels))


def _same_question(asked: Mapping[str, Any], out: Path) -> None:
    """Rows that were trained on other photos or with other options would not be comparable."""
    path, text = out / "ablation.json", json.dumps(asked, indent=2, sort_keys=True, default=str)
    if (
        any(map(has_checkpoint, out.glob("*")))
        and path.exists()
        and path.read_text("utf-8") != text
    ):
        raise TrapcountError(
            f"{out} was begun on other photos or with other options (see {path}); "
            "choose another folder."
        )
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def _line(name: str, evaluation: Evaluation) -> str:
    row, cost = evaluation.scores.overall(), evaluation.model
    name += "" if is_usable(evaluation) else " (has not learned enough)"
    return (
        f"| {name} | {evaluation.split} | {row['map50']:.3f} | {row['map50_95']:.3f} "
        f"| {evaluation.count_error} | {cost['parameters'] / 1e6:.2f} M "
        f"| {cost['gflops_640']:.1f} | {cost['megabytes']:.1f} |"
    )
