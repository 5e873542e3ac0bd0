"""Sending an alert to a webhook, a chat service or an e-mail address.

An address often holds a secret, so no message repeats more of it than its scheme and host.
"""

import json
import logging
import re
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit

from trapcount.core.errors import StoreError, needing

SECONDS = 15
REDIRECTS, MOST_REDIRECTS = (301, 302, 307, 308), 4
LONGEST_SECONDS = 2 * SECONDS * (MOST_REDIRECTS + 1)
"""That one alert can take."""
CHAT_HOSTS = re.compile(
    r"discord(app)?\.com|chat\.googleapis\.com|.+\.logic\.azure\.\w+|.+\.(power|apps)platform\..+"
)
"""Discord, Google Chat and Teams each take only a body of their own."""
ANSWERING_HOSTS = ("script.google.com",)
"""These act on the post, and then redirect to their answer."""


class NotSent(StoreError):
    """An alert did not arrive."""


def check(address: str) -> None:
    """Raise if nothing could be sent to it."""
    if not _is_plain(address):
        _service(address)


def send(address: str, title: str, text: str, fields: Mapping[str, object]) -> None:
    """A plain webhook gets ``fields`` as JSON, with ``title`` and ``text`` joined as ``text``."""
    if _is_plain(address):
        _post(address, json.dumps({**fields, "text": f"{title}: {text}"}).encode())
        return
    causes: list[str] = []
    sent = _service(address).notify(
        _no_mentions(text),
        _no_mentions(" ".join(title.split())),
        "warning",
        body_format="text",
        timeout=SECONDS,
        log_callback=lambda entry, _: causes.append(entry.message),
        log_level=logging.WARNING,
    )
    if not sent:
        cause = " ".join(causes[0].split()).rstrip(".") if causes else "no answer"
        raise NotSent(f"Sending to {named(address)} failed ({cause})")


def named(address: str) -> str:
    """For messages. In other schemes, what stands in the host's place may be a token."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https"):
            return f"the webhook at {parts.hostname}"
        if parts.scheme:
            return f"the {parts.scheme}:// address"
    return "the address"


def _is_plain(address: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname:
            # Discord takes Slack's body, which is ours, at this ending.
            return not CHAT_HOSTS.fullmatch(parts.hostname) or parts.path.endswith("/slack")
    return False


def _service(address: str) -> Any:
    if "://" not in address:
        raise StoreError("An alert's address starts with https://, mailtos:// or the like.")
    with needing("notify"):
        import apprise

    # Followed, a redirect turns the post into an empty GET, which then passes for delivered.
    asset = apprise.AppriseAsset(http_redirects=False, image_url_mask="", image_url_logo="")
    asset.app_id = asset.app_desc = "trapcount"
    service = apprise.Apprise(asset=asset)
    if not service.add(address):
        raise StoreError(f"{named(address).capitalize()} is incomplete, or of an unknown service.")
    return service


def _no_mentions(text: str) -> str:
    """A trap that is named @everyone calls nobody."""
    return re.sub(r"@|<(?=at>|users/|!)", "\\g<0>\u200b", text)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any) -> None:
        return None


def _post(address: str, body: bytes) -> None:
    """A redirect gets the same post again. urllib would send an empty GET in its place."""
    opener, url = urllib.request.build_opener(_NoRedirects), address
    cause = "it redirects without end"
    for _ in range(MOST_REDIRECTS + 1):
        try:
            request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
            opener.open(request, timeout=SECONDS).close()
            return
        except HTTPError as answer:
            with answer:
                code, moved = answer.code, urljoin(url, answer.headers.get("Location", ""))
            if code == 302 and urlsplit(url).hostname in ANSWERING_HOSTS:
                return
            if code not in REDIRECTS or not _is_as_safe(moved, url):
                cause = f"it answered {code}" + ": give its new address" * (code in REDIRECTS)
                break
            url = moved
        except (ValueError, HTTPException) as error:  # Their text can hold the address.
            cause = f"it is not a web address, or does not answer as one: {type(error).__name__}"
            break
        except OSError as error:
            cause = str(getattr(error, "reason", error))
            break
    raise NotSent(f"Sending to {named(address)} failed ({cause})")


def _is_as_safe(moved: str, url: str) -> bool:
    """The same host, and no less encrypted. A sign-in page elsewhere would answer 200."""
    new, old = urlsplit(moved), urlsplit(url)
    hosts = {(parts.hostname or "").removeprefix("www.") for parts in (new, old)}
    return len(hosts) == 1 and new.scheme in ("https", old.scheme)
