"""CVAT for images 1.1."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from trapcount.labels import xml
from trapcount.labels.dataset import Dataset, Problem, class_name
from trapcount.labels.layout import copied, name_from, named_boxes
from trapcount.labels.records import (
    RawBox,
    Reading,
    Record,
    around,
    around_turned,
    numbers,
    stated_size,
)
from trapcount.labels.tree import Tree, split_named

CORNERS = ("xtl", "ytl", "xbr", "ybr")
SHAPES = ("box", "ellipse", "polygon", "mask")


def read(tree: Tree) -> Reading:
    reading = Reading()
    for path, root in xml.documents(tree, "annotations", reading):
        if root.find("track") is not None:
            reading.fail(path, "this is CVAT's format for video: export as 'CVAT for images 1.1'")
        reading.classes += [class_name(name.text) for name in root.findall(".//label/name")]
        for image in root.findall("image"):
            name, size = image.get("name", ""), stated_size(image.get("width"), image.get("height"))
            record = Record(path, name, [], size, split=split_named(image.get("subset", "")))
            for position, shape in enumerate(image, 1):
                place = f"shape {position} of {name}"
                if shape.tag in SHAPES:
                    record.boxes.append(
                        RawBox(class_name(shape.get("label")), _corners(shape), place)
                    )
                elif shape.tag != "tag":
                    message = f"{place} is left out: a <{shape.tag}> has no area"
                    reading.problems.append(Problem("warning", path, message))
            reading.records.append(record)
    return reading


def _corners(shape: Element) -> list[float] | None:
    def values(*names: str) -> list[float] | None:
        return numbers([*map(shape.get, names), shape.get("rotation", 0)])

    if shape.tag == "polygon":
        return around(numbers(shape.get("points", "").replace(";", ",").split(",")))
    if shape.tag == "mask":
        box = values("left", "top", "width", "height")
        return box and [box[0], box[1], box[0] + box[2], box[1] + box[3]]
    found = values(*CORNERS) if shape.tag == "box" else values("cx", "cy", "rx", "ry")
    if not found:
        return None
    if shape.tag == "box":
        return around_turned(found[:4], found[4])
    x, y, across, down, degrees = found
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    across, down = math.hypot(across * cos, down * sin), math.hypot(across * sin, down * cos)
    return [x - across, y - down, x + across, y + down]


def write(dataset: Dataset, out: Path) -> None:
    """One XML file if ``out`` is named so; else a folder that holds the photos too."""
    if out.suffix.lower() == ".xml":
        photos = [(photo, name_from(out, photo)) for photo in dataset.photos]
    else:
        photos = [(photo, copy.name) for photo, copy in copied(dataset, out, "images")]
        out = out / "annotations.xml"
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    labels = xml.add(xml.add(xml.add(root, "meta"), "task", size=len(photos)), "labels")
    for name in dataset.classes:
        xml.add(labels, "label", name=name, type="rectangle")
    for number, (photo, name) in enumerate(photos):
        width, height = map(str, photo.size)
        image = SubElement(root, "image", id=str(number), name=name, width=width, height=height)
        if photo.split:
            image.set("subset", photo.split)
        for label, box in named_boxes(dataset, photo):
            corners = dict(zip(CORNERS, map(str, box), strict=True))
            SubElement(image, "box", corners, label=label, occluded="0", z_order="0")
    xml.save(root, out)
