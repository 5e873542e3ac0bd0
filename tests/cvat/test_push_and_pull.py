import csv
import io
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("cvat_sdk")

from stand_in_server import PASSWORD, SESSION, TOKEN, USER, Server, Task
from support import bare_card, save

from trapcount.core.boxes import as_boxes, ious
from trapcount.core.files import digest_of
from trapcount.core.photos import Photo
from trapcount.cvat import client, stand_ins
from trapcount.labels.read import read_labels
from trapcount.store.database import Store
from trapcount.store.photos import all_photos

HEIC = Path(__file__).parents[1] / "turned.heic"
LABELS = {"fly": "any", "=moth": "any", "card": "any", "not counted": "tag"}
BOX = [10, 10, 30, 20]


def photos(*names):
    files = {}
    for number, name in enumerate(names):
        Image.fromarray(bare_card(200 + number, 100)).save(data := io.BytesIO(), "JPEG")
        files[name] = data.getvalue()
    return files


def counts(folder, class_="fly"):
    with (folder / "counts.csv").open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["class"] == class_]
    return [(row["name_in_cvat"], row["status"], row["count"]) for row in rows]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "deep" / "down" / "pulled"


@pytest.fixture
def push(trapcount, server):
    return lambda *more: trapcount("cvat", "push", "--host", server.url, "--name", "W23", *more)


@pytest.fixture
def pull(trapcount, server, out):
    return lambda *more: trapcount("cvat", "pull", "--host", server.url, "--out", out, *more)


@pytest.fixture
def one_fly(server):
    task = Task(LABELS, photos("a.jpg"))
    task.draw(0, "fly", BOX)
    return server.add(task)


def test_corrections_made_in_cvat_reach_the_store(
    trapcount, push, pull, server, small_card, tmp_path, out
):
    folder, store = tmp_path / "photos", tmp_path / "store"
    for trap, source in (("Gewächshaus 3", small_card.turned), ("north", small_card.upright)):
        (folder / trap).mkdir(parents=True)
        shutil.copyfile(source, folder / trap / "2025-06-01.JPG")
    assert trapcount("ingest", folder, "--store", store).code == 0
    pushed = push(folder, "--org", "farm")
    assert (pushed.code, pushed.err) == (0, "")
    assert f"{server.url}/tasks/7" in pushed.out
    assert dict(server.requests)["POST tasks"]["X-Organization"] == "farm"
    task = server.tasks[7]
    assert list(task.files) == ["north_2025-06-01.JPG", "Gewächshaus 3_2025-06-01.JPG"]
    assert {shape["source"] for shape in task.shapes} == {"auto"}
    for frame in (0, 1):
        found = as_boxes([shape["points"] for shape in task.drawn(frame, "insect")])
        assert ious(small_card.boxes[:, None], found).max(1).min() > 0.3
        assert len(task.drawn(frame, "card")) == 1

    task.shapes.remove(task.drawn(0, "insect")[0])
    task.draw(1, "insect", [200, 90, 220, 110])
    task.complete()
    pulled = pull("--task", 7)
    assert (pulled.code, pulled.err) == (0, "")
    assert [row[1:] for row in counts(out, "insect")] == [("ok", "11"), ("ok", "13")]
    dataset = read_labels(out)
    assert (dataset.class_counts(), dataset.problems) == ({"insect": 24}, [])
    assert dataset.photos[0].size == (750, 1000)
    assert [200, 90, 220, 110] in dataset.photos[0].labels.boxes.tolist()
    assert trapcount("import", "corrections", out, "--store", store).out == "Photos corrected: 2.\n"
    with Store(store, create=False) as opened:
        digests = {photo.digest for photo in all_photos(opened) if photo.reviewed}
    assert digests == {digest_of(small_card.turned), digest_of(small_card.upright)}


def test_push_tags_unusable_photos_and_names_unreadable_ones(push, pull, server, tmp_path, out):
    black = np.zeros((600, 800, 3), np.uint8)
    save(black, tmp_path / "in" / "a" / "b.jpg")
    save(black, tmp_path / "in" / "A_b.png")
    (tmp_path / "in" / "empty.jpg").touch()
    pushed = push(tmp_path / "in")
    assert pushed.code == 1
    assert "empty.jpg is left out: the file is empty" in pushed.err
    assert "b.jpg is tagged 'not counted'" in pushed.err
    server.tasks[7].complete()
    assert pull("--task", 7).code == 1
    assert counts(out, "insect") == [("a_b-2.jpg", "unusable", ""), ("A_b.png", "unusable", "")]


