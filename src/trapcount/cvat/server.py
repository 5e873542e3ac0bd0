"""Signing in to a CVAT server, and putting its errors into one line."""

import getpass
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from cvat_sdk.core.client import AccessTokenCredentials, PasswordCredentials
from cvat_sdk.exceptions import ApiException, CvatSdkException, OpenApiException
from urllib3.exceptions import HTTPError

from trapcount.core.errors import TrapcountError
from trapcount.cvat.client import Client

SERVER_ERRORS = OpenApiException, CvatSdkException, HTTPError
HINTS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "Check CVAT_ACCESS_TOKEN, or the user and password.",
    HTTPStatus.FORBIDDEN: "Check this account's rights, and --org.",
    HTTPStatus.NOT_FOUND: "Check the address and the number.",
}


@contextmanager
def connected(host: str, organization: str | None = None) -> Iterator[Client]:
    """A signed-in client. What goes wrong with the server in the block is a `TrapcountError`."""
    _check_address(host)
    try:
        with Client(host) as client:
            # No password goes to an address that does not answer as CVAT does.
            client.api_client.server_api.retrieve_about()
            client.login(_credentials(host))
            client.organization_slug = organization
            try:
                yield client
            finally:
                with suppress(*SERVER_ERRORS):
                    client.logout()
    except SERVER_ERRORS as error:
        raise TrapcountError(f"{host} {explained(error)}") from None
    except TypeError as error:
        if "_from_openapi_data" not in str(error):  # how the SDK says that a reply lacks a field
            raise
        raise TrapcountError(f"{host} {explained(error)}") from None


def explained(error: Exception) -> str:
    """What the server did. The SDK's own text has many lines, and holds session cookies."""
    if isinstance(error, ApiException) and error.status:
        body = error.body.decode(errors="replace") if isinstance(error.body, bytes) else error.body
        detail = f": {_one_line(body)}" if body and body[0] in '{["' else ""
        return f"answered {error.status}{detail}. {HINTS.get(error.status, '')}".strip()
    if isinstance(error, ApiException | HTTPError):
        return f"cannot be reached: {_one_line(getattr(error, 'reason', error))}"
    if isinstance(error, CvatSdkException):
        return f"failed: {_one_line(error)}"
    return "did not answer as cvat-sdk expects: check the address, and that their versions match."


def _one_line(text: object) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())[-300:]


def _check_address(host: str) -> None:
    if "@" in host:
        raise TrapcountError("Leave the password out of --host: set CVAT_USER and CVAT_PASSWORD.")
    with suppress(ValueError):
        address = urlsplit(host)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return
    raise TrapcountError(f"--host must be an address with https:// or http://, not {host!r}.")


def _credentials(host: str) -> AccessTokenCredentials | PasswordCredentials:
    if token := os.environ.get("CVAT_ACCESS_TOKEN", "").strip():
        if not (token.isascii() and token.isprintable()):
            raise TrapcountError("CVAT_ACCESS_TOKEN holds characters that no token has.")
        return AccessTokenCredentials(token)
    user, password = os.environ.get("CVAT_USER"), os.environ.get("CVAT_PASSWORD")
    if not (user and password) and not sys.stdin.isatty():
        raise TrapcountError("Set CVAT_ACCESS_TOKEN, or CVAT_USER and CVAT_PASSWORD.")
    user = user or input(f"User at {host}: ")
    return PasswordCredentials(user, password or getpass.getpass(f"Password for {user}: "))
