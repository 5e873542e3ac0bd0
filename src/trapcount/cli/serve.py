"""``trapcount serve``."""

from typing import Annotated

import typer

from trapcount.cli import options


def serve(
    store: options.StoreOption = options.STORE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets phones on your network in, with a token.")
    ] = "127.0.0.1",
    token: Annotated[
        bool, typer.Option("--token", help="Ask for the token on loopback too, behind a proxy.")
    ] = False,
    model: options.StoreModelOption = None,
    device: options.DeviceOption = "cpu",
) -> None:
    """Run the web app and the HTTP API. Needs the web extra.

    Example: trapcount serve --host 0.0.0.0
    """
    from trapcount.core.errors import needing

    with needing("web"):
        from trapcount.web.server import run

    run(store, host, port, token, model, device)
