"""Who may use the server, and how much they may send."""

import hashlib
import secrets
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trapcount.core.files import replacing
from trapcount.pages import rendered

TOKEN_FILE = "token"
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
LARGEST_PHOTO, LARGEST_JSON = 200_000_000, 20_000_000
MOST_WAITING = 100
"""Requests that carry data, from their first byte until they are answered."""
YEAR = 365 * 86_400
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache, private",
}
ICONS, ICONS_KEPT = "/static/icons.svg", "private, max-age=60, stale-while-revalidate=604800"
"""Browsers ask for these again as a page draws, also on a round with no signal."""


def token_of(store: Path) -> str:
    """Made once and kept, so that phones and cameras go on working after a restart."""
    path = store / TOKEN_FILE
    if not path.exists() or not path.read_text("utf-8").strip():
        with replacing(path) as draft:
            draft.touch(0o600)
            draft.write_text(secrets.token_urlsafe(24), "utf-8")
    return path.read_text("utf-8").strip()


class Guard:
    """Without a token, only requests addressed to this computer by a loopback name get in."""

    def __init__(self, app: ASGIApp, token: str | None, host: str) -> None:
        self._app, self._token, self._names = app, token, {*LOOPBACK_NAMES, host}
        # Cookies ignore ports, so two stores on one computer need two names.
        self._cookie = f"trapcount-{hashlib.sha256(str(token).encode()).hexdigest()[:8]}"
        self._waiting = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if scope["path"] == ICONS and message["status"] in (200, 304):
                    headers["Cache-Control"] = ICONS_KEPT
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        if answer := self._stranger(request) or _other_site(request) or self._too_much(request):
            return await answer(scope, receive, send_with_headers)
        request.state.token = self._token
        carries = request.method != "GET"
        self._waiting += carries
        try:
            limited = RequestBodyLimitMiddleware(self._app, _limit(request))
            return await limited(scope, receive, send_with_headers)
        finally:
            self._waiting -= carries

    def _stranger(self, request: Request) -> Response | None:
        if self._token is None:
            # A website can point a name of its own at 127.0.0.1.
            if request.url.hostname in self._names:
                return None
            return _refusal(request, 403, "Open this as localhost, or serve with --token.")
        if request.method == "GET" and self._is_token(request.query_params.get("token")):
            if request.url.path.startswith("/api/"):
                return None
            return self._signed_in(request)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = bearer.strip() if scheme.lower() == "bearer" else None
        if self._is_token(offered) or self._is_token(request.cookies.get(self._cookie)):
            return None
        challenge = {"WWW-Authenticate": "Bearer"}
        if not request.url.path.startswith("/api/"):
            values = {"tried": "token" in request.query_params, "kept": request.query_params}
            return HTMLResponse(rendered("web/templates/sign_in.html", **values), 401, challenge)
        message = "This device is not signed in: open the link or QR code with the server's token."
        return _refusal(request, 401, message, challenge)

    def _is_token(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").strip().encode(), str(self._token).encode())

    def _signed_in(self, request: Request) -> Response:
        """The token moves to a cookie, out of the address bar."""
        answer = RedirectResponse(request.url.remove_query_params("token"), 303)
        secure = request.url.scheme == "https"
        answer.set_cookie(self._cookie, str(self._token), YEAR, secure=secure, httponly=True)
        return answer

    def _too_much(self, request: Request) -> Response | None:
        if int(request.headers.get("content-length", 0)) > _limit(request):
            message = f"The upload is larger than the limit of {_limit(request) // 10**6} MB."
            return _refusal(request, 413, message)
        if request.method != "GET" and self._waiting >= MOST_WAITING:
            message = "The server is busy and has not taken this; send it again."
            return _refusal(request, 503, message, {"Retry-After": "5"})
        return None


def _limit(request: Request) -> int:
    form = request.headers.get("content-type", "").lower().startswith("multipart/")
    return LARGEST_PHOTO if form else LARGEST_JSON


def _other_site(request: Request) -> Response | None:
    """Browsers say where a request comes from. Another site may only link to a page."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site:
        foreign = site not in ("same-origin", "none")
    else:  # over plain HTTP, browsers send only the origin
        foreign = bool(origin) and str(origin).partition("://")[2] != request.headers.get("host")
    link = request.method == "GET" and request.headers.get("sec-fetch-mode") == "navigate"
    if foreign and not link:
        return _refusal(request, 403, "Other websites may not use this server.")
    return None


def _refusal(
    request: Request, status: int, message: str, headers: dict[str, str] | None = None
) -> Response:
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": message}, status, headers)
    return PlainTextResponse(message, status, headers)
