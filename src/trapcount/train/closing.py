"""What a finished run tells its user about the model."""

import shlex
from pathlib import Path

from trapcount.detect.quality import USELESS_ERROR
from trapcount.evaluate.run import Evaluation

LEAST_F1 = 0.5
"""Below this, the counts say more about the model than about the trap."""
FEWEST_BOXES = 20
SPLITS = {"valid": "validation", "test": "test"}


def figures(evaluation: Evaluation, of: int) -> str:
    """``of`` is the number of photos in the split, of which time may have allowed only some."""
    scores, scored = evaluation.scores, len(evaluation.photos)
    row, photos = scores.overall(), f"{scored} of {of}" if scored < of else str(of)
    lines = [
        f"On {photos} {SPLITS[evaluation.split]} photo{'s' * (of != 1)}: mAP50 {row['map50']:.3f}, "
        f"F1 {row['f1']:.2f} at the least score {scores.min_score}.",
        f"  Count error to expect, with its 95% interval: {evaluation.count_error}.",
    ]
    labelled = scores.tallies[0].sum(0)
    for number, name in enumerate(scores.classes if len(scores.classes) > 1 else ()):
        enough = labelled[number] >= FEWEST_BOXES
        error = evaluation.count_error_of(number) if enough else "too few to tell"
        lines.append(f"    {name}, {labelled[number]} labelled: {error}")
    if evaluation.not_counted:
        reasons = "; ".join(dict.fromkeys(evaluation.not_counted.values()))
        lines.append(f"  Not counted: {len(evaluation.not_counted)} of them ({reasons}).")
    return "\n".join(lines)


def is_usable(evaluation: Evaluation) -> bool:
    f1 = evaluation.scores.overall()["f1"]
    return f1 >= LEAST_F1 and evaluation.count_error.value <= USELESS_ERROR


def verdict(evaluation: Evaluation, out: Path) -> str:
    error, folder = evaluation.count_error, shlex.quote(str(out))
    if not is_usable(evaluation):
        return (
            "Do not count with this model: it has not learned enough. Train for longer, label more "
            "photos, or look for wrong labels in the report."
        )
    doubt = ""
    if error.high > USELESS_ERROR or evaluation.scores.row()["boxes"] < FEWEST_BOXES:
        doubt = "These photos are too few to show how well it counts: check it on more cards.\n"
    return f"{doubt}Count with it: trapcount count PHOTOS --model {folder}"
