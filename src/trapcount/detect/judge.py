"""A second opinion on each candidate, from a large pretrained backbone and a small head.

The detector sees a whole trap cheaply, but knows little of the world. The judge knows what insects
look like, but is costly, so it sees only the candidates. Each is shown at one size, so its verdict
does not depend on how close the photo was taken.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from trapcount.core.boxes import Detections, Floats, as_boxes, centres, sides
from trapcount.detect.backbone import PATCH, Backbone, batches
from trapcount.detect.engine import OnnxFile
from trapcount.detect.settings import Judging
from trapcount.detect.views import View, square_crop

CONTEXT = 1.4
"""A crop's side, in lengths of its candidate. The head is trained with this."""


class Judge:
    def __init__(self, head: Path, settings: Judging) -> None:
        self.settings, self._backbone = settings, Backbone.named(settings.backbone)
        self._head = OnnxFile(head, ["features", "sides"], ["boxes", "logits"])
        self._head.session(1)  # so that a damaged file is refused on loading

    def verdicts(
        self, boxes: Floats, views: Sequence[View], patches: int, threads: int
    ) -> tuple[Floats, Floats]:
        """For each box, where the judge would put it, and the logit that it is one whole insect."""
        middles, spans = centres(boxes), CONTEXT * sides(boxes).max(1, keepdims=True)
        shapes = sides(boxes) / spans
        placed, logits = np.zeros_like(boxes), np.zeros(len(boxes), np.float32)
        for rows in batches(len(boxes), patches):
            crops = [square_crop(views, middles[i], spans[i, 0], patches * PATCH) for i in rows]
            features = self._backbone(np.stack(crops), threads)
            feeds = {"features": features, "sides": shapes[rows]}
            placed[rows], logits[rows] = self._head.run(feeds)
        return placed * spans + np.tile(middles, 2), logits

    def __call__(
        self, found: Detections, views: Sequence[View], enlarged: bool, threads: int
    ) -> Detections:
        """The candidates with both opinions weighed in their scores and boxes.

        In an ``enlarged`` view, a lesser one may be a speck, so its score is never raised.
        """
        settings = self.settings
        boxes, logits = found.boxes.copy(), _logits(found.scores)
        lengths = sides(boxes).max(1) * views[0].scale
        groups = np.digitize(lengths, (settings.shortest, settings.large)) - 1
        for group, patches in enumerate(settings.patches):
            least, sure = settings.least_scores[group], settings.sure_scores[group]
            rows = np.flatnonzero(
                (groups == group) & (found.scores >= least) & (found.scores <= sure)
            )
            placed, verdicts = self.verdicts(boxes[rows], views, patches, threads)
            boxes[rows] += settings.box_weight * (placed - boxes[rows])
            logits[rows] += settings.weights[group] * (verdicts - logits[rows])
        boxes = np.clip(boxes, np.tile(views[0].rect[:2], 2), np.tile(views[0].rect[2:], 2))
        ceilings = np.where(enlarged & (groups == 0), 0, settings.ceiling)
        scores = np.minimum(1 / (1 + np.exp(-logits)), np.maximum(found.scores, ceilings))
        return replace(found, boxes=as_boxes(boxes), scores=scores.astype(np.float32))


def _logits(scores: Floats) -> Floats:
    scores = np.clip(scores, 1e-6, 1 - 1e-6)
    return np.log(scores / (1 - scores))
