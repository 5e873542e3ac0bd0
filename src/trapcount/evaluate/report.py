"""An evaluation as one HTML page."""

from pathlib import Path

import numpy as np

from trapcount.charts import unit_chart
from trapcount.core.errors import PhotoError
from trapcount.core.photos import Photo
from trapcount.detect.draw import draw_boxes
from trapcount.evaluate.curves import Curve
from trapcount.evaluate.figures import Scores
from trapcount.evaluate.run import Evaluation
from trapcount.pages import embedded, write_page

WORST_PHOTOS = 6
PICTURE_SIDE = 1400
FOUND, MISSED, FALSE = (0, 150, 40), (0, 70, 255), (255, 0, 60)


def curve_charts(scores: Scores) -> dict[str, str]:
    """The curves as SVG, by name."""
    curve = Curve.of(scores.matches)
    by_score = {"Precision": curve.precision, "Recall": curve.recall, "F1": curve.f1}
    lines = {name: (curve.scores, values) for name, values in by_score.items()}
    return {
        "precision-recall": unit_chart({"Precision": (curve.recall, curve.precision)}, "Recall"),
        "by-score": unit_chart(lines, "Least score", scores.min_score),
    }


def write_report(evaluation: Evaluation, folder: Path) -> Path:
    """Write ``report.html``, which needs no other file. Returns its path."""
    labelled, counted, right = evaluation.scores.tallies.sum(2)
    rows = [
        {"name": photo.path.name, "labelled": labelled[i], "counted": counted[i], "found": right[i]}
        | {"missed": labelled[i] - right[i], "false": counted[i] - right[i]}
        for i, photo in enumerate(evaluation.photos)
    ]
    errors = labelled + counted - 2 * right
    worst = [i for i in np.argsort(-errors, kind="stable")[:WORST_PHOTOS] if errors[i]]
    return write_page(
        "evaluate/report.html",
        folder / "report.html",
        figures=evaluation.figures(),
        count_error=evaluation.count_error,
        charts=curve_charts(evaluation.scores).values(),
        photos=rows,
        worst=[rows[index] | {"picture": _picture(evaluation, index)} for index in worst],
    )


def _picture(evaluation: Evaluation, index: int) -> str:
    """The photo with its found, missed and false boxes; empty if it is damaged."""
    photo, match = evaluation.photos[index], evaluation.scores.matches[index]
    scale = PICTURE_SIDE / max(photo.size)
    try:
        pixels = Photo(photo.path).view(scale)
    except PhotoError:
        return ""
    counted = evaluation.scores.counted(match)
    missed = match.labels.boxes[match.missed(counted)]
    colours = [FOUND if partner >= 0 else FALSE for partner in match.partners[0][counted]]
    draw_boxes(
        pixels,
        np.concatenate([match.found.boxes[counted], missed]) * scale,
        colours + [MISSED] * len(missed),
    )
    return embedded(pixels)
