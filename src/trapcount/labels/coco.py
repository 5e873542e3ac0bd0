"""COCO JSON."""

import json
from pathlib import Path
from typing import Any

from trapcount.core.files import replacing
from trapcount.labels.dataset import Dataset, Problem, class_name
from trapcount.labels.layout import name_from
from trapcount.labels.records import (
    RawBox,
    Reading,
    Record,
    around,
    around_turned,
    numbers,
    stated_size,
)
from trapcount.labels.tree import Tree, UnreadableFile, read_bytes, split_named


def read(tree: Tree) -> Reading:
    reading = Reading()
    for path in tree.with_suffix(".json"):
        try:
            data = json.loads(read_bytes(path))
        except UnreadableFile as error:
            reading.fail(path, error.cause)
            continue
        except (ValueError, RecursionError) as error:
            reading.fail(path, f"not valid JSON ({error})")
            continue
        if isinstance(data, dict) and "images" in data and "annotations" in data:
            read_document(data, path, reading)
    return reading


def read_document(data: dict[str, Any], path: Path, reading: Reading) -> None:
    try:
        _read_document(data, path, reading)
    except KeyError as error:
        reading.fail(path, f"not a COCO data set: an entry lacks {error}")
    except (TypeError, AttributeError) as error:
        reading.fail(path, f"not a COCO data set ({error})")


def _id(value: object) -> str:
    return str(value).strip().removesuffix(".0")


def _read_document(data: dict[str, Any], path: Path, reading: Reading) -> None:
    categories = data["categories"]
    names = {_id(category["id"]): class_name(category["name"]) for category in categories}
    used = {_id(annotation["category_id"]) for annotation in data["annotations"]}
    parents = {c.get("supercategory") for c in categories if c.get("supercategory") != c["name"]}
    # Roboflow lists the project's name as a category that only the others belong to.
    reading.classes += [name for key, name in names.items() if key in used or name not in parents]
    records = {
        _id(image["id"]): Record(
            path,
            str(image["file_name"]),
            stated_size=stated_size(image.get("width"), image.get("height")),
            split=split_named(path.stem, str(image.get("split", ""))),
        )
        for image in data["images"]
    }
    if len(records) < len(data["images"]):
        reading.fail(path, "two images have the same id, so their boxes cannot be told apart")
        return
    for position, annotation in enumerate(data["annotations"], 1):
        place = f"annotation {annotation.get('id', position)}"
        record = records.get(_id(annotation["image_id"]))
        if record is None:
            message = f"{place} is on image {annotation['image_id']}, which is not listed"
            reading.problems.append(Problem("error", path, message))
            continue
        stated = annotation.get("score")
        score = numbers([stated])
        record.boxes.append(
            RawBox(
                names.get(_id(annotation["category_id"]), ""),
                _corners(annotation) if score or stated is None else None,
                f"{place} of {record.photo_name}",
                score[0] if score else None,
                _id(annotation.get("iscrowd")) in ("1", "True"),
            )
        )
    reading.records += records.values()


def _corners(annotation: dict[str, Any]) -> list[float] | None:
    box = numbers(annotation.get("bbox") or ())
    if box and len(box) == 4:
        # CVAT exports a turned box as it was before turning, with the angle as an attribute.
        attributes = annotation.get("attributes")
        angle = numbers([attributes.get("rotation") or 0 if isinstance(attributes, dict) else 0])
        return angle and around_turned([*box[:2], box[0] + box[2], box[1] + box[3]], angle[0])
    outlines = annotation.get("segmentation")
    if isinstance(outlines, list):
        return around(numbers([value for outline in outlines for value in outline]))
    return None


def annotation(number: int, image: int, class_: int, corners: list[float]) -> dict[str, object]:
    """One entry of ``annotations``. ``class_`` counts from 0, COCO's ids from 1."""
    left, top, right, bottom = corners
    box = [round(value, 2) for value in (left, top, right - left, bottom - top)]
    ids = {"id": number, "image_id": image, "category_id": class_ + 1}
    return {**ids, "bbox": box, "area": round(box[2] * box[3], 2), "iscrowd": 0}


def write(dataset: Dataset, out: Path) -> None:
    images = []
    annotations: list[dict[str, object]] = []
    for image, photo in enumerate(dataset.photos, 1):
        width, height = photo.size
        entry = {"id": image, "file_name": name_from(out, photo), "width": width, "height": height}
        images.append(entry | ({"split": photo.split} if photo.split else {}))
        labels = photo.labels
        for class_, box in zip(labels.classes.tolist(), labels.boxes.tolist(), strict=True):
            annotations.append(annotation(len(annotations) + 1, image, class_, box))
        for box in photo.ignored.tolist():
            annotations.append(annotation(len(annotations) + 1, image, 0, box) | {"iscrowd": 1})
    categories = [{"id": number, "name": name} for number, name in enumerate(dataset.classes, 1)]
    data = {"info": {}, "categories": categories, "images": images, "annotations": annotations}
    with replacing(out) as draft:
        draft.write_text(json.dumps(data), "utf-8")
