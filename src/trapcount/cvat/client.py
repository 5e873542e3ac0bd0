"""The SDK's client, made to use the system's proxy and to give up on a server that hangs."""

import time
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import cvat_sdk
import urllib3
from cvat_sdk.api_client.rest import RESTClientObject
from cvat_sdk.core.client import Config
from cvat_sdk.core.exceptions import CvatSdkException

POLL_SECONDS = 1
SILENT_SECONDS = 60
"""The longest that the server may send nothing, within one request."""
STALLED_SECONDS = 1800
"""The longest that an import or export may show no progress."""


class _Requests(RESTClientObject):
    def request(self, *arguments: Any, **options: Any) -> Any:
        return super().request(*arguments, **options | {"_request_timeout": (SILENT_SECONDS,) * 2})


class Client(cvat_sdk.Client):
    def __init__(self, host: str) -> None:
        config = Config(status_check_period=POLL_SECONDS)
        super().__init__(host, config=config, check_server_version=False)
        settings, address = self.api_client.configuration, urlsplit(host)
        settings.retries = urllib3.Retry(connect=0, read=1, other=0, redirect=3)
        proxy = getproxies().get(address.scheme)
        if proxy and not proxy_bypass(address.netloc):
            url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
            settings.proxy = url._replace(auth=None).url
            if url.auth:
                settings.proxy_headers = urllib3.make_headers(proxy_basic_auth=unquote(url.auth))
        self.api_client.rest_client = _Requests(settings)

    def wait_for_completion(self, rq_id: str, **options: Any) -> Any:
        """Without a worker, CVAT leaves a request in its queue for ever."""
        last, since = None, time.monotonic()
        while True:
            request, _ = self.api_client.requests_api.retrieve(rq_id)
            now = str(request.status), request.message, request.get("progress")
            if now[0] in ("finished", "failed"):
                return super().wait_for_completion(rq_id, **options)
            if now != last:
                last, since = now, time.monotonic()
            elif time.monotonic() - since > STALLED_SECONDS:
                raise CvatSdkException(
                    f"the request has been {now[0]} for {STALLED_SECONDS / 60:.0f} minutes "
                    "with no progress. Check that CVAT's workers are running."
                )
            time.sleep(POLL_SECONDS)
