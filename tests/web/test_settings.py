"""Setting up and correcting with no command and no file, in real Chromium."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from scouting import add_photo, add_site, card, rows

expect = pytest.importorskip("playwright.sync_api").expect


def press(page, name, said=None):
    """By keyboard, in the dialog if one is open."""
    page.wait_for_function("() => document.readyState == 'complete' && !toasts.replaceChildren()")
    dialog = page.locator("dialog[open]")
    (dialog.last if dialog.count() else page).get_by_role("button", name=name, exact=True).press("Enter")  # fmt: skip
    if said:
        expect(page.locator("#toasts")).to_have_text(said)
        page.wait_for_load_state()


def test_a_site_is_set_up_and_put_in_walking_order(phone, quick):
    page = phone("/round")
    page.get_by_role("link", name="Add a site").tap()
    page.get_by_label("Name", exact=True).fill("East")
    page.get_by_label("Traps, in walking order").fill("door, A09 to A11")
    press(page, "Add", "Site added")
    page.get_by_role("link", name="East").tap()
    page.wait_for_url("**/site?*")
    press(page, "Move A09 up", "Order saved")
    expect(page.get_by_label("Move A09 up")).to_be_focused()
    with page.expect_response("**/order"):
        page.get_by_label("Place of A11").fill("1")
        page.keyboard.press("Tab")
    stops = quick.get("/api/round?site=East").json()["stops"]
    assert [stop["name"] for stop in stops] == ["A11", "A09", "door", "A10"]

    for name in ("door", "A10"):
        page.get_by_label(f"Tick {name}").check()
    press(page, "Change the ticked traps")
    page.get_by_label("Action level").fill("25")
    press(page, "Save", "Saved")
    page.get_by_role("link", name="door").tap()
    page.get_by_label("Time zone").fill("Holland")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("The time zone is not")
    page.get_by_label("Time zone").fill("europe/amsterdam")
    page.get_by_role("textbox", name="Name").fill("gate")
    press(page, "Save", "Saved")
    expected = [("A09", None), ("A10", 25), ("A11", None), ("gate", 25)]
    assert rows(quick, "traps", "name", "threshold") == expected
    press(page, "Delete trap")
    press(page, "Delete trap", "Deleted")
    assert rows(quick, "traps", "name", "site") == [(n, "East") for n in ("A09", "A10", "A11")]


def test_a_sheet_a_rule_and_a_webhook_lead_to_an_alert(desktop, quick, tmp_path):
    page = desktop("/import")
    with (big := tmp_path / "big.csv").open("wb") as stream:
        stream.truncate(200_000_001)  # the server would name the limit for photos
    page.get_by_label("File").set_input_files(big)
    expect(page.get_by_role("alert")).to_have_text("big.csv is larger than the limit of 50 MB.")
    sheet = b"trap;date;species;count;bench\nn;03/06/2026;thrips;30;4\ns;03/06/2026;thrips;8;5\n"
    page.get_by_label("File").set_input_files({"name": "a.csv", "mimeType": "", "buffer": sheet})
    expect(alert := page.get_by_role("alert")).to_contain_text("“Order of dates”")
    page.get_by_label("Order of dates").select_option("dmy")
    expect(alert).to_contain_text("“Columns”")
    page.locator("[data-header=bench]").select_option("ignore")
    expect(alert).to_contain_text("“Add new traps”")
    page.get_by_label("Add new traps").check()
    expect(page.locator("tbody tr").first).to_contain_text("2026-06-03")
    assert rows(quick, "traps") == []
    press(page, "Import 2 counts", "2 counts imported")

    page.goto("/settings/rules")
    page.get_by_role("link", name="Western flower thrips").click()
    page.get_by_role("combobox", name="Pest").fill("thrips")
    press(page, "Add a higher level")
    page.get_by_role("spinbutton", name="Action level").last.fill("40")
    page.get_by_label("What to do then").last.fill("spray")
    press(page, "Save", "Rule saved")
    expect(page.locator("main li").last).to_contain_text("thrips: 15, 40 or more per week")
    assert "# A webhook" in (quick.store / "rules.toml").read_text()
    before = quick.get("/api/rules").json()
    page.goto(f"/settings/rule?id={before[-1]['id']}")
    press(page, "Save", "Rule saved")
    assert quick.get("/api/rules").json() == before

    posts = queue.Queue()

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.put(json.loads(self.rfile.read(int(self.headers["content-length"])))["text"])
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        page.goto("/settings/alerts")
        page.get_by_label("Address").fill(f"http://127.0.0.1:{hook.server_port}/hush")
        press(page, "Save", "Address saved")
        assert "hush" not in page.content()
        press(page, "Send a test message", "Test message sent")
        assert "Test" in posts.get(timeout=20)
        quick.post("/api/tallies", json={"trap": "s", "class": "thrips", "count": 44, "days": 7})
        assert "44 thrips per week" in (text := posts.get(timeout=20))
        assert "Spray" in text
        hook.shutdown()


def test_entries_are_answered_corrected_and_removed(phone, quick):
    add_site(quick, "East", "a, b")
    add_photo(quick, card(12), trap="a", time="2026-06-01 09:00")
    add_photo(quick, card(12, 1), trap="a", time="2026-06-01 09:01")
    add_photo(quick, card(12, 2), trap="a", time="2026-06-01 09:02")
    page = phone("/checks")
    expect(page.get_by_role("link", name="Unsure: 1")).to_be_visible()
    for number in (2, 3):
        expect(page.get_by_text(f"This photo, number {number}")).to_be_visible()
        press(page, "A close-up: do not count it", "Answer saved")
    assert rows(quick, "checks?unsure=true") == []
    press(page, "Take back", "Answer taken back")
    assert rows(quick, "checks", "status") == [("unsure",)]

    page.get_by_role("link", name="Photos", exact=True).tap()
    page.get_by_role("button", name="Correct").first.tap()
    page.get_by_role("dialog").get_by_label("Trap").select_option("b")
    press(page, "Save", "Saved")
    assert rows(quick, "photos", "trap", "time")[2] == ("b", "2026-06-01T09:02:00")

    page.goto("/checks/counts?trap=b#add")
    page.get_by_role("spinbutton", name="Count").fill("250")
    press(page, "Save", "Count saved")
    press(page, "Correct")
    page.get_by_role("spinbutton", name="Count").fill("25")
    press(page, "Save", "Saved")
    assert rows(quick, "tallies", "trap", "count") == [("b", 25)]

    page.goto("/checks/events?site=East#add")
    page.get_by_role("textbox", name="Product").fill("soap")
    press(page, "Save", "Saved")
    assert rows(quick, "events", "site", "trap", "product") == [("East", None, "soap")]
    press(page, "Correct")
    page.get_by_role("combobox", name="Where").select_option(label="a")
    press(page, "Save", "Saved")
    assert rows(quick, "events", "trap", "product") == [("a", "soap")]
    press(page, "Remove")
    press(page, "Remove", "Removed")
    assert rows(quick, "events") == []


def test_a_broken_rules_file_is_mended_from_the_page(desktop, quick):
    (quick.store / "rules.toml").write_text("[[rule")
    page = desktop("/settings/rules")
    press(page, "Start again")
    press(page, "Start again", "Saved")
    assert rows(quick, "rules", "name") == [("Silent trap",), ("Full card",)]
    assert (quick.store / "rules.broken.toml").read_text() == "[[rule"
