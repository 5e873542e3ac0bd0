import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import cv2
import pytest

httpx = pytest.importorskip("httpx")
pytest.importorskip("fastapi")

import uvicorn

from trapcount import Detections
from trapcount.core.errors import PhotoError
from trapcount.core.photos import Photo
from trapcount.detect.result import Result
from trapcount.web.app import create_app
from trapcount.web.server import listening
from trapcount.web.service import Service

NAME = "greenhouse.test"
"""The browser's name for the test's server. Unlike localhost it is no secure context, as on a LAN."""
BROWSER = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    # Each window would load these pages of the browser's own.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "InitialWebUI,PreloadTopChromeWebUI,HttpsUpgrades,SpareRendererForSitePerProcess",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {NAME} 127.0.0.1, MAP * ~NOTFOUND",
]
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}


@contextmanager
def _served(store, *options):
    command = [sys.executable, "-m", "trapcount", "serve", "--store", store, "--port", "0"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while "Ctrl-C" not in said and process.poll() is None:
                said += process.stdout.readline()
            port = re.search(r"http://\S+:(\d+)", said)[1]
            address = f"http://127.0.0.1:{port}"
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                client.said, client.store, client.process = said, store, process
                yield client
        finally:
            process.kill()


@pytest.fixture
def serve(tmp_path):
    """Start ``trapcount serve`` as a user does, and get a client for it."""
    with ExitStack() as servers:
        yield lambda *options: servers.enter_context(_served(tmp_path / "store", *options))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with _served(tmp_path_factory.mktemp("web") / "store") as client:
        yield client


class StandInCounter:
    """Takes each dark spot for an insect, in a few milliseconds. It suits `support.small_card`."""

    def count_photo(self, content, threads=None, scale=None):
        try:
            photo = Photo(content)
            pixels = photo.view(1.0)
        except PhotoError as error:
            return Result("", "failed", ("insect",), str(error))
        size, dark = (photo.width, photo.height), (pixels[..., 1] < 120).astype("uint8")
        if dark.mean() > 0.9:
            return Result("", "unusable", ("insect",), "the photo is too dark", size)
        spots = cv2.connectedComponentsWithStats(cv2.dilate(dark, None, iterations=2))[2][1:]
        boxes = [[x, y, x + w, y + h] for x, y, w, h, area in spots.tolist() if area > 80]
        return Result("", "ok", ("insect",), "", size, Detections.of(boxes, [0.9] * len(boxes)))


@contextmanager
def quickly_served(store, token=None):
    with listening("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        service = Service(store, None, "cpu", f"http://127.0.0.1:{port}")
        service.recorder.counter = StandInCounter()
        app = create_app(service, token, NAME)
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
        running = uvicorn.Server(config)
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        with httpx.Client(base_url=service.address, timeout=60, trust_env=False) as client:
            client.store, client.service, client.app = store, service, app
            try:
                yield client
            finally:
                running.should_exit = True
                thread.join()


@pytest.fixture
def quick(tmp_path):
    """A client for a server in this process, with an empty store and the stand-in counter."""
    with quickly_served(tmp_path / "store") as client:
        yield client


@pytest.fixture
def locked(tmp_path):
    """The same, but it wants the token 'secret'."""
    with quickly_served(tmp_path / "store", "secret") as client:
        yield client


@pytest.fixture(scope="module")  # no longer: its event loop would be in other tests' way
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    playwright.expect.set_options(timeout=20_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=BROWSER)


@pytest.fixture
def open_page(browser, request):
    """Open a path of the server ``on``, by default `quick`. A script's error fails the test."""
    errors, contexts = [], []

    def opened(path, on=None, **device):
        port = (on or request.getfixturevalue("quick")).base_url.port
        contexts.append(browser.new_context(base_url=f"http://{NAME}:{port}", **device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def phone(open_page):
    return lambda path, **options: open_page(path, **PHONE | options)


@pytest.fixture
def desktop(open_page):
    return lambda path, **options: open_page(path, **DESKTOP | options)
