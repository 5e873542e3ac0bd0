"""From real cards with no names to whitefly counts, by clicking as their labels say."""

from collections import Counter
from datetime import datetime

import numpy as np
import pytest
from support import DATA, needs_photos

from trapcount.intake.ingest import Ingester
from trapcount.labels.read import read_labels
from trapcount.season.opening import opened
from trapcount.store import derived, traps

expect = pytest.importorskip("playwright.sync_api").expect
MOST_ACTIONS, MOST_ERROR = 40, 0.15


class Scout:
    """Each click, each key, and each name that is typed is one action."""

    def __init__(self, page, whitefly):
        self.page, self.whitefly, self.actions, self.named = page, whitefly, 0, False

    def sections(self):
        """The ids in each, of the page as it is shown."""
        expect(self.page.locator("#grid")).to_have_attribute("aria-busy", "false")
        script = "boxes => boxes.map(box => [...box.children].map(one => +one.dataset.id))"
        return self.page.locator(".insects").evaluate_all(script)

    def name(self, section, whitefly):
        """All of one kind in a section, in the fewest clicks, if the actions left allow it."""
        ids = self.sections()[section]
        own = [id_ for id_ in ids if (id_ in self.whitefly) == whitefly]
        others = [id_ for id_ in ids if id_ not in own]
        clicks = [f'.insect[data-id="{id_}"]' for id_ in min(own, others, key=len)]
        clicks = [f".select >> nth={section}", *clicks] if len(own) > len(others) else clicks
        keys = ["0"] if not whitefly else ["1"] if self.named else ["n", "whitefly", "\n"]
        if not own or self.actions + len(clicks) + len(keys) > MOST_ACTIONS:
            return
        for target in clicks:
            self.page.click(target)
        for key in keys:
            self.page.keyboard.type(key)
        expect(self.page.locator(f'.insect[data-id="{own[0]}"]')).to_have_count(0)
        self.actions, self.named = self.actions + len(clicks) + len(keys), self.named or whitefly


@needs_photos
def test_forty_actions_give_whitefly_counts(quick, desktop):
    labels, truth, whitefly = read_labels(DATA / "wageningen"), {}, set()
    with opened(quick.store) as store:
        ingester = Ingester(store, time=datetime(2025, 6, 2))
        for photo in labels.photos:
            ingester.trap = photo.path.stem
            list(ingester.ingest([photo.path]))
            boxes = photo.labels.boxes[photo.labels.classes == labels.classes.index("WF")]
            truth[ingester.trap] = len(boxes)
            for one in derived.find_insects(store, trap=traps.trap_named(store, ingester.trap).id):
                middle = np.reshape(one.box, (2, 2)).mean(0)
                if ((boxes[:, :2] <= middle) & (middle <= boxes[:, 2:])).all(1).any():
                    whitefly.add(one.id)
    scout = Scout(desktop("/teach"), whitefly)
    everything = f"{sum(photo['count'] for photo in quick.get('/api/photos').json())} insects"
    expect(scout.page.locator("#total")).to_have_text(everything, timeout=240_000)
    for kind in (True, False, True, False):  # the clearest groups of either kind
        shares = [np.mean([(i in whitefly) == kind for i in ids]) for ids in scout.sections()]
        scout.name(int(np.argmax(shares)), kind)
    for kind in (False, True) * 3:  # then what the page offers
        scout.name(0, kind)

    expect(scout.page.locator("#busy")).to_have_attribute("hidden", "")
    counted = Counter()
    for row in quick.get("/api/catches").json():
        counted[row["trap"]] += row["on_card"] * (row["class"] == "whitefly")
    error = sum(abs(counted[trap] - count) for trap, count in truth.items()) / sum(truth.values())
    print(f"{scout.actions} actions, count error {error:.1%}: {counted.total()} whitefly for {sum(truth.values())}")  # fmt: skip
    assert error <= MOST_ERROR
