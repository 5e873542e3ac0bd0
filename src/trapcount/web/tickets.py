"""How a page names a trap in what may wait on a phone for days.

A name alone may by then be another trap's, and the address may serve another store.
"""

import hashlib
import os
from functools import cache
from pathlib import Path

from trapcount.core.errors import Conflict, Missing
from trapcount.store.database import Store
from trapcount.store.traps import Trap, find_trap, trap_with


def ticket_of(store: Store, trap: Trap) -> str:
    return f"{_mark(store.folder)}:{trap.id}:{trap.full_name}"


def trap_of(store: Store, ticket: str) -> Trap:
    mark, id_, name = [*ticket.split(":", 2), "", ""][:3]
    if mark != _mark(store.folder) or not id_.isdecimal():
        raise Conflict("This was entered for another store, or before the store was moved.")
    try:
        return trap_with(store, int(id_[:18]))
    except Missing:
        if merged := find_trap(store, name):
            return merged
        raise Missing(f"The trap {name!r} has been deleted.") from None


@cache
def _mark(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:8]
