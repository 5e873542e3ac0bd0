"""The teaching page and its API, on drawn cards."""

import io
import shutil
import sys
import time
import zipfile

import made_up
import pytest
import two_kinds
from support import save

from trapcount.detect.model import BUNDLED, Model
from trapcount.season.opening import opened
from trapcount.season.teaching import steps
from trapcount.store import traps
from trapcount.web import api_teaching, tuning

expect = pytest.importorskip("playwright.sync_api").expect
HOSTILE = '<img src=x> "fly" & co'


@pytest.fixture(scope="module")
def looked_at(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("taught"), create=True) as store:
        traps.set_trap(store, "b", site="east")
        ids = two_kinds.add(store, "a", "fbx" * 6, 1), two_kinds.add(store, "b", "fffbbx", 2, 7)
        list(steps(store))
    return store.folder, *ids


@pytest.fixture
def app(looked_at, tmp_path, request):
    shutil.copytree(looked_at[0], tmp_path / "store")
    client = request.getfixturevalue("quick")
    client.first, client.second = looked_at[1:]
    return client


def tile(page, id_):
    return page.locator(f'.insect[data-id="{id_}"]')


def group_of(page, id_):
    return page.locator("#grid section", has=tile(page, id_))


def counts(app, trap):
    rows = app.get("/api/catches", params={"trap": trap}).json()
    return {row["class"]: row["on_card"] for row in rows if row["on_card"]}


def listed(app, **filters):
    sections = app.get("/api/insects", params=filters).json()["sections"]
    return sorted(one["id"] for section in sections for one in section["insects"])


def middle(locator):
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def test_teaching_by_mouse_and_keys(app, desktop, tmp_path):
    page = desktop("/teach")
    for id_ in app.first["f"]:
        tile(page, id_).click()
    page.keyboard.press("n")
    page.keyboard.type(f"{HOSTILE}\n")
    expect(page.locator("#trust b")).to_have_text([HOSTILE])
    expect(tile(page, app.first["f"][0])).to_have_count(0)
    expect(tile(page, app.second["f"][0]).locator(".suggested")).to_have_text(f"{HOSTILE}?")
    tile(page, app.second["b"][0]).focus()
    page.keyboard.press("l")
    expect(page.locator("#grid h2")).to_have_text(["The most alike come first"])
    for key in (*["Shift+ArrowRight"] * 7, "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#close-up img")).to_have_js_property("naturalWidth", 448)
    for key in ("Escape", "0"):
        page.keyboard.press(key)
    expect(page.locator("#trust li").last).to_contain_text("8 named by you")
    expect(page.locator("#busy")).to_be_hidden()
    assert counts(app, "b") == {HOSTILE: 3, "insect": 3}

    page.get_by_role("link", name="All groups").click()
    blots = group_of(page, app.first["x"][0]).locator(".insect")
    expect(page.locator("#grid h2").first).to_have_text("Group 1")
    blots.first.hover()
    page.mouse.down()
    page.mouse.move(**middle(blots.nth(5)), steps=3)
    page.mouse.up()
    expect(page.locator("#selected")).to_have_text("6 selected")
    page.keyboard.press("Delete")
    expect(page.locator("#trust li").last).to_contain_text("6 named by you, 1 more left out")
    assert counts(app, "b") == {HOSTILE: 3, "insect": 2}
    page.reload()
    expect(page.locator("#undo")).to_have_text("Undo: 6 × not an insect")  # noqa: RUF001
    page.keyboard.press("Control+z")
    expect(page.locator("#trust li")).to_have_count(2)

    photo = save(two_kinds.card("ffb", 7)[0], tmp_path / "new.jpg").read_bytes()
    sent = app.post("/api/photos", files={"photo": photo}, data={"trap": "new"}).json()
    assert sent["counts"] == {HOSTILE: 2, "insect": 1}


def test_teaching_by_touch_with_a_naming_that_fails(app, phone):
    page = phone("/teach")
    row = group_of(page, app.first["b"][0]).locator(".insect")
    row.first.scroll_into_view_if_needed()
    session, points = page.context.new_cdp_session(page), [middle(row.nth(n)) for n in range(3)]
    for step, kind in enumerate(("Start", "Move", "Move", "End")):
        slowly = time.time() - 3 + step  # a fling would swallow the next tap
        event = {"type": f"touch{kind}", "touchPoints": points[step:][:1], "timestamp": slowly}
        session.send("Input.dispatchTouchEvent", event)
    expect(page.locator("#selected")).to_have_text("3 selected")
    row.nth(1).tap()
    expect(page.locator("#selected")).to_have_text("2 selected")
    for button in page.locator("#bar button").all():
        expect(button).to_be_in_viewport(ratio=1)
    page.route("**/api/namings", lambda route: route.abort(), times=1)
    for notice in ("cannot be reached", "2 × bug"):  # noqa: RUF001
        page.get_by_role("button", name="Name…").tap()
        page.fill("#naming [name=name]", "bug")
        page.get_by_label("a beneficial").tap()
        page.get_by_role("button", name="Name them").tap()
        expect(page.locator("#toasts")).to_contain_text(notice)
    page.get_by_role("link", name="Named", exact=True).tap()
    expect(page.locator("#grid .given")).to_have_text(["✓ bug"] * 2)
    page.tap("#filtering summary")
    page.select_option("[name=site]", "east")
    page.get_by_role("link", name="All", exact=True).tap()
    expect(page.locator("#total")).to_have_text("6 insects")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert app.get("/api/teaching").json()["names"][0]["role"] == "beneficial"


