"""Showing how training goes: a bar on a terminal, and a line for each epoch."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn

from trapcount.train.loop import Report

SHOWN = {"map50": "mAP50", "map50_95": "mAP50:95", "precision": "precision", "recall": "recall"}
QUIET_SECONDS = 60
"""Where no bar can be drawn, a line within the epoch ends a silence of this length."""


def print_now(text: str) -> None:
    """Python holds back plain prints to a file until it has a few thousand letters."""
    print(text, flush=True)


def time_left(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s left"
    return f"{seconds / 60:.0f} min left" if seconds < 5400 else f"{seconds / 3600:.1f} h left"


@contextmanager
def showing(say: Callable[[str], None] = print_now) -> Iterator[Callable[[Report], None]]:
    console = Console()
    columns = "Training", BarColumn(), TaskProgressColumn(), "{task.description}"
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task, said_at = bar.add_task("", total=1), time.monotonic()

        def show(report: Report) -> None:
            nonlocal said_at
            left = time_left(report.seconds_left)
            bar.update(task, completed=report.done, description=left)
            if figures := report.figures:
                loss = sum(value for name, value in figures.items() if name.endswith("_loss"))
                scores = "".join(f", {SHOWN[k]} {figures[k]:.3f}" for k in SHOWN if k in figures)
                say(f"Epoch {report.epoch}: loss {loss:.3f}{scores}; {left}")
                said_at = time.monotonic()
            elif bar.disable and time.monotonic() > said_at + QUIET_SECONDS:
                say(f"In epoch {report.epoch}: {report.done:.1%} of the run is done; {left}")
                said_at = time.monotonic()

        yield show
