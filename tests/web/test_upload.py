"""Adding photos, in real Chromium over plain HTTP."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from scouting import add_site, card, label, picked, rows

from trapcount.core.photos import as_jpeg

expect = pytest.importorskip("playwright.sync_api").expect


def summary(page):
    return expect(page.locator("#sent h2"))


def test_a_date_and_a_side_hold_only_for_the_photos_they_were_set_for(phone, quick):
    add_site(quick, "East", "a, b")
    page = phone("/upload?trap=East/a", timezone_id="Pacific/Honolulu")
    assert page.evaluate("isSecureContext") is False
    page.get_by_label("Back").check()
    page.get_by_text("Photos without a date").tap()
    page.locator("[name=default_time]").fill("2026-05-04T10:00")
    page.set_input_files("#files", [card(3), card(5, 1, "2026-06-01.jpg")])
    summary(page).to_have_text("2 photos: 2 counted")

    page.get_by_label("Front").check()
    page.locator("#upload [name=trap]").fill("B")
    page.clock.set_system_time(phones_time := datetime.now().astimezone() - timedelta(days=3))
    page.set_input_files("#files", card(7, 2))
    expect(page.locator("#preview h2")).to_have_text(["b: 7 insects"])
    expect(page.locator("#sent")).to_contain_text("dated by this device's clock")
    *dated, (trap, time, side) = rows(quick, "photos", "trap", "time", "side")
    assert dated == [("a", "2026-05-04T10:00:00", "back"), ("a", "2026-06-01T12:00:00", "back")]
    assert (trap, side) == ("b", None)
    assert abs(datetime.fromisoformat(f"{time}-10:00") - phones_time) < timedelta(minutes=10)


def test_a_photo_taken_while_a_label_is_read_goes_to_that_label(phone, quick):
    add_site(quick, "East", "a, b")
    page = phone("/upload?trap=a")
    page.route("**/api/label", lambda route: None, times=1)
    page.set_input_files("#label", label("East/b"))
    page.set_input_files("#camera", card(4))
    summary(page).to_have_text("1 photo: 1 counted")
    assert rows(quick, "photos", "trap", "count") == [("b", 4)]

    page.set_input_files("#label", label("East/a"))
    expect(trap := page.locator("#upload [name=trap]")).to_have_value("a")
    page.set_input_files("#label", card(1))
    expect(page.locator("#trap-hint")).to_contain_text("No trap label was found")
    expect(trap).to_have_value("")


def test_bad_photos_keep_their_names_and_can_be_mended_after_leaving(desktop, quick):
    page = desktop("/upload?trap=new")
    dark = picked("night.jpg", as_jpeg(np.zeros((90, 120, 3), np.uint8)))
    batch = [card(2, 0, "2026-06-01.jpg"), card(6, 1, "03-06-2026.jpg"), picked("<b>.jpg", b"junk")]
    page.set_input_files("#files", [*batch, dark])
    summary(page).to_have_text("4 photos: 1 counted, 1 not counted, 2 not stored")
    page.goto("/settings")
    page.get_by_role("link", name="See why").click()

    def row(name):
        return page.locator("#sent li", has_text=name)

    expect(row("night.jpg")).to_contain_text("too dark")
    expect(row("<b>.jpg")).to_contain_text("not a JPEG")
    row("<b>.jpg").get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    row("03-06-2026.jpg").get_by_role("button", name="Correct").press("Enter")
    page.locator("#mend [name=time]").fill("2026-06-03T09:00")
    page.locator("#mend").get_by_role("button", name="Send again").press("Enter")
    summary(page).to_have_text("3 photos: 2 counted, 1 not counted")
    assert rows(quick, "photos", "time", "count")[1] == ("2026-06-03T09:00:00", 6)


def test_a_stalled_photo_holds_up_no_other_and_can_be_cancelled(phone, quick):
    page = phone("/upload?trap=t")
    page.route("**/api/photos", lambda route: None, times=1)
    page.set_input_files("#files", [card(n, n, f"2026-06-0{n}.jpg") for n in (1, 2, 3)])
    summary(page).to_have_text("3 photos: 2 counted, 1 waiting")
    page.locator("#sent").get_by_role("button", name="Cancel").tap()
    page.get_by_role("dialog").get_by_role("button", name="Remove").tap()
    page.reload()
    summary(page).to_have_text("2 photos: 2 counted")
    assert rows(quick, "photos", "count") == [(2,), (3,)]


def test_a_device_that_keeps_nothing_says_so_and_still_sends(phone, quick):
    page = phone("/settings")
    page.add_init_script("indexedDB.open = () => { throw new Error('full') }")
    page.goto("/upload?trap=t")
    page.context.set_offline(True)
    page.set_input_files("#camera", card(3))
    expect(page.locator("#outbox")).to_contain_text("leave this page open")
    page.context.set_offline(False)
    summary(page).to_have_text("1 photo: 1 counted")
    assert rows(quick, "photos", "trap", "count") == [("t", 3)]


def test_a_phone_without_the_token_is_told_how_to_get_in(phone, locked):
    page = phone("/upload?trap=a", on=locked)
    assert "Bearer" not in page.content()
    for token in ("wrong", "secret"):
        page.get_by_label("type the token").fill(token)
        page.get_by_role("button", name="Sign in").tap()
    expect(page.locator("#upload [name=trap]")).to_have_value("a")
    assert "secret" not in page.url