def test_filters_and_refusals(app):
    first, second = (sorted(sum(ids.values(), [])) for ids in (app.first, app.second))  # noqa: RUF017
    assert listed(app, week="2025-06-08") == listed(app, trap="A") == first
    assert listed(app, week="2025-06-09") == listed(app, site="east") == second
    assert listed(app, longest=20, unit="px") == sorted(app.first["x"] + app.second["x"])
    assert listed(app, shortest=0) == []  # no length is known in millimetres
    for sent in ({"insects": [first[0], 10**6], "name": "fly"}, {"insects": first, "name": " "}):
        assert app.post("/api/namings", json=sent).status_code in (404, 422)
    assert listed(app, given=True) == []
    assert "name some" in app.get("/api/teaching/model").json()["detail"]
    assert app.delete("/api/namings/1").status_code == 404


def test_a_suggestion_that_comes_during_a_review_is_no_clash(app, desktop):
    [photo] = app.get("/api/photos", params={"trap": "b"}).json()
    page, address = desktop(f"/review/{photo['id']}"), f"/api/photos/{photo['id']}"
    expect(page.locator("#tally b")).to_have_text("6 insects")
    page.keyboard.press("n")
    page.select_option("#class", "")
    page.keyboard.type("thrips\n")
    for letter, name in (("f", "fly"), ("b", "bug")):
        app.post("/api/namings", json={"insects": app.first[letter], "name": name})
    assert app.app.state.teacher.idle.wait(60)
    page.keyboard.press("Control+s")
    expect(page.locator("#save")).to_have_text("Saved")
    boxes = sorted((box["class"], box["named"]) for box in app.get(address).json()["detections"])
    assert [name for name, named in boxes if named] == ["thrips"]
    assert ("bug", False) in boxes


def test_the_model_is_one_download(app, tmp_path):
    app.post("/api/namings", json={"insects": app.first["b"], "name": "bug", "role": "beneficial"})
    zipfile.ZipFile(io.BytesIO(app.get("/api/teaching/model").content)).extractall(
        tmp_path / "model"
    )
    settings = Model.load(tmp_path / "model").settings
    assert settings.classes == ("bug", "insect")
    assert settings.naming.about["bug"].role == "beneficial"


def test_fine_tuning_is_started_watched_cancelled_and_used(app, desktop, monkeypatch):
    """A script stands in for 'trapcount train'. With one minute it finishes, and else it hangs."""
    script = (
        "import shutil, sys, time; shutil.copytree(sys.argv[1], sys.argv[4]); "
        "print('epoch <1>', flush=True); sys.argv[-1] == '1.0' or time.sleep(600)"
    )
    monkeypatch.setattr(tuning, "COMMAND", [sys.executable, "-c", script, str(BUNDLED / "fast")])
    monkeypatch.setattr(api_teaching, "can_tune", lambda: True)
    assert "at least 2 cards" in app.post("/api/tuning", json={"minutes": 1}).json()["detail"]
    with opened(app.store) as store:
        for photo in app.get("/api/photos").json():
            made_up.save(store, photo["id"])
    page = desktop("/teach")
    page.get_by_role("button", name="Fine-tune").click()
    page.click("#start-tuning")
    expect(page.locator("#tuning pre")).to_have_text("epoch <1>")
    assert app.post("/api/tuning", json={"minutes": 1}).status_code == 409
    assert app.post("/api/tuning/use").status_code == 409
    page.click("#stop-tuning")
    expect(page.locator("#tuning-state")).to_have_text("It was cancelled.")
    assert list(app.store.glob("models/tuned-*")) == []
    page.fill("[name=minutes]", "1")
    page.click("#start-tuning")
    page.click("#use-tuned")
    expect(page.locator("#tuning-state")).to_contain_text("New photos are counted with")
    assert app.service.recorder.model.folder == next(app.store.glob("models/tuned-*"))
