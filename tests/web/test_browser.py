"""The web app in real Chromium."""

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


def test_a_scout_uploads_corrects_and_sees_the_trend_change(open_page, server, tmp_path):
    page = open_page("/upload", **PHONE)
    page.fill("[name=trap]", "North 1")
    for day, count, heading in ((1, 4, "4 insects"), (8, 10, "10 insects, 6 new")):
        page.set_input_files("#camera", save(small_card(count), tmp_path / f"2026-06-0{day}.jpg"))
        expect(page.locator("article h2").first).to_have_text(heading)
    page.locator("article .about a").first.tap()
    page.fill("[name=threshold]", "6")
    page.get_by_role("button", name="Set").tap()
    expect(page.get_by_text("6 pests per week; the threshold is 6")).to_be_visible()
    curve = page.locator(".chart-narrow").inner_html()
    page.locator(".photo").first.tap()
    expect(page.locator("#tally")).to_have_text("10 insects 6 new 4 old")
    photo = server.get(f"/api/photos/{page.url.split('/')[-1]}").json()
    fresh = next(box for box in photo["detections"] if box["new"])
    page.touchscreen.tap(*on_screen(page, *middle(fresh)))
    page.tap("#remove")
    page.tap("#save")
    expect(page.locator("#save")).to_have_text("Saved")
    page.tap("#back")
    expect(page.locator("#rate")).to_have_text("5")
    expect(page.get_by_text("the threshold is 6")).to_have_count(0)
    assert page.locator(".chart-narrow").inner_html() != curve


def test_an_unsure_check_is_answered_on_the_traps_page(open_page, server, tmp_path):
    for day in (1, 8):
        photo = {
            "photo": (
                f"2026-06-0{day}.jpg",
                save(small_card(2, day), tmp_path / "a.jpg").read_bytes(),
            )
        }
        server.post("/api/photos", files=photo, data={"trap": "sparse"})
    page = open_page("/trap?name=sparse", **PHONE)
    expect(page.locator("#rate")).to_have_text("\N{EN DASH}")
    page.get_by_role("button", name="A new card").tap()
    expect(page.locator("#rate")).to_have_text("2")
    expect(page.locator(".unsure")).to_have_count(0)
