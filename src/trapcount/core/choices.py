"""The names that users choose between. Imports nothing, so that ``--help`` is quick."""

from typing import Literal

TilingKind = Literal["windows", "ps", "psb", "ods", "oss"]
Padding = Literal["black", "yellow", "white"]
MergeRule = Literal["nms", "soft-nms", "largest"]
SheetKind = Literal["traps", "counts", "measurements"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Device = Literal["cpu", "cuda"]
DEFAULT_MODEL = "insect"
LabelFormat = Literal["coco", "cvat", "voc", "yolo"]
Split = Literal["train", "valid", "test"]
AblationTable = Literal[
    "networks", "agripest-modules", "agripest-attention", "agripest-augmentation", "yolo-pest",
    "tilings",
]  # fmt: skip
DEFAULT_ARCH = "trapnet"
DEFAULT_STORE, DATABASE_FILE = "trapcount-store", "trapcount.db"
SEEN_FILE = "seen.json"
Side = Literal["front", "back"]
TimeSource = Literal["exif", "name"]
TrapKind = Literal["sticky", "emptied"]
Role = Literal["pest", "beneficial", "neither"]
CardEvent = Literal["card-changed", "same-card", "insects-removed"]
TreatmentKind = Literal["sprayed", "released", "lure-changed"]
EventKind = Literal[CardEvent, TreatmentKind]
Answer = Literal["new-card", "same-card", "other-side", "close-up"]
Question = Literal["start", "gap", "undated", "model", "sparse", "part", "side", "many", "stray"]
Period = Literal["day", "week"]
