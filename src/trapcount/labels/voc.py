"""Pascal VOC XML, as LabelImg writes it and as Pest24 is laid out."""

import math
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from trapcount.labels import xml
from trapcount.labels.dataset import Dataset, class_name
from trapcount.labels.layout import copied, named_boxes
from trapcount.labels.records import RawBox, Reading, Record, around_turned, numbers, stated_size
from trapcount.labels.tree import Tree

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(tree: Tree) -> Reading:
    reading = Reading()
    for path, root in xml.documents(tree, "annotation", reading):
        boxes = [
            RawBox(class_name(item.findtext("name")), _corners(item), f"object {position}")
            for position, item in enumerate(root.findall("object"), 1)
        ]
        size = stated_size(root.findtext("size/width"), root.findtext("size/height"))
        # <filename> is often a placeholder or out of date; the file's own name is not.
        reading.records.append(Record(path, path.stem, boxes, size))
    return reading


def _corners(item: Element) -> list[float] | None:
    """CVAT gives a turned box's angle as an attribute, and roLabelImg in a shape of its own."""
    if item.find("robndbox") is not None:
        found = numbers(
            [item.findtext(f"robndbox/{key}") for key in ("cx", "cy", "w", "h", "angle")]
        )
        if not found:
            return None
        x, y, width, height, radians = found
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        return around_turned(box, math.degrees(radians))
    angle = item.findtext("attributes/attribute[name='rotation']/value") or 0
    found = numbers([*(item.findtext(f"bndbox/{corner}") for corner in CORNERS), angle])
    return found and around_turned(found[:4], found[4])


def _whole(box: list[float]) -> list[int]:
    """Many readers take only whole numbers. The box keeps at least a pixel each way."""
    left, top, right, bottom = map(round, box)
    return [
        min(left, max(right - 1, 0)),
        min(top, max(bottom - 1, 0)),
        max(right, 1),
        max(bottom, 1),
    ]


def write(dataset: Dataset, out: Path) -> None:
    lists = defaultdict(list)
    for photo, copy in copied(dataset, out, "JPEGImages"):
        root = Element("annotation")
        SubElement(root, "filename").text = copy.name
        xml.add(root, "size", width=photo.size[0], height=photo.size[1], depth=3)
        for name, box in named_boxes(dataset, photo):
            item = xml.add(root, "object", name=name, pose="Unspecified", truncated=0, difficult=0)
            xml.add(item, "bndbox", **dict(zip(CORNERS, _whole(box), strict=True)))
        xml.save(root, out / "Annotations" / f"{copy.stem}.xml")
        if photo.split:
            lists["val" if photo.split == "valid" else photo.split].append(f"{copy.stem}\n")
    for split, stems in lists.items():
        (out / "ImageSets" / "Main").mkdir(parents=True, exist_ok=True)
        (out / "ImageSets" / "Main" / f"{split}.txt").write_text("".join(stems), "utf-8")
