"""What counting one photo gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from trapcount.core.boxes import Detections, Floats
from trapcount.core.photos import PhotoSource

if TYPE_CHECKING:
    import supervision
    from PIL import Image

Status = Literal["ok", "unusable", "failed"]
Band = Literal["few", "some", "many"]


def band(count: int) -> Band:
    """The sticky-trap paper's bands: few under 20, some under 100, else many."""
    return "few" if count < 20 else "some" if count < 100 else "many"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    photo: str
    """The photo's path; empty for bytes or pixels."""
    status: Status
    """``ok``; ``unusable`` (black, blurred, no trap in view); or ``failed`` (unreadable)."""
    classes: tuple[str, ...]
    """The names that ``detections.classes`` index."""
    reason: str = ""
    """Why the photo was not counted."""
    size: tuple[int, int] = (0, 0)
    """Upright width and height."""
    detections: Detections = field(default_factory=Detections.of)
    regions: tuple[Floats, ...] = ()
    """The (n, 2) outline of each card that was searched, or of the whole frame."""
    warning: str = ""
    """Why a better photo would give a better count."""
    lower_bound: bool = False
    """Insects lie in a heap, so there are at least as many as counted."""
    name_scores: Floats | None = None
    """How sure each insect's class is, where the model names insects in a second step."""
    lengths_mm: Floats | None = None
    """Each insect's length, where a scale was given. NaN for those that it does not hold for."""
    source: PhotoSource | None = None
    """The photo itself, where it was given in memory."""

    @property
    def count(self) -> int | None:
        """Insects of all classes. None, never 0, for a photo that was not counted."""
        return len(self.detections) if self.status == "ok" else None

    @property
    def counts(self) -> dict[str, int | None]:
        """The count of each of the model's classes."""
        if self.status != "ok":
            return dict.fromkeys(self.classes)
        totals = np.bincount(self.detections.classes, minlength=len(self.classes))
        return dict(zip(self.classes, totals.tolist(), strict=True))

    def picture(self) -> Image.Image:
        """The photo with its boxes drawn."""
        from trapcount import notebook

        return notebook.picture(self)

    def table(self) -> list[dict[str, object]]:
        """A record per insect, as ``count --insects`` writes and ``pandas.DataFrame`` takes."""
        from trapcount import notebook

        return notebook.table(self)

    def crops(self) -> list[Image.Image]:
        """A picture of each insect, as ``count --crops`` writes."""
        from trapcount import notebook

        return notebook.crops(self)

    def to_supervision(self) -> supervision.Detections:
        from trapcount import notebook

        return notebook.to_supervision(self)

    def __repr__(self) -> str:
        from trapcount import notebook

        return f"<Result {notebook.summary(self)}>"

    def _repr_html_(self) -> str:
        from trapcount import notebook

        return notebook.as_html(self)
