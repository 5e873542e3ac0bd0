"""Labelled photos in memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from trapcount.boxes import Detections, Floats, as_boxes


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    path: Path
    size: tuple[int, int]
    """Upright width and height."""
    labels: Detections
    ignored: Floats = field(default_factory=as_boxes)
    """Boxes around places that are neither a labelled insect nor known background."""
