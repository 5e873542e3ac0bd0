"""A round and the sorting of a dump, in real Chromium over plain HTTP."""

import pytest
from scouting import add_photo, add_site, card, label, rows

expect = pytest.importorskip("playwright.sync_api").expect
ALL_SENT = """async () => {
  const { listed, loaded } = await import("/static/outbox.js");
  await loaded;
  for (let turn = 0; turn < 200 && listed().some(({ state }) => state === "waiting"); turn++)
    await new Promise((resolve) => setTimeout(resolve, 100));
}"""


def test_a_round_goes_on_with_the_network_cut(phone, quick):
    add_site(quick, "East", "B2, A1, C3")
    add_site(quick, "West", "A1")
    page = phone("/round")
    page.get_by_role("link", name="East").tap()
    page.get_by_label("Photograph").select_option("Both sides")
    progress, stops = page.locator("[data-part=progress]"), page.locator(".stops li")
    page.context.set_offline(True)

    page.locator("#stop").get_by_label("Front").set_input_files(card(5, 1))
    expect(stops).to_have_text(["B2Back to do", "A1To do", "C3To do"])
    for _ in range(3):
        page.get_by_label("Card replaced").tap()
    page.locator("#stop").get_by_label("Back").set_input_files(card(8, 2))
    page.get_by_role("button", name="Next: A1").tap()
    expect(page.get_by_label("Card replaced")).not_to_be_checked()
    page.locator("#stop").get_by_label("Front").set_input_files(card(6, 3))
    page.get_by_role("button", name="Skip to: C3").tap()
    page.get_by_text("Count by eye").tap()
    for typed in ("120", "12"):
        page.get_by_label("insect", exact=True).fill(typed)
        page.keyboard.press("Tab")
    expect(page.locator("#outbox")).to_contain_text("3 photos and")
    expect(progress).to_have_text("2 of 3 traps done, 1 left")

    # The signal is good for the page alone. Meanwhile two traps swap their names.
    page.route("**/api/**", lambda route: route.abort())
    page.context.set_offline(False)
    page.reload()
    expect(stops).to_have_text(["B2Done, not sent yet", "A1Back to do", "C3Done, not sent yet"])
    assert rows(quick, "photos") == rows(quick, "tallies") == []
    for name, new_name in (("B2", "x"), ("C3", "B2"), ("x", "C3")):
        quick.post("/api/traps/rename", json={"name": name, "new_name": new_name})

    page.unroute("**/api/**")
    page.goto("/settings")
    page.evaluate(ALL_SENT)
    sent = [("East/A1", "front", 6), ("C3", "front", 5), ("C3", "back", 8)]
    assert rows(quick, "photos", "trap", "side", "count") == sent
    assert rows(quick, "tallies", "trap", "count") == [("B2", 12)]
    assert rows(quick, "events", "trap", "event") == [("C3", "card-changed")]


def test_a_dump_is_sorted_by_order_and_label_and_then_corrected(desktop, quick):
    add_site(quick, "East", "t1 to t6")
    page = desktop("/upload")
    page.get_by_label("Several traps").check()
    dump = [card(3, 1), card(4, 2), card(5, 3), label("East/t5"), card(6, 4), card(7, 5)]
    page.set_input_files(
        "#files", [file | {"name": f"20260601_09{n}000.jpg"} for n, file in enumerate(dump)]
    )
    expect(page.locator("#sent h2")).to_have_text(["6 photos: 6 counted"])
    page.get_by_role("link", name="Sort them").click()
    expect(page.locator("#doubts")).to_contain_text("No photo for t4.")
    page.get_by_label("Trap of photo 2").select_option(label="t3")
    expect(page.locator("#doubts")).to_contain_text("No photo for t2.")
    expect(page.locator("#summary")).to_have_text("5 photos on 5 traps, 1 to remove")
    assert rows(quick, "photos") == []
    page.get_by_role("button", name="Confirm").press("Enter")
    expect(page.locator("#toasts")).to_have_text("5 photos sorted")
    expected = [("t1", 3), ("t3", 4), ("t4", 5), ("t5", 6), ("t6", 7)]
    assert rows(quick, "photos", "trap", "count") == expected
    assert rows(quick, "photos?unsorted=true") == []


def test_a_card_is_replaced_once_and_after_the_days_last_photo(quick):
    add_photo(quick, card(9), trap="t", time="2026-06-01 09:00")
    add_photo(quick, card(14), trap="t", time="2026-06-08 14:00")
    for time in ("2026-06-08 08:00", "2026-06-08 08:01"):
        quick.put("/api/round/check", json={"trap": "t", "time": time, "replaced": True})
    add_photo(quick, card(15), trap="t", time="2026-06-15 14:00")
    assert len(rows(quick, "events")) == 1
    assert rows(quick, "catches", "new") == [(9,), (5,), (15,)]
    quick.put("/api/round/check", json={"trap": "t", "time": "2026-06-08", "replaced": False})
    assert rows(quick, "catches", "new") == [(9,), (5,), (1,)]


def test_a_ticket_follows_a_merge_but_finds_no_trap_of_another_store(quick):
    add_site(quick, "East", "a, b")
    ticket = quick.get("/api/round?site=East").json()["stops"][0]["ticket"]
    quick.post("/api/traps/merge", json={"name": "a", "into": "b"})
    assert add_photo(quick, card(2), ticket=ticket)["trap"] == "b"
    foreign = {"ticket": f"x{ticket}", "replaced": True}
    assert quick.put("/api/round/check", json=foreign).status_code == 409
