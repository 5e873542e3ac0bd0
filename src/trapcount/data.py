"""What commands take as ``DATA``: labelled photos, or a store's reviewed ones."""

from pathlib import Path

from trapcount.labels.dataset import Dataset
from trapcount.labels.read import read_labels
from trapcount.monitor.corrections import reviewed
from trapcount.monitor.store import DATABASE_FILE, Store


def read_data(path: str | Path, *, skip_bad: bool = False) -> Dataset:
    if Path(path, DATABASE_FILE).is_file():
        with Store(path) as store:
            return reviewed(store)
    return read_labels(path, skip_bad=skip_bad)
