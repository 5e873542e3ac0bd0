"""A full disk, a read-only folder, Ctrl-C and damaged files: one clear line, and nothing lost."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from support import run, save, small_card

from trapcount.detect.model import INT8_FILE, model_folder

resource = pytest.importorskip("resource")
COMMAND = [sys.executable, "-m", "trapcount"]


@pytest.fixture(scope="module")
def first_farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    for day in range(1, 7):
        save(small_card(8 * day), folder / "north" / f"2026060{day}.jpg")
    run("ingest", *sorted(folder.glob("north/*"))[:2], cwd=folder)
    return folder


@pytest.fixture
def farm(first_farm, tmp_path):
    """A store that has the first two of six photos."""
    return shutil.copytree(first_farm, tmp_path / "farm")


def one_line(done, cause):
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert cause in done.stderr


def on_card(farm):
    return [int(line.split()[3]) for line in run("catches", cwd=farm).stdout.splitlines()[1:]]


def with_room(size, *arguments, cwd):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    line = [*COMMAND, *arguments]
    return subprocess.run(line, capture_output=True, text=True, cwd=cwd, preexec_fn=limit)


def test_a_full_disk(farm):
    (farm / "out.json").write_text("earlier results")
    count = "count", "north/20260604.jpg", "--model", "fast", "--coco", "out.json"
    one_line(with_room(2000, *count, cwd=farm), "out.json")
    assert (farm / "out.json").read_text() == "earlier results"
    assert not list(farm.glob(".*"))
    size = (farm / "trapcount-store" / "trapcount.db").stat().st_size
    one_line(with_room(size, "ingest", "north", cwd=farm), "trapcount.db")
    assert run("ingest", "north", cwd=farm).returncode == 0
    assert on_card(farm) == [8, 16, 24, 32, 40, 48]


def test_a_read_only_folder(farm):
    humble = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if humble and (not shutil.which("setpriv") or subprocess.run([*humble, "true"]).returncode):
        pytest.skip("root can write anywhere")

    def attempt(*arguments):
        line = [*humble, *COMMAND, *arguments]
        return subprocess.run(line, capture_output=True, text=True, cwd=farm)

    subprocess.run(["chmod", "-R", "a-w", farm], check=True)
    try:
        one_line(attempt("count", "north", "--csv", "out.csv"), "out.csv: Permission denied")
        one_line(attempt("ingest", "north"), "readonly")
        assert attempt("count", "north").returncode == 0
        assert attempt("catches").stdout.count("north") == 2
    finally:
        subprocess.run(["chmod", "-R", "u+w", farm], check=True)


def test_ctrl_c(farm):
    line = [*COMMAND, "ingest", "north", "--watch"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(line, cwd=farm, preexec_fn=as_in_a_terminal, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("Stopped.\n", 130)
    assert on_card(farm)[:3] == [8, 16, 24]


@pytest.mark.parametrize("file", ["model.json", INT8_FILE, "finder.onnx"])
def test_a_damaged_model(tmp_path, file):
    model = shutil.copytree(model_folder("insect"), tmp_path / "model")
    (model / file).write_bytes((model / file).read_bytes()[:300])
    one_line(run("count", "a.jpg", "--model", model), file)


@pytest.mark.parametrize("kept", [0, 50, 20_000])
def test_a_damaged_store_is_left_as_it_is(farm, kept):
    database = farm / "trapcount-store" / "trapcount.db"
    database.write_bytes(damaged := database.read_bytes()[:kept] + b"junk" * 1000)
    for command in (["catches"], ["ingest", "north"]):
        one_line(run(*command, cwd=farm), "trapcount.db")
    assert database.read_bytes() == damaged
