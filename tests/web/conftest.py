import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

httpx = pytest.importorskip("httpx")
pytest.importorskip("fastapi")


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