@pytest.mark.parametrize("name", ["phone.heic", "phone.jpg"])
def test_heic_goes_up_as_jpeg_and_comes_back_as_it_was(push, pull, server, tmp_path, out, name):
    push(shutil.copyfile(HEIC, tmp_path / name))
    task, original = server.tasks[7], Photo(HEIC)
    shown = Image.open(io.BytesIO(task.files[f"{name}.jpg"]))
    assert (shown.format, shown.size) == ("JPEG", (original.width, original.height))
    assert np.abs(np.asarray(shown, float) - original.decoded()).mean() < 3
    task.tags.clear()
    task.complete()
    assert pull("--task", 7).code == 0
    assert digest_of(out / "images" / f"task7_{name}") == digest_of(HEIC)


def test_push_to_a_project_needs_its_labels(push, server, small_card):
    server.projects[3] = {"other": "any", "card": "polygon", "insect": "any"}
    refused = push(small_card.upright, "--project", 3)
    assert "project 3: 'card' (rectangle), 'not counted' (tag)." in refused.err
    assert server.tasks == {}
    server.projects[3] |= {"card": "rectangle", "not counted": "any"}
    assert push(small_card.upright, "--project", 3).code == 0
    assert (server.tasks[7].project, len(server.tasks[7].drawn(0, "insect"))) == (3, 12)


@pytest.mark.parametrize("fault", ["POST tasks/7/data/?", "PUT tasks/7/annotations/?"])
def test_a_push_that_fails_leaves_no_task(push, server, tmp_path, fault):
    server.faults[fault] = 500, b"<html>\nServer Error</html>"
    failed = push(save(bare_card(64, 64), tmp_path / "a.jpg"))
    assert (failed.code, failed.err.splitlines()[-1]) == (2, f"Error: {server.url} answered 500.")
    assert server.tasks == {}


def test_every_shape_with_an_area_becomes_its_upright_box(pull, server, out):
    task = Task(LABELS, photos("a.jpg"), subset="Validation")
    task.draw(0, "fly", [40, 45, 60, 55], rotation=90)
    task.draw(0, "fly", [100, 50, 20, 5], "ellipse", rotation=90)
    task.draw(0, "=moth", [150, 10, 190, 30, 160, 60], "polygon")
    task.draw(0, "card", [5, 5, 195, 95])
    pulled = pull("--task", server.add(task), "--keep-cards")
    assert pulled.code == 0
    assert "may still be model-labelled" in pulled.err
    dataset = read_labels(out)
    assert dataset.class_counts() == {"fly": 2, "=moth": 1, "card": 1}
    assert dataset.photos[0].split == "valid"
    expected = [[45, 40, 55, 60], [95, 30, 105, 70], [150, 10, 190, 60], [5, 5, 195, 95]]
    assert dataset.photos[0].labels.boxes.tolist() == expected
    assert (counts(out, "'=moth"), counts(out, "card")) == ([("a.jpg", "ok", "1")], [])


@pytest.mark.parametrize("completed_only", [False, True])
def test_only_an_empty_frame_of_a_completed_job_is_a_zero(pull, server, out, completed_only):
    names = "empty", "deleted", "dotted", "flat", "broken", "unseen", "card-only", "begun"
    task = Task(LABELS, photos(*names) | {"broken": b"words"}, deleted=[1])
    task.jobs = [
        (0, 7, "completed", "ground_truth"),
        (0, 5, "completed", "annotation"),
        (5, 7, "in progress", "annotation"),
    ]
    task.draw(1, "fly", BOX)
    task.draw(2, "fly", [20, 20], "points")
    task.draw(3, "fly", [10, 10, 30, 10])
    task.draw(6, "card", BOX)
    task.draw(7, "fly", BOX)
    pulled = pull("--task", server.add(task), *["--completed-only"] * completed_only)
    assert pulled.code == 1
    assert "unseen is left out" in pulled.err
    assert counts(out) == [
        ("empty", "ok", "0"),
        ("deleted", "deleted", ""),
        ("dotted", "failed", ""),
        ("flat", "failed", ""),
        ("broken", "failed", ""),
        ("unseen", "unlabelled", ""),
        ("card-only", "unlabelled", ""),
        ("begun", "unlabelled", "") if completed_only else ("begun", "ok", "1"),
    ]
    dataset = read_labels(out)
    assert (len(dataset.photos), dataset.problems) == (1 if completed_only else 2, [])


