"""What every form does, in real Chromium."""

from datetime import datetime, timedelta

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
FORM = """<form data-api="/api/tallies" data-saved="Count stored">
<input type="hidden" name="trap" value="t"><input name="time" type="datetime-local">
<input name="count" type="number"><input name="days" type="number"><button>Store</button></form>"""


def test_a_count_is_stored_once_through_double_taps_and_a_lost_answer(phone, quick):
    quick.post("/api/traps", json={"name": "t"})
    page = phone("/docs")
    page.evaluate("form => document.querySelector('main').innerHTML = form", FORM)
    page.clock.set_system_time(datetime.now() - timedelta(3))  # a refused try's time is not kept
    page.fill("[name=count]", "-1")
    page.get_by_role("button", name="Store").tap()
    expect(page.get_by_role("alert")).to_have_text("The count must be 0 or more.")
    expect(page.locator("[name=count]")).to_be_focused()

    page.clock.set_system_time(now := datetime.now())
    page.route("**/api/tallies", lambda route: route.fulfill(body="<h1>Sign in</h1>"), times=1)
    page.get_by_role("button", name="Store").tap()
    expect(page.get_by_role("alert")).to_contain_text("Something other than trapcount answered")

    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    page.route("**/api/tallies", lambda route: lose_answer(route, quick), times=1)
    page.fill("[name=count]", "12")
    page.get_by_role("button", name="Store").tap()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.clock.set_system_time(page.evaluate("Date.now()") / 1000 + 5)
    page.get_by_role("button", name="Store").evaluate("button => (button.click(), button.click())")
    expect(page.locator("#toasts")).to_have_text("Count stored")
    assert len(sent) == 2
    [row] = quick.get("/api/tallies").json()
    assert row["count"] == 12
    assert abs(datetime.fromisoformat(row["time"][:16]) - now) < timedelta(1)


def lose_answer(route, server):
    assert server.post("/api/tallies", json=route.request.post_data_json).is_success
    route.abort()
