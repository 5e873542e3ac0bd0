"""Pascal VOC XML, as LabelImg writes it and as Pest24 is laid out."""

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from trapcount.labels import xml
from trapcount.labels.dataset import Dataset, class_name
from trapcount.labels.layout import copied, named_boxes
from trapcount.labels.records import RawBox, Reading, Record, numbers, stated_size
from trapcount.labels.tree import Tree

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(tree: Tree) -> Reading:
    reading = Reading()
    for path, root in xml.documents(tree, "annotation", reading):
        boxes = [
            RawBox(
                class_name(item.findtext("name")),
                numbers([item.findtext(f"bndbox/{corner}") for corner in CORNERS]),
                f"object {position}",
            )
            for position, item in enumerate(root.findall("object"), 1)
        ]
        size = stated_size(root.findtext("size/width"), root.findtext("size/height"))
        # <filename> is often a placeholder or out of date; the file's own name is not.
        reading.records.append(Record(path, path.stem, boxes, size))
    return reading


def write(dataset: Dataset, out: Path) -> None:
    lists = defaultdict(list)
    for photo, copy in copied(dataset, out, "JPEGImages"):
        root = Element("annotation")
        SubElement(root, "filename").text = copy.name
        xml.add(root, "size", width=photo.size[0], height=photo.size[1], depth=3)
        for name, box in named_boxes(dataset, photo):
            item = xml.add(root, "object", name=name, difficult=0)
            xml.add(item, "bndbox", **{k: f"{v:.8g}" for k, v in zip(CORNERS, box, strict=True)})
        xml.save(root, out / "Annotations" / f"{copy.stem}.xml")
        if photo.split:
            lists["val" if photo.split == "valid" else photo.split].append(f"{copy.stem}\n")
    for split, stems in lists.items():
        (out / "ImageSets" / "Main").mkdir(parents=True, exist_ok=True)
        (out / "ImageSets" / "Main" / f"{split}.txt").write_text("".join(stems), "utf-8")
