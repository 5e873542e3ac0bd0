"""YOLO text: ``class cx cy w h`` as shares of the photo, perhaps with key points, or a polygon."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from trapcount.core.boxes import centres, sides
from trapcount.core.choices import Split
from trapcount.core.errors import LabelError
from trapcount.labels.dataset import Dataset, Problem, class_name
from trapcount.labels.layout import copied
from trapcount.labels.records import RawBox, Reading, Record, around, numbers
from trapcount.labels.split import with_splits
from trapcount.labels.tree import Tree, UnreadableFile, read_bytes, read_lines, split_named

NAME_FILES = ("_darknet.labels", "classes.txt", "obj.names", "classes.names", "labels.txt")
SPLIT_KEYS: dict[Split, str] = {"train": "train", "valid": "val", "test": "test"}
VALID_SHARE = 0.2


def read(tree: Tree) -> Reading:
    reading = Reading()
    declared = _declared_names(tree)
    posed = any("kpt_shape" in data for data in descriptions(tree).values())
    for path in tree.with_suffix(".txt"):
        if path.name.lower() in NAME_FILES:
            continue
        has_photo = tree.index.find(path.stem, path)
        if not has_photo and ("labels" not in path.parts[-3:] or split_named(path.stem)):
            continue
        names = next((declared[p] for p in path.parents if p in declared), None)
        names = names or next(iter(declared.values()), None)
        try:
            boxes = read_boxes(path, names, posed)
        except UnreadableFile as error:
            if has_photo:
                reading.fail(path, error.cause)
            continue
        # With neither a photo nor a row of numbers, it is somebody's notes.
        if has_photo or not boxes or any(box.corners for box in boxes):
            reading.classes += (names or {}).values()
            reading.records.append(Record(path, path.stem, boxes, normalised=True))
    if reading.records and not declared:
        message = "no data.yaml or classes.txt names the classes, so their numbers are their names"
        reading.problems.append(Problem("warning", tree.folder, message))
    return reading


def read_boxes(path: Path, names: dict[int, str] | None, posed: bool = False) -> list[RawBox]:
    """The boxes of one file. A sixth number in a row is a score; if ``posed``, more are points."""
    boxes = []
    for line_number, line in enumerate(read_lines(path), 1):
        if not line or line.startswith("#"):
            continue
        fields = line.replace(";", " ").split()
        row = numbers(line.split(",") if len(fields) == 1 else [f.rstrip(",") for f in fields])
        place = f"line {line_number}"
        if not row or not row[0].is_integer():
            boxes.append(RawBox("?", None, place))
            continue
        name = str(int(row[0])) if names is None else names.get(int(row[0]), "")
        if len(row) in (5, 6) or (len(row) > 6 and (posed or _is_posed(row))):
            x, y, width, height = row[1:5]
            corners = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
            boxes.append(RawBox(name, corners, place, row[5] if len(row) == 6 else None))
        else:
            boxes.append(RawBox(name, around(row[1:]), place))
    return boxes


def _is_posed(row: list[float]) -> bool:
    """Whether a box is followed by key points of three numbers, the last a visibility of 0 to 2."""
    flags = set(row[7::3])
    return len(row) % 3 == 2 and flags <= {0, 1, 2} and (2 in flags or len(row) % 2 == 0)


def descriptions(tree: Tree) -> dict[Path, dict[str, Any]]:
    """The data set's YAML files that name classes. All values are text; nothing is run."""
    found = {}
    for path in [tree.only] if tree.only else tree.files:
        if path.suffix.lower() in (".yaml", ".yml"):
            try:
                data = yaml.load(read_bytes(path), yaml.BaseLoader)
            except (yaml.YAMLError, RecursionError) as error:
                raise LabelError(
                    f"{path} is not valid YAML: {' '.join(str(error).split())}"
                ) from None
            if isinstance(data, dict) and "names" in (
                data := {k.lower(): v for k, v in data.items()}
            ):
                found[path] = data
    return found


def _declared_names(tree: Tree) -> dict[Path, dict[int, str]]:
    """The class names that each folder declares."""
    declared = {}
    for path in tree.files:
        if path.name.lower() in NAME_FILES:
            declared[path.parent] = dict(enumerate(filter(None, map(class_name, read_lines(path)))))
    for path, data in descriptions(tree).items():
        names = [data["names"]] if isinstance(data["names"], str) else data["names"]
        try:
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            declared[path.parent] = dict(
                sorted((int(key), class_name(name.strip())) for key, name in pairs)
            )
        except (ValueError, AttributeError):
            raise LabelError(f"{path}: 'names' must list names, or map numbers to names.") from None
    return declared


def write(dataset: Dataset, out: Path) -> None:
    copies = {}
    for photo, copy in copied(dataset, out, "images/{split}"):
        copies[photo.path] = f"./{copy.relative_to(out).as_posix()}\n"
        boxes = photo.labels.boxes.astype(float)
        shares = np.hstack([centres(boxes), sides(boxes)]) / np.tile(photo.size, 2)
        rows = zip(photo.labels.classes, shares, strict=True)
        path = out / "labels" / (photo.split or "") / f"{copy.stem}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{c} {' '.join(f'{v:.7f}' for v in row)}\n" for c, row in rows))
    places = {key: f"images/{split}" for split, key in SPLIT_KEYS.items() if dataset.part(split)}
    if dataset.part(None) or "val" not in places:
        # Ultralytics needs both splits. Only a set too small to split validates on itself.
        places = {"train": "images", "val": "images"} | places
        with suppress(LabelError):
            dataset, _ = with_splits(dataset, {"valid": VALID_SHARE})
            for split, key in SPLIT_KEYS.items():
                if lines := [copies[photo.path] for photo in dataset.part(split)]:
                    places[key] = f"{key}.txt"
                    (out / places[key]).write_text("".join(lines), "utf-8")
    data = {**places, "names": dict(enumerate(dataset.classes))}
    (out / "data.yaml").write_text(yaml.safe_dump(data, allow_unicode=True), "utf-8")
