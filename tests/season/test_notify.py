"""Alerts reach local stand-ins for a webhook, three chat services and a mail server."""

import json
import socketserver
import sys
import threading
from contextlib import contextmanager
from datetime import datetime, timedelta
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from trapcount import TrapcountError
from trapcount.season import notify
from trapcount.season.alerts import fire
from trapcount.store.entries import add_count
from trapcount.store.traps import set_trap

TITLE, TEXT = "@everyone Gewächshaus: Thrips", "20 thrips per week"


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        yield server
        server.shutdown()


class Hook(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, moved = self.server.answers.get(self.path, (200, ""))
        if status == 200:
            self.server.got.append((self.command, body and json.loads(body)))
        self.send_response(status)
        self.send_header("Location", moved)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST = respond

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with serving(HTTPServer(("127.0.0.1", 0), Hook)) as server:
        server.url, server.got, server.answers = f"http://127.0.0.1:{server.server_port}", [], {}
        yield server


def send(address):
    notify.send(address, TITLE, TEXT, {"key": "k"})


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_gets_the_whole_alert(hook, status):
    hook.answers["/old"] = status, "/new"
    send(f"{hook.url}/old")
    assert hook.got == [("POST", {"key": "k", "text": f"{TITLE}: {TEXT}"})]


@pytest.mark.parametrize(
    ("status", "moved", "cause"),
    [(500, "", "answered 500"), (302, "/s3cret", "without end"),
     (302, "http://localhost:{port}/sign-in", "new address")],
)  # fmt: skip
def test_an_alert_that_did_not_arrive_is_an_error_that_keeps_the_secret(hook, status, moved, cause):
    hook.answers["/s3cret"] = status, moved.format(port=hook.server_port)
    with pytest.raises(notify.NotSent, match=cause) as error:
        send(f"{hook.url}/s3cret")
    assert (hook.got, "s3cret" in str(error.value)) == ([], False)


@pytest.fixture
def chat(hook, monkeypatch):
    """Whatever Apprise sends goes to the stand-in."""
    pytest.importorskip("apprise")
    from requests.adapters import HTTPAdapter

    real = HTTPAdapter.send

    def locally(adapter, request, **options):
        request.url = hook.url + urlsplit(request.url).path
        return real(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", locally)
    return hook


DISCORD = f"https://discord.com/api/webhooks/{'1' * 18}/{'s3cret' * 11}"
TEAMS = "workflows/0a1b2c/triggers/manual/paths/invoke?api-version=1&sp=x&sv=1.0&sig=s3cret"


def teams_text(body):
    [card] = body["attachments"]
    assert card["contentType"] == "application/vnd.microsoft.card.adaptive"
    return " ".join(block["text"] for block in card["content"]["body"])


@pytest.mark.parametrize(
    ("address", "text_of"),
    [
        (DISCORD, lambda body: body["content"]),
        ("https://chat.googleapis.com/v1/spaces/AAA/messages?key=k&token=t", lambda body: body["text"]),
        (f"https://prod-1.westeurope.logic.azure.com:443/{TEAMS}", teams_text),
        (f"https://a1.b2.environment.api.powerplatform.com:443/powerautomate/automations/direct/{TEAMS}", teams_text),
    ],
)  # fmt: skip
def test_each_chat_service_gets_its_own_body(chat, address, text_of):
    send(address)
    [(method, body)] = chat.got
    assert (method, "key" in body) == ("POST", False)
    assert TEXT in text_of(body)
    assert "Gewächshaus" in text_of(body)
    assert "@everyone" not in text_of(body)


def test_a_chat_service_that_redirects_has_not_taken_the_alert(chat):
    chat.answers[urlsplit(DISCORD).path] = 302, "/elsewhere"
    with pytest.raises(notify.NotSent, match="302") as error:
        send(DISCORD)
    assert (chat.got, "s3cret" in str(error.value)) == ([], False)


class Mail(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                message = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.got.append(message_from_bytes(message, policy=policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def test_e_mail():
    pytest.importorskip("apprise")
    with serving(socketserver.TCPServer(("127.0.0.1", 0), Mail)) as server:
        server.got = []
        send(
            f"mailto://127.0.0.1:{server.server_address[1]}?from=traps@example.org&to=me@example.org"
        )
    [mail] = server.got
    assert (mail["To"], mail["Subject"].endswith("Gewächshaus: Thrips")) == ("me@example.org", True)
    assert TEXT in mail.get_body(("plain",)).get_content()


def test_a_fired_alert_is_owed_until_it_arrives(store, chat):
    trap = set_trap(store, "north", threshold=5)
    add_count(store, trap, datetime.now() - timedelta(1), "thrips", 9, days=7)
    (store.folder / "rules.toml").write_text(f'webhook = "{DISCORD}"')
    chat.answers[urlsplit(DISCORD).path] = 500, ""
    with pytest.raises(TrapcountError, match="the next run will try again"):
        fire(store, print)
    chat.answers.clear()
    assert [fire(store, print).new for _ in range(2)] == [[], []]
    [(_, body)] = chat.got
    assert "north" in body["content"]


def test_addresses_are_checked_without_sending(monkeypatch):
    pytest.importorskip("apprise")
    for address in ("me@example.org", "pigeon://s3cret", "https://discord.com/s3cret"):
        with pytest.raises(TrapcountError) as error:
            notify.check(address)
        assert "s3cret" not in str(error.value)
    monkeypatch.setitem(sys.modules, "apprise", None)
    notify.check("https://example.org/hook")
    with pytest.raises(TrapcountError, match="notify extra"):
        notify.check(DISCORD)
