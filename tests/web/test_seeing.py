"""An adviser's Monday in the browser: where to act, a site's plan, charts and reports."""

import html
import io
import mimetypes
import re
from datetime import date, timedelta

import openpyxl
import pytest
from fastapi.testclient import TestClient
from made_up import at, count
from PIL import Image, PngImagePlugin

from trapcount.export.timeline import chart_of, warmth_in
from trapcount.sample_season import SITES, draw_season
from trapcount.season.overview import Overview, weeks_of
from trapcount.store.database import Store
from trapcount.store.entries import log_event
from trapcount.store.plans import spots_of
from trapcount.store.sites import put_measurements, site_named
from trapcount.store.traps import set_trap
from trapcount.web.app import create_app
from trapcount.web.service import Service

expect = pytest.importorskip("playwright.sync_api").expect
LONG = "<i>" + "Westkas" * 25
SCRIPT = (
    b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"><script>alert(1)</script></svg>'
)


@pytest.fixture
def season(quick):
    with Store(quick.store) as store:
        small = [site._replace(name=site.name.split()[0], columns=3) for site in SITES]
        draw_season(store, small, weeks=8)
    return quick


@pytest.fixture
def east(quick):
    """Three traps with no counts; two have coordinates."""
    with Store(quick.store) as store:
        set_trap(store, "1", site="east", latitude=52.0, longitude=5.0)
        set_trap(store, "2", site="east", latitude=52.001, longitude=5.0)
        set_trap(store, "10", site="east")
    return quick


def spots(client):
    with Store(client.store) as store:
        return spots_of(store, site_named(store, "east").id)


def png(**options):
    Image.new("RGB", (300, 200), "green").save(stream := io.BytesIO(), "PNG", **options)
    return stream.getvalue()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.parametrize("device", ["phone", "desktop"])
def test_from_the_first_page_to_a_trap_and_a_report(season, device, request):
    page = request.getfixturevalue(device)("/")
    rows = page.locator(".traps tbody tr")
    expect(page.locator(".site h3").first).to_have_text("Tomatoes")
    page.get_by_role("link", name="at action level").click()
    urgent = [alert["place"] for alert in season.get("/api/alerts").json() if alert["current"]]
    assert urgent and sorted(rows.locator("th a").all_inner_texts()) == sorted(set(urgent))
    page.get_by_label("Show").select_option("")
    page.get_by_label("Search traps").fill("strawb")
    page.get_by_label("Sort by").select_option("name")
    page.get_by_label("Pest", exact=True).select_option("thrips")  # the other choices stay
    expect(page.get_by_role("heading", name="Thrips in each trap")).to_be_visible()
    expect(rows.locator("th a")).to_have_text(["S1", "S2", "S3", "T1", "T2", "T3"])
    assert fits(page)

    page.get_by_role("link", name="Tomatoes", exact=True).click()  # opens at its most urgent pest
    table = season.get("/api/catches?trap=A3&by=week").json()
    figures = [row["figure"] for row in table if row["class"] == "whitefly"]
    pin = page.locator(".plan .pin", has_text="A3")
    expect(pin).to_have_accessible_name(re.compile(f"A3: {figures[-1]}, at its action level"))
    page.get_by_label("Week", exact=True).press("Home")
    page.get_by_label("The week after").click()
    expect(pin).to_have_accessible_name(f"A3: {figures[1]}")
    expect(page.locator("#plan .legend")).to_contain_text("40 or more: action level")
    expect(page.locator("#treatments")).to_contain_text("a comparison, not a proof")
    assert fits(page)

    pin.press("Enter")
    chart = page.locator(".chart svg:visible")
    for words in ("Action level: 40 a week", "Sprayed: Insecticidal soap", "Degree-days"):
        expect(chart).to_contain_text(words)
    told = chart.locator("circle title").all_text_contents()
    assert [words.split(": ")[1] for words in told] == figures
    page.locator(".classes").get_by_role("link", name="Aphid").click()
    expect(chart).to_contain_text("Action level: 10 a week")
    assert fits(page)

    page.goto("/reports")
    page.get_by_label("Site").select_option("Peppers")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download the workbook").click()
    assert saved.value.suggested_filename.startswith("Peppers-weeks-")
    assert (
        openpyxl.load_workbook(io.BytesIO(saved.value.path().read_bytes()))["Thrips"].max_row == 10
    )
    page.get_by_role("button", name="Open the report").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Peppers")
    assert fits(page)
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download").click()
    assert '<h1 class="clip">Peppers' in saved.value.path().read_text("utf-8")


