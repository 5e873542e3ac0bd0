"""The side that a photo's folders and name give."""

from pathlib import Path

import pytest

from trapcount.intake.layout import Folders, places


@pytest.mark.parametrize(
    ("name", "side"),
    [
        ("Waterfront/front/a.jpg", "front"),
        ("Outback 2/a back.jpg", "back"),
        ("back field/Back field 1.jpg", None),
    ],
)
def test_only_a_whole_word_of_a_traps_name_hides_a_side(name, side):
    path = Path(name)
    assert places({path: Folders(("photos",), path.parts[:-1])}, {})[path].side == side
