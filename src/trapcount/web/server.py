"""Listening, and telling the user where."""

import ipaddress
import socket
import sys
from contextlib import suppress
from pathlib import Path

import segno
import uvicorn

from trapcount.core.choices import Device
from trapcount.core.errors import TrapcountError
from trapcount.web.addresses import network_addresses
from trapcount.web.app import create_app
from trapcount.web.guard import token_of
from trapcount.web.service import Service


def listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    # Connections inherit this. Without it, a short answer waits 40 ms behind its own headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(
    store: Path, host: str, port: int, with_token: bool, model: str | None, device: Device
) -> None:
    try:
        listener = listening(host, port)
    except OSError as error:
        raise TrapcountError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port or --host."
        ) from None
    with listener:
        bound, port = listener.getsockname()[:2]
        place = ipaddress.ip_address(bound)
        names = (network_addresses() or ["127.0.0.1"]) if place.is_unspecified else [host]
        addresses = [f"http://{f'[{name}]' if ':' in name else name}:{port}" for name in names]
        service = Service(store, model, device, addresses[0])
        token = token_of(store) if with_token or not place.is_loopback else None
        _announce(addresses, token)
        # An access log would keep the token.
        config = uvicorn.Config(
            create_app(service, token, host), log_level="warning", access_log=False, ws="none"
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _announce(addresses: list[str], token: str | None) -> None:
    if token is None:
        print(f"Open {addresses[0]}/\nFor phones on your network, serve with --host 0.0.0.0.")
    else:
        links = [f"{address}/?token={token}" for address in addresses]
        segno.make_qr(links[0]).terminal(compact=sys.stdout.encoding.lower() == "utf-8")
        print("Scan this with a phone, or open", "\nor ".join(links))
        print("Whoever has the link can see and change the store.")
    print("Ctrl-C stops the server.", flush=True)