def test_placing_traps_with_a_mouse_and_the_keys(east, desktop):
    page = desktop("/site/plan?name=east")
    first, last = (page.get_by_role("button", name=name, exact=True) for name in ("1", "10"))
    before, plan = first.bounding_box(), page.locator(".plan").bounding_box()
    assert page.get_by_role("button", name="2", exact=True).bounding_box()["y"] < before["y"]
    with page.expect_response("**/spots"):
        place = {"x": plan["width"] * 0.26, "y": plan["height"] * 0.49}
        last.drag_to(page.locator(".plan"), target_position=place)
    assert spots(east) == {1: (0.5, 0.9), 2: (0.5, 0.1), 3: (0.25, 0.5)}
    page.context.set_offline(True)
    first.press("ArrowUp")
    expect(page.locator("#toasts")).to_contain_text("Not saved")
    page.context.set_offline(False)
    last.press("Delete")
    expect(page.locator("#toasts")).to_have_text("Saved")
    assert spots(east) == {1: (0.5, 0.85), 2: (0.5, 0.1)}
    page.get_by_role("link", name="Done").click()
    expect(page.locator(".tray .pin span")).to_have_text(["10"])


def test_placing_traps_on_a_drawing_by_touch(east, phone):
    page = phone("/site/plan?name=east")
    chooser = page.locator("[type=file]")
    chooser.set_input_files({"name": "plan.png", "mimeType": "image/png", "buffer": SCRIPT})
    expect(page.get_by_role("alert")).to_contain_text("Save it as PNG")
    chooser.set_input_files({"name": "plan.png", "mimeType": "image/png", "buffer": png()})
    expect(page.locator(".plan img")).to_have_js_property("naturalWidth", 300)
    page.get_by_role("button", name="10", exact=True).tap()
    box = page.locator(".plan").bounding_box()
    with page.expect_response("**/spots"):
        page.locator(".plan").tap(position={"x": box["width"] * 0.8, "y": box["height"] * 0.3})
    assert spots(east)[3] == pytest.approx((0.8, 0.3), abs=0.01)
    page.get_by_role("button", name="In rows").tap()
    with page.expect_navigation():
        page.get_by_role("dialog").get_by_role("button", name="In rows").tap()
    assert sorted(spots(east), key=spots(east).get) == [1, 2, 3]


def test_a_drawing_keeps_only_its_pixels(east):
    def send(content):
        return east.post("/api/plan/drawing", data={"site": "east"}, files={"drawing": content})

    for content in (SCRIPT, b"<html><script>alert(1)</script>", b"%PDF-1.4", b"", png()[:60]):
        assert send(content).status_code == 422
    assert east.get("/api/plan/drawing?site=east").status_code == 404
    (tags := PngImagePlugin.PngInfo()).add_text("Comment", SCRIPT.decode())
    assert send(png(pnginfo=tags) + SCRIPT).status_code == 204
    kept = east.get("/api/plan/drawing?site=east")
    assert (kept.headers["content-type"], b"script" in kept.content) == ("image/webp", False)
    for wrong, status in (({"9": [0.5, 0.5]}, 404), ({"1": [2, 0]}, 422)):
        sent = east.put("/api/plan/spots", json={"site": "east", "spots": wrong})
        assert sent.status_code == status