def test_a_project_keeps_every_photo_inside_the_folder(pull, server, tmp_path, out):
    server.projects[3] = LABELS
    outside = (tmp_path / "outside.jpg").as_posix()
    names = "a/x.jpg", "b/x.jpg", "A/X.jpg", "../../../up.jpg", outside, "..\\w.jpg", "粘" * 300
    server.add(Task(LABELS, project=3))
    server.add(Task(LABELS, photos("film.mp4"), project=3, mode="interpolation"))
    for files in (photos(*names), photos("a/x.jpg")):
        server.add(task := Task(LABELS, files, project=3))
        for frame in range(len(files)):
            task.draw(frame, "fly", [10, 10, 20 + frame, 20])
    pulled = pull("--project", 3)
    assert pulled.code == 0
    assert "task 7 is left out" in pulled.err
    assert "task 8 is left out" in pulled.err
    assert [row[0] for row in counts(out)] == [*names, "a/x.jpg"]
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {out, out / "images"}
    pairs = sorted((photo.size[0], photo.labels.boxes[0, 2]) for photo in read_labels(out).photos)
    assert pairs == [(200 + frame, 20 + frame) for frame in (0, *range(len(names)))]


def test_another_label_can_be_the_card(pull, one_fly, out):
    assert "No class 'trap'" in pull("--task", one_fly, "--card-class", "trap").err
    assert pull("--task", one_fly, "--card-class", "=Moth").code == 0
    assert read_labels(out).classes == ("fly", "card")


def test_without_a_backup_frames_are_pulled_with_a_warning(pull, server, small_card, out):
    task = Task(LABELS, {"turned.jpg": small_card.turned.read_bytes()})
    task.draw(0, "fly", [700, 900, 740, 990])
    server.faults["POST .*backup.*"] = 403, {"detail": "Not for you."}
    pulled = pull("--task", server.add(task))
    assert pulled.code == 0
    assert "1 of its photos came as frames" in pulled.err
    (photo,) = read_labels(out).photos
    assert (photo.size, photo.labels.boxes.tolist()) == ((750, 1000), [[700, 900, 740, 990]])


@pytest.mark.parametrize(
    ("fault", "reply", "words"),
    [
        ("GET server/about", (200, b"<html>a router</html>"), "check the address"),
        ("GET tasks/7", (404, {"detail": "No such task."}), "No such task."),
        ("GET tasks/7", (200, {"id": 7}), "versions match"),
        ("GET jobs", (500, b"<html>\nServer Error</html>"), "answered 500."),
        ("GET .*dataset/download", (200, b"half a file"), "Task 7 came damaged"),
        ("GET .*backup/download", (200, b"half a file"), "Task 7 came damaged"),
    ],
)
def test_a_pull_that_fails_says_one_line_and_writes_nothing(
    pull, server, one_fly, out, fault, reply, words
):
    server.faults[fault] = reply
    failed = pull("--task", one_fly)
    assert (failed.code, failed.err.count("\n")) == (2, 1)
    assert words in failed.err
    assert list(out.glob("*")) == []


def test_a_password_is_asked_for_and_kept_nowhere(pull, server, one_fly, out, monkeypatch):
    monkeypatch.delenv("CVAT_ACCESS_TOKEN")
    monkeypatch.setenv("CVAT_USER", USER)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert "Set CVAT_ACCESS_TOKEN" in pull("--task", one_fly).err
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda _: PASSWORD)
    pulled = pull("--task", one_fly)
    assert (pulled.code, server.requests[-1][0]) == (0, "POST auth/logout")
    written = "".join(path.read_text("latin-1") for path in out.rglob("*") if path.is_file())
    assert not [word for word in (PASSWORD, SESSION) if word in pulled.out + pulled.err + written]


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("CVAT_ACCESS_TOKEN", "wr0ng", "Check CVAT_ACCESS_TOKEN"),
        ("CVAT_ACCESS_TOKEN", f"wr0ng\n{TOKEN}", "characters that no token has"),
        ("CVAT_PASSWORD", "wr0ng", "Unable to log in"),
    ],
)
def test_wrong_credentials_are_not_echoed(pull, one_fly, monkeypatch, variable, value, words):
    monkeypatch.delenv("CVAT_ACCESS_TOKEN")
    monkeypatch.setenv("CVAT_USER", USER)
    monkeypatch.setenv(variable, value)
    failed = pull("--task", one_fly)
    assert words in failed.err
    assert "wr0ng" not in failed.out + failed.err


