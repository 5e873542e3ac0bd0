"""What a trap's card size says of its photos' scale, for a model that names insects by length."""

from contextlib import suppress

from trapcount.core.errors import Conflict
from trapcount.identify.lengths import Scale
from trapcount.store.database import Store
from trapcount.store.traps import Trap, find_trap


def scale_at(store: Store, trap: Trap | str | None, site: str | None = None) -> Scale | None:
    """None also for a name that is not, or not clearly, a trap's."""
    with suppress(Conflict):
        found = find_trap(store, trap, site) if isinstance(trap, str) else trap
        if found and found.card_width and found.card_height:
            return Scale(card_cm=(found.card_width, found.card_height))
    return None