def test_the_worst_report_is_one_page_and_long_names_hide_nothing(quick, phone):
    pests = [f"{LONG[:150]} {number}" for number in range(7)]
    (quick.store / "rules.toml").write_text(
        "".join(
            f'[[rule]]\nname = "{pest}"\nclass = "{pest}"\nper = "week"\nat_least = 5\nadvice = "{"Spray now. " * 40}"\n'
            for pest in pests
        )
        + '[[rule]]\nname = "Broken"'
    )
    with Store(quick.store) as store, store.writing():
        for number in range(40):
            place = {"latitude": 52 + number / 1000, "longitude": 5} if number else {}
            trap = set_trap(store, f"{LONG} {number}", site=LONG, **place)
            log_event(store, trap, "sprayed", at(7, 60), product=f"{LONG} {number % 5}")
            for week, caught in enumerate((3, 9, 1234)):
                for pest in pests if number < 2 else pests[:1]:
                    count(store, at(7 * week), caught, pest, trap.name, days=7)
    page = phone("/")
    for address in (f"/trap?name={trap.name}", "/", f"/site?name={LONG}"):
        page.goto(address)
        assert fits(page) and not page.locator("main i:not([class], [aria-hidden])").count()
    expect(page.locator(".plan .pin span").last).to_have_text("39")
    box = page.locator(".traps .catch").first.bounding_box()
    assert 0 < box["x"] < box["x"] + box["width"] <= page.viewport_size["width"]
    page.goto("/report")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1


def test_every_page_answers_with_little_or_nothing_to_show(quick):
    def look(*addresses):
        for address in ("/", "/reports", "/report", "/site?name=", *addresses):
            assert quick.get(address).status_code == 200, address

    look()
    with Store(quick.store) as store:
        set_trap(store, "t", site="east")
        own = "/site?name=east", "/site/plan?name=east", "/trap?name=t", "/report?site=east"
        look(*own)
        count(store, at(0), 1, "thrips")
        look(*own)
        count(store, at(7), 0, "thrips")
        count(store, at(7), 1, "aphid", "no site")
    later = date.today() + timedelta(400)
    look(*own, "/?pest=aphid", "/site?name=east&pest=aphid", "/report?site=east&pest=aphid")
    look(
        "/trap?name=t&until=0001-01-01", f"/site?name=east&until={later}", f"/report?since={later}"
    )
    look("/report?until=2001-01-01", "/trap?name=t&base=&biofix=")
    for address, words in (("/site?name=west", "No site"), ("/workbook?until=soon", "not a date")):
        assert words in quick.get(address).text


def test_a_chart_has_last_year_degree_days_and_earlier_seasons(quick):
    with Store(quick.store) as store, store.writing():
        for week in (*range(-52, -42), *range(10)):
            count(store, at(7 * week), 5 if week < 0 else 50, "thrips", days=7)
            for day in range(7 * week, 7 * week + 7):  # the weather has a winter's gap too
                put_measurements(store, None, at(day).date(), {"tmin": 12, "tmax": 20})
        [trap] = Overview.of(store).traps
        weeks = weeks_of([trap])
        chart = chart_of(trap.lead, [], weeks[-10:], [])
        assert {(a.value, b.value) for a, b in zip(chart.points, chart.last_year, strict=True)} == {(50, 5)}  # fmt: skip
        for part in (weeks[:10], weeks[-26:]):  # 70 days whose mean is 6 degrees above the base
            assert max(warmth_in(store, None, part, None, None).totals.values()) == 420
    page = quick.get("/trap?name=t&weeks=52&biofix=2024-06-03").text
    assert "A year before" in page and "Temperatures are missing" in page
    earlier = html.unescape(re.search(r'rel="prev" href="([^"#]*)', page)[1])
    page = quick.get(f"/trap{earlier}").text
    assert "Week of 3 Jun 2024: 5 a week" in page and 'rel="next"' in page


def test_scripts_keep_their_type_where_the_system_calls_them_text(tmp_path, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")  # as Windows' registry may
    assert mimetypes.guess_type("a.js")[0] == "text/plain"
    app = create_app(Service(tmp_path, "fast", "cpu", ""), None, "testserver")
    sent = TestClient(app).get("/static/season.js")
    assert sent.headers["content-type"].startswith("text/javascript")
