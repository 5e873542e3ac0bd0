"""Opening a store for work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trapcount.core.errors import StoreFault
from trapcount.season.alerts import recognise_fired
from trapcount.season.following import settle
from trapcount.store.database import Store
from trapcount.store.migration import UPGRADED


@contextmanager
def opened(folder: str | Path, create: bool = False) -> Iterator[Store]:
    """A store whose upgrade is finished, and whose changed traps are settled afterwards."""
    with Store(folder, create) as store:
        if store.setting(UPGRADED):
            settle(store, everything=True)
            recognise_fired(store)
            store.set_setting(UPGRADED, None)
        try:
            yield store
        finally:
            with suppress(StoreFault):  # the change itself is stored; readers work out the rest
                settle(store)
