"""Posting alerts as JSON."""

import json
import urllib.request
from functools import partial
from http.client import HTTPException

from trapcount.core.errors import StoreError
from trapcount.store import alerts
from trapcount.store.alerts import Alert
from trapcount.store.database import Store

POST_SECONDS = 15


def post_owed(store: Store, address: str) -> None:
    if not address.startswith(("http://", "https://")):
        raise StoreError("The webhook must start with http:// or https://.")
    alerts.post_owed(store, partial(_post, address), 4 * POST_SECONDS)


def _post(address: str, alert: Alert) -> None:
    body = json.dumps(alert._asdict() | {"text": f"{alert.place}: {alert.rule}: {alert.message}"})
    try:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(address, body.encode(), headers)
        urllib.request.urlopen(request, timeout=POST_SECONDS).close()
    except (OSError, ValueError, HTTPException) as error:
        raise StoreError(f"The webhook failed ({error}); the next run will try again.") from None
