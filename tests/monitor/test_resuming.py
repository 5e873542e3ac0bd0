"""Catches that are kept up to date step by step equal those worked out in one go."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from trapcount import Detections, Result
from trapcount.monitor import catches
from trapcount.monitor.corrections import correct_photo
from trapcount.monitor.photos import remove_photo
from trapcount.monitor.recorder import Entry, Recorder
from trapcount.monitor.store import Store
from trapcount.monitor.traps import log_event, set_trap

START = datetime(2026, 1, 1)


def card(seed, count):
    rng = np.random.default_rng(seed)
    middles, reach = rng.uniform(50, 950, (40, 2)), rng.uniform(6, 16, (40, 1))
    return Detections.of(np.hstack([middles - reach, middles + reach]))[:count]


def add(store, recorder, day, found):
    entry = Entry.of(Path(f"{day}.jpg"), "t", START + timedelta(day), None, str(day))
    recorder.save(store, entry, Result("", "ok", ("insect",), "", (1000, 1000), found))
    return entry.id


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_done_in_whatever_order(tmp_path, seed):
    rng, ids = np.random.default_rng(seed), []
    with Store(tmp_path) as store:
        recorder = Recorder(store)
        for day in np.argsort(np.arange(24) + rng.normal(0, 1.5, 24)).tolist():
            side = day % 2 if seed % 2 else 0
            ids.append(add(store, recorder, day, card([day // 4, side], 12 + 4 * (day % 4))))
            chance = rng.random()
            if chance < 0.1:
                kind = rng.choice(["card-changed", "same-card", "insects-removed"])
                log_event(store, "t", str(kind), START + timedelta(int(rng.integers(day + 1))))
            elif chance < 0.2:
                correct_photo(store, rng.choice(ids), card([day // 4, 0], 14), ["insect"])
            elif chance < 0.25:
                remove_photo(store, ids.pop(rng.integers(len(ids))))
            if rng.random() < 0.5:
                catches._memory.cache_clear()
            stepwise = catches.all_catches(store)
            if len(ids) % 3 == 0:
                catches._memory.cache_clear()
                store.run("DELETE FROM cards")
                set_trap(store, "t")
                assert catches.all_catches(store) == stepwise


def test_closed_cards_are_not_matched_again(tmp_path, monkeypatch):
    with Store(tmp_path) as store:
        recorder, read = Recorder(store), []
        for day in range(41):
            catches.all_catches(store)
            add(store, recorder, day, card(day // 4, 12 + 4 * (day % 4)))
        catches._memory.cache_clear()
        shot_of = catches.shot_of
        monkeypatch.setattr(catches, "shot_of", lambda *given: read.append(1) or shot_of(*given))
        [rows] = catches.all_catches(store).values()
    assert [row.new for row in rows] == [12, 4, 4, 4] * 10 + [12]
    assert len(read) == 9
