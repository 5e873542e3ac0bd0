"""The review pages in real Chromium."""

import shutil

import pytest
from support import save, small_card

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=20_000)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_page(browser, server):
    errors, pages = [], []

    def opened(path, **device):
        pages.append(page := browser.new_page(base_url=str(server.base_url), **device))
        page.on("pageerror", errors.append)
        page.goto(path)
        return page

    yield opened
    for page in pages:
        page.close()
    assert errors == []


def on_screen(page, x, y):
    """Where a point of the 600 px wide photo is shown."""
    shown = page.locator("#stage img").bounding_box()
    return shown["x"] + x * shown["width"] / 600, shown["y"] + y * shown["width"] / 600


def middle(box):
    x, y, width, height = box["bbox"]
    return x + width / 2, y + height / 2


def stored(server, trap, tmp_path):
    photo = save(small_card(6), tmp_path / "a.jpg").read_bytes()
    return server.post("/api/photos", files={"photo": photo}, data={"trap": trap}).json()


def saved(page, server, photo):
    page.keyboard.press("Control+s")
    expect(page.locator("#save")).to_have_text("Saved")
    return server.get(f"/api/photos/{photo['id']}").json()["detections"]


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    target = on_screen(page, *end)
    page.mouse.down()
    page.mouse.move(*target, steps=4)
    page.mouse.up()


def test_mouse_and_keyboard(open_page, server, tmp_path):
    photo = stored(server, "desk", tmp_path)
    page = open_page(f"/review/{photo['id']}")
    expect(page.locator("#tally b")).to_have_text("6 insects")
    first = photo["detections"][0]
    x, y, width, height = first["bbox"]
    page.mouse.click(*on_screen(page, *middle(first)))
    drag(page, (x + width, y + height), (x + 50, y + 40))
    page.once("dialog", lambda dialog: dialog.accept("thrips"))
    page.select_option("#class", "")
    page.click("#add")
    drag(page, (5, 5), (25, 30))
    for key in ("Escape", "n", "Delete", "Control+z", "Control+y", "Control+z", "0"):
        page.keyboard.press(key)
    boxes = saved(page, server, photo)
    assert [box["class"] for box in boxes] == ["thrips", *["insect"] * 5, "thrips"]
    assert boxes[0]["bbox"] == pytest.approx([x, y, 50, 40], abs=1.5)
    assert boxes[-1]["bbox"] == pytest.approx([5, 5, 20, 25], abs=1.5)
    for key in ("a", "Shift+ArrowRight", "1"):
        page.keyboard.press(key)
    added = saved(page, server, photo)[-1]
    assert added["class"] == "insect"
    assert added["bbox"][2] > added["bbox"][3]


def test_two_fingers_zoom(open_page, server, tmp_path):
    page = open_page(f"/review/{stored(server, 'pinch', tmp_path)['id']}", **PHONE)
    expect(page.locator("#tally b")).to_have_text("6 insects")
    touch = page.context.new_cdp_session(page)
    for kind, gap in (("touchStart", 40), ("touchMove", 80), ("touchMove", 120), ("touchEnd", 0)):
        fingers = [{"x": 195 + side * gap, "y": 400, "id": side + 1} for side in (-1, 1) if gap]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.evaluate("new Promise(requestAnimationFrame)")
    assert page.locator("#stage img").bounding_box()["width"] == pytest.approx(3 * 390, rel=0.02)


def test_two_people_keep_both_their_edits(open_page, server, tmp_path):
    photo = stored(server, "both", tmp_path)
    pages = [open_page(f"/review/{photo['id']}") for _ in range(2)]
    for page, box in zip(pages, photo["detections"], strict=False):
        expect(page.locator("#tally b")).to_have_text("6 insects")
        page.mouse.click(*on_screen(page, *middle(box)))
        page.keyboard.press("Delete")
    assert len(saved(pages[0], server, photo)) == 5
    pages[1].click("#save")
    expect(pages[1].locator("#message")).to_contain_text("their boxes with your changes")
    assert len(server.get(f"/api/photos/{photo['id']}").json()["detections"]) == 5
    assert len(saved(pages[1], server, photo)) == 4
