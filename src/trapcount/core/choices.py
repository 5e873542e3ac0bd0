"""The names that users choose between. Imports nothing, so that ``--help`` is quick."""

from typing import Literal

TilingKind = Literal["windows", "ps", "psb", "ods", "oss"]
Padding = Literal["black", "yellow", "white"]
MergeRule = Literal["nms", "soft-nms", "largest"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Device = Literal["cpu", "cuda"]
DEFAULT_MODEL = "insect"
LabelFormat = Literal["coco", "cvat", "voc", "yolo"]
Split = Literal["train", "valid", "test"]
DEFAULT_ARCH = "trapnet"
DEFAULT_STORE = "trapcount-store"
Side = Literal["front", "back"]
TimeSource = Literal["exif", "name"]
TrapKind = Literal["sticky", "emptied"]
Role = Literal["pest", "beneficial"]
EventKind = Literal["card-changed", "same-card", "insects-removed", "lure-changed", "sprayed"]
Period = Literal["day", "week"]
