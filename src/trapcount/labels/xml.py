"""XML label files, for the VOC and CVAT formats."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from trapcount.core.files import replacing
from trapcount.labels.records import Reading
from trapcount.labels.tree import Tree, UnreadableFile, read_bytes


def documents(tree: Tree, root_tag: str, reading: Reading) -> Iterator[tuple[Path, Element]]:
    """The XML files whose root is ``root_tag``; broken files become errors of ``reading``.

    An empty file that is named like a photo is a VOC file with no boxes.
    """
    for path in tree.with_suffix(".xml"):
        try:
            empty = b"<annotation/>" if tree.index.find(path.stem, path) else b""
            root = ElementTree.fromstring(read_bytes(path).strip() or empty)
        except UnreadableFile as error:
            reading.fail(path, error.cause)
            continue
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            reading.fail(path, f"not valid XML ({error})")
            continue
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2].lower()
        if root.tag == root_tag:
            yield path, root


def add(parent: Element, tag: str, **children: object) -> Element:
    element = ElementTree.SubElement(parent, tag)
    for name, value in children.items():
        ElementTree.SubElement(element, name).text = str(value)
    return element


def save(root: Element, path: Path) -> None:
    ElementTree.indent(root)
    with replacing(path) as draft:
        ElementTree.ElementTree(root).write(draft, "utf-8", xml_declaration=True)
