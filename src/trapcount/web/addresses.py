"""The address at which a phone reaches this server."""

import ipaddress
import socket
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil
from starlette.requests import Request

VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "vethernet", "bridge")


class Reach(NamedTuple):
    address: str
    """Empty if this computer is on no network."""
    open: bool
    """Whether the server listens there now."""


def network_addresses() -> list[str]:
    """This computer's addresses, those that a phone is likeliest to reach first."""
    found = [
        (name.lower().startswith(VIRTUAL), not entry.address.startswith("192.168."), entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    ]
    return [address for *_, address in sorted(found)]


def reach(request: Request, listening: str) -> Reach:
    """The one that this request used, or else the one listened on; but never a loopback address."""
    for address in (str(request.base_url).rstrip("/"), listening):
        if not _is_loopback(urlsplit(address).hostname or ""):
            return Reach(address, True)
    port = urlsplit(listening).port
    return Reach(next((f"http://{name}:{port}" for name in network_addresses()), ""), False)


def _is_loopback(name: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(name).is_loopback
    return name == "localhost" or name.endswith(".localhost")
