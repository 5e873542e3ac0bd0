"""Count the insects in photos of sticky cards and light traps.

import trapcount

for result in trapcount.count("photos"):
    print(result.photo, result.count)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from trapcount.core.errors import TrapcountError

if TYPE_CHECKING:
    from trapcount.api import Season
    from trapcount.core.boxes import Detections
    from trapcount.core.folders import find_photos
    from trapcount.counter import Counter, count
    from trapcount.detect.result import Result
    from trapcount.detect.settings import Tiling
    from trapcount.identify.lengths import Scale
    from trapcount.identify.workflow import learn, name_crops
    from trapcount.packing import pack

__all__ = [
    "Counter",
    "Detections",
    "Result",
    "Scale",
    "Season",
    "Tiling",
    "TrapcountError",
    "count",
    "find_photos",
    "learn",
    "name_crops",
    "pack",
]

# Imported on first use, so that the command line can show its help without loading the runtime.
_HOMES = {
    "Counter": "counter",
    "Detections": "core.boxes",
    "Result": "detect.result",
    "Scale": "identify.lengths",
    "Season": "api",
    "Tiling": "detect.settings",
    "count": "counter",
    "find_photos": "core.folders",
    "pack": "packing",
    "learn": "identify.workflow",
    "name_crops": "identify.workflow",
}


def __dir__() -> list[str]:
    return sorted(__all__)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'trapcount' has no attribute {name!r}")
    return getattr(import_module(f"trapcount.{_HOMES[name]}"), name)