def test_the_host_is_only_ever_the_one_given(trapcount, server, one_fly, out, monkeypatch):
    def pull(*more):
        return trapcount("cvat", "pull", "--task", one_fly, "--out", out, *more)

    assert "Missing option '--host'" in pull().err
    assert "https:// or http://" in pull("--host", server.url.removeprefix("http://")).err
    refused = pull("--host", server.url.replace("//", f"//{USER}:{PASSWORD}@"))
    assert "Leave the password out" in refused.err
    assert PASSWORD not in refused.err
    assert server.requests == []
    monkeypatch.setenv("CVAT_HOST", f"{server.url}/")
    assert pull().code == 0


@pytest.mark.parametrize(
    ("stage", "state", "status"),
    [("validation", "new", "ok"), ("acceptance", "in progress", "ok"),
     ("validation", "rejected", "unlabelled"), ("annotation", "new", "unlabelled")],
)  # fmt: skip
def test_a_job_that_moved_on_keeps_its_zeros(pull, server, out, stage, state, status):
    task = Task(LABELS, photos("a.jpg"), jobs=[(0, 0, state, "annotation", stage)])
    pull("--task", server.add(task))
    assert counts(out) == [("a.jpg", status, "0" * (status == "ok"))]


def test_a_photo_too_large_for_cvat_goes_up_smaller_and_comes_back_whole(
    push, pull, server, small_card, out, monkeypatch
):
    monkeypatch.setattr(stand_ins, "MOST_PIXELS", 500_000)
    assert push(small_card.turned).code == 0
    assert Image.open(io.BytesIO(*server.tasks[7].files.values())).size == (375, 500)
    pull("--task", 7)
    [photo] = read_labels(out).photos
    assert digest_of(photo.path) == digest_of(small_card.turned)
    assert ious(small_card.boxes[:, None], photo.labels.boxes).max(1).min() > 0.3


def test_push_shows_a_counted_photos_warning(push, small_card, tmp_path, counter):
    Image.open(small_card.upright).resize((525, 700)).save(tmp_path / "far.jpg")
    warning = counter.count_photo(tmp_path / "far.jpg").warning
    assert warning
    assert f"far.jpg: {warning}" in push(tmp_path / "far.jpg").err


def test_a_silent_server_and_a_stalled_export_are_given_up(pull, server, one_fly, monkeypatch):
    monkeypatch.setattr(client, "STALLED_SECONDS", 0)
    monkeypatch.setattr(client, "POLL_SECONDS", 0.01)
    server.work = "queued"
    assert "workers are running" in pull("--task", one_fly).err
    monkeypatch.setattr(client, "SILENT_SECONDS", 0.1)
    server.awake.clear()
    failed = pull("--task", one_fly)
    assert (failed.code, "timed out" in failed.err) == (2, True)


def test_the_systems_proxy_is_used(trapcount, server, one_fly, tmp_path, monkeypatch):
    """The stand-in also answers as a proxy, in the place of an empty server behind it."""
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, server.url.replace("//", "//me:p%40ss@"))
    with Server() as behind:

        def pull(host, out):
            return trapcount("cvat", "pull", "--host", host, "--task", 7, "--out", tmp_path / out)

        assert (pull(behind.url, "a").code, behind.requests) == (0, [])
        assert server.requests[0][1]["Proxy-Authorization"] == "Basic bWU6cEBzcw=="
        assert "p%40ss" not in pull(behind.url.replace("http", "https"), "b").err
        assert (server.requests[-1][0].split()[0], behind.requests) == ("CONNECT", [])
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert "answered 404" in pull(behind.url, "c").err
