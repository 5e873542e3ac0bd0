"""Fine-tuning on a store, in a process of its own that can be watched and ended."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

import psutil

from trapcount.core.clock import now
from trapcount.core.errors import Conflict
from trapcount.detect.model import read_settings

MODELS, LOG, LINES = "models", "tuning.log", 8
COMMAND = [sys.executable, "-m", "trapcount", "train"]


class Progress(NamedTuple):
    state: Literal["none", "running", "done", "unfit", "failed", "cancelled"]
    share: float = 0
    """Of its time."""
    lines: tuple[str, ...] = ()
    """The last that it printed."""


def can_tune() -> bool:
    return find_spec("torch") is not None


class Tuning:
    """One run at a time. Threads may share it."""

    def __init__(self, store: Path) -> None:
        self._store, self._lock = store.resolve(), threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self.out = self._log = self._store / MODELS / LOG
        self._began, self._seconds, self._cancelled = 0.0, 1.0, False

    def start(self, minutes: float) -> None:
        with self._lock:
            if self._is_running():
                raise Conflict("Fine-tuning is running already.")
            self.out = self._log.with_name(f"tuned-{now():%Y-%m-%d-%H%M%S}")
            self._log.parent.mkdir(exist_ok=True)
            options = [str(self._store), "--out", str(self.out), "--minutes", str(minutes)]
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    [*COMMAND, *options],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONSAFEPATH": "1"},
                )
            self._began, self._seconds, self._cancelled = time.monotonic(), 60 * minutes, False

    def cancel(self) -> None:
        """End the run and the processes that it started, and delete what it has written."""
        with self._lock:
            if not (self._process and self._is_running()):
                return
            self._cancelled, children = True, []
            with suppress(psutil.Error):
                children = psutil.Process(self._process.pid).children(recursive=True)
            self._process.kill()
            for process in children:
                with suppress(psutil.Error):
                    process.kill()
            self._process.wait()
            shutil.rmtree(self.out, ignore_errors=True)

    def progress(self) -> Progress:
        with self._lock:
            if not self._process or self._cancelled:
                return Progress("cancelled" if self._process else "none")
            running = self._is_running()
            said = self._log.read_text("utf-8", "replace") if self._log.exists() else ""
            lines = tuple(filter(str.strip, said.splitlines()))[-LINES:]
            if self._process.returncode:
                return Progress("failed", 1, lines)
            if not running:
                unfit = read_settings(self.out).origin.get("fit_to_count") is False
                return Progress("unfit" if unfit else "done", 1, lines)
            return Progress(
                "running", min(1, (time.monotonic() - self._began) / self._seconds), lines
            )

    def _is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None
