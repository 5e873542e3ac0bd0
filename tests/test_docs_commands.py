"""The manual's examples, as typed. Blocks marked ``sh`` need other machines and are left out."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import drawn_dataset, run, save, small_card
from typer.testing import CliRunner

from trapcount.cli import app

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *(f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md")))]
NOT_RUN = re.compile(r"\b(DATA|PHOTO_OR_FOLDER|serve)\b")
"""Outlines of a command's options, and the server, which tests/web starts."""
BRIEF_TRAINING = {
    "--minutes 10": "--minutes 0.02 --set batch=2 --set crop=128",
    "minutes=10": "minutes=0.02",
    '{"batch": 8}': '{"batch": 2, "crop": 128}',
}


def examples(page):
    text = (ROOT / page).read_text("utf-8").replace("\\\n", "")
    for written, brief in BRIEF_TRAINING.items():
        text = text.replace(written, brief)
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language in ("python", "toml"):
            yield language, block
        for step in re.split(r"\n|&&", block) if not language else ():
            step = step.strip().removeprefix(".venv/bin/")
            if step.startswith("trapcount ") and not NOT_RUN.search(step):
                yield "command", step


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """What the examples take for granted: photos, labels, and a store with reviews and weather."""
    folder = tmp_path_factory.mktemp("manual")
    save(small_card(9), folder / "my-photos" / "card.jpg")
    for week in range(7):
        save(
            small_card(3 + week * (week + 1)),
            folder / "photos" / "north" / f"2026-05-{1 + 4 * week:02}.jpg",
        )
    drawn_dataset(folder / "my-labels", photos=3)
    days = (f"2026-05-{day:02},{day / 3},{15 + day % 7}" for day in range(1, 32))
    (folder / "weather.csv").write_text("\n".join(["date,tmin,tmax", *days]))
    for number in range(3):
        photo = folder / "my-labels" / f"{number}.jpg"
        run("ingest", photo, "--trap", number, "--time", "2026-05-01", cwd=folder)
    for step in (
        "import corrections my-labels",
        "traps set north --site orchard",
        "import measurements weather.csv",
        "tally north 3 --class WF --time 2026-05-20 --days 7",
        "tally north 0 --class MR --time 2026-05-20 --days 7",
    ):
        done = run(*step.split(), cwd=folder)
        assert done.returncode in (0, 1), (step, done.stderr)
    return folder


def train_here(kind, example):
    """In this process, since loading PyTorch and MLflow takes longer than the training."""
    if kind == "python":
        exec(example, {"__name__": "__main__"})
    else:
        words = shlex.split(example, comments=True)[1:]
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0, (example, done.output)
        assert "Traceback" not in done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))])
def test_examples_run(page, prepared, tmp_path, monkeypatch):
    folder = shutil.copytree(prepared, tmp_path / "user")
    for number, (kind, example) in enumerate(examples(page)):
        if "train" in example:
            pytest.importorskip("torch")
            folder = shutil.copytree(prepared, tmp_path / f"training-{number}")
            monkeypatch.chdir(folder)
            train_here(kind, example)
            continue
        if kind == "python":
            shutil.copy(folder / "my-photos" / "card.jpg", folder / "photos")
            line = [sys.executable, "-c", example]
            done = subprocess.run(line, capture_output=True, text=True, cwd=folder, check=False)
        elif kind == "toml":
            rules = re.sub(r"webhook = .*", "", example)
            (folder / "trapcount-store" / "rules.toml").write_text(rules)
            done = run("alerts", cwd=folder)
        else:
            done = run(*shlex.split(example, comments=True)[1:], cwd=folder)
        alerted = (kind == "toml" or "alerts" in example) and done.returncode == 1
        assert done.returncode == 0 or alerted, (example, done.stdout, done.stderr)
        assert "Traceback" not in done.stderr
