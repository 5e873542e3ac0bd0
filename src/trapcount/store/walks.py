"""The order in which a site's traps are walked."""

import json
import re
from collections.abc import Sequence

from trapcount.core.errors import Conflict
from trapcount.store.database import Store
from trapcount.store.traps import Trap, all_traps


def walk_of(store: Store, site: int | None) -> list[Trap]:
    """For None, the traps with no site. Those never put in order come last, with 2 before 10."""
    order = json.loads(store.setting(_setting(site)) or "[]")
    places = {id_: place for place, id_ in enumerate(order)}
    own = (trap for trap in all_traps(store, site) if trap.site_id == site)
    return sorted(own, key=lambda trap: (places.get(trap.id, len(places)), _by_number(trap.key)))


def is_set(store: Store, site: int | None) -> bool:
    return store.setting(_setting(site)) is not None


def set_walk(store: Store, site: int | None, ids: Sequence[int]) -> None:
    with store.writing():
        if not set(ids) <= {trap.id for trap in walk_of(store, site)}:
            raise Conflict("One of these traps is no longer at this site. Load the page again.")
        store.set_setting(_setting(site), json.dumps([*dict.fromkeys(ids)]).encode())


def _setting(site: int | None) -> str:
    return f"walk {site or 0}"


def _by_number(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
