"""What commands take as ``DATA``: labelled photos, or a store's reviewed ones."""

from pathlib import Path

from trapcount.core.choices import DATABASE_FILE
from trapcount.labels.dataset import Dataset
from trapcount.labels.read import read_labels


def read_data(path: str | Path, *, skip_bad: bool = False) -> Dataset:
    if Path(path, DATABASE_FILE).is_file():
        from trapcount.season.labelled import reviewed
        from trapcount.season.opening import opened

        with opened(path) as store:
            return reviewed(store)
    return read_labels(path, skip_bad=skip_bad)
