"""The review pages, in real Chromium."""

import re

import made_up
import pytest
from support import save, small_card

from trapcount import Season
from trapcount.season.opening import opened

expect = pytest.importorskip("playwright.sync_api").expect


def on_screen(page, x, y):
    """Where a point of the 600 px wide photo is shown."""
    page.evaluate("new Promise(requestAnimationFrame)")
    shown = page.locator("#stage img").bounding_box()
    return shown["x"] + x * shown["width"] / 600, shown["y"] + y * shown["width"] / 600


def middle(box):
    x, y, width, height = box["bbox"]
    return x + width / 2, y + height / 2


@pytest.fixture
def photo(quick, tmp_path):
    content = save(small_card(6), tmp_path / "a.jpg").read_bytes()
    answer = quick.post("/api/photos", files={"photo": content}, data={"trap": "north"}).json()
    return answer | {"page": f"/review/{answer['id']}", "api": f"/api/photos/{answer['id']}"}


def shown(page):
    expect(page.locator("#tally b")).to_have_text("6 insects")
    assert page.locator("#tally b").bounding_box()["height"] < 30
    return page


def saved(page, quick, photo):
    page.keyboard.press("Control+s")
    expect(page.locator("#save")).to_have_text("Saved")
    return quick.get(photo["api"]).json()["detections"]


def drag(page, start, end):
    start, end = on_screen(page, *start), on_screen(page, *end)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def touch(page, *steps):
    """Each step has the places of all fingers that are down."""
    session, before = page.context.new_cdp_session(page), 0
    for step in (*steps, []):
        kind = "touchStart" if len(step) > before else "touchMove" if step else "touchEnd"
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(step)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        before = len(step)


def swipe(page, x, y, across, down):
    touch(page, *([(x + across * share, y + down * share)] for share in (0, 0.6, 1)))


def edit(page, box, *keys):
    page.mouse.click(*on_screen(page, *middle(box)))
    for key in keys:
        page.keyboard.press(key)


def test_mouse_and_keyboard(desktop, quick, photo):
    page, first = shown(desktop(photo["page"])), photo["detections"][0]
    x, y, width, height = first["bbox"]
    edit(page, first)
    drag(page, (x + width + 2, y + height + 2), (x + 52, y + 42))
    page.select_option("#class", "")
    page.keyboard.type("thrips\n")
    expect(page.locator("#legend")).to_have_text("2thrips: 1")
    page.click("#add")
    drag(page, (5, 5), (25, 30))
    for key in ("Escape", "n", "Delete", "Control+z", "Control+y", "Control+z", "0"):
        page.keyboard.press(key)
    boxes = saved(page, quick, photo)
    assert [box["class"] for box in boxes] == ["thrips", *["insect"] * 5, "thrips"]
    assert boxes[0]["bbox"] == pytest.approx([x, y, 50, 40], abs=1.5)
    assert boxes[-1]["bbox"] == pytest.approx([5, 5, 20, 25], abs=1.5)
    for key in ("a", "Shift+ArrowRight", "1"):
        page.keyboard.press(key)
    added = saved(page, quick, photo)[-1]
    assert added["class"] == "insect"
    assert added["bbox"][2] > added["bbox"][3]


def test_a_finger_does_only_what_it_meant(phone, quick, photo):
    page, box = shown(phone(photo["page"])), photo["detections"][0]
    for button in page.locator("main > :not(dialog) button:not(#clash *), #class").all():
        expect(button).to_be_in_viewport(ratio=1)
    x, y, width, height = box["bbox"]
    page.touchscreen.tap(*on_screen(page, *middle(box)))
    for corner, way in (((x, y), -1), ((x + width, y + height), 1)):  # a pan from beside the box
        left, top = on_screen(page, *corner)
        swipe(page, left + 10 * way, top + 10 * way, -20 * way, 0)
        assert on_screen(page, *corner) == pytest.approx((left - 20 * way, top), abs=1)
    expect(page.locator("#undo")).to_be_disabled()
    swipe(page, *on_screen(page, x + 1, y + 1), 26, 13)  # a move from just inside a corner
    left, top = on_screen(page, x + 40 + width, y + 20 + height)
    swipe(page, left + 30, top + 30, 26, 0)  # the grip
    on_box = on_screen(page, x + 50, y + 30)
    pulled = on_box[0], on_box[1] + 20  # a pinch whose first finger lands on the box
    touch(page, [on_box], [pulled], *([pulled, (pulled[0], pulled[1] + d)] for d in (40, 60, 80)))
    assert on_screen(page, 600, 0)[0] - on_screen(page, 0, 0)[0] == pytest.approx(780, rel=0.02)
    page.tap("#fit")
    bare = on_screen(page, 12, 430)
    for _ in range(2):
        page.touchscreen.tap(*bare)
    boxes = saved(page, quick, photo)
    moved = pytest.approx([x + 40, y + 20, width + 40, height], abs=1.5)
    assert len(boxes) == 6
    assert sum(box["bbox"] == moved for box in boxes) == 1


def test_two_peoples_changes_are_joined_and_clashes_are_marked(desktop, phone, quick, photo):
    quick.post("/api/classes", json={"name": "aphid"})
    quick.post("/api/classes", json={"name": "thrips"})
    first, second = shown(desktop(photo["page"])), shown(phone(photo["page"]))
    aphid, thrips, move = "2", "3", "Shift+ArrowRight"
    both = [(move, thrips), (aphid, aphid), ("Delete", "Delete"), (aphid, thrips), ("Delete", move), (aphid, "Delete")]  # fmt: skip
    for box, (theirs, mine) in zip(photo["detections"], both, strict=True):
        edit(first, box, theirs, "Escape")
        edit(second, box, mine, "Escape")
    theirs = saved(first, quick, photo)
    second.tap("#save")
    expect(second.locator("#clash")).to_contain_text(re.compile("3 clashes.*thrips; they call it aphid"))  # fmt: skip
    second.tap("#save")
    assert quick.get(photo["api"]).json()["detections"] == theirs
    second.tap("#mine")
    expect(second.locator("#clash")).to_contain_text("You deleted this box")
    second.keyboard.press("t")
    expect(second.locator("#clash")).to_contain_text(re.compile("1 clash .*deleted meanwhile"))
    second.tap("#mine")
    boxes = saved(second, quick, photo)
    assert [box["class"] for box in boxes] == ["thrips", "aphid", "thrips", "insect", "aphid"]
    assert boxes[0]["bbox"] == theirs[0]["bbox"] != photo["detections"][0]["bbox"]
    edit(first, photo["detections"][1], "Delete", "Control+s")
    expect(first.locator("#message")).to_contain_text("more boxes")  # which nobody confirms unseen
    assert len(saved(first, quick, photo)) == 4
    second.tap("#fit")
    edit(second, photo["detections"][3], "Delete")  # with no clash, one save is enough
    assert len(saved(second, quick, photo)) == 3


def test_a_hanging_save_freezes_nothing_and_its_retry_blames_nobody(desktop, quick, photo):
    page, box, held = shown(desktop(photo["page"])), photo["detections"][0], []
    page.clock.install()
    page.route("**/detections", lambda route: held.append(route), times=1)
    edit(page, box, "Shift+ArrowRight", "Control+s")
    expect(page.locator("#save")).to_have_text("Saving…")
    for _ in range(25):
        page.keyboard.press("Shift+ArrowRight")
    sent = held[0].request.post_data_json  # it is stored, but its answer never arrives
    assert quick.put(f"{photo['api']}/detections", json=sent).status_code == 200
    page.clock.fast_forward(4000)
    expect(page.locator("#save")).to_have_text("Try again")
    page.clock.fast_forward(20_000)
    expect(page.locator("#message")).to_contain_text("Your changes are still here")
    assert saved(page, quick, photo)[0]["bbox"][2] > box["bbox"][2] + 25
    expect(page.locator("#message")).to_be_hidden()


def test_sending_a_review_twice_is_no_conflict(quick, photo):
    sent = {"revision": photo["revision"], "detections": photo["detections"][1:]}
    answers = [quick.put(f"{photo['api']}/detections", json=sent) for _ in range(2)]
    assert [answer.json()["count"] for answer in answers] == [5, 5]
    sent["detections"].pop()
    assert quick.put(f"{photo['api']}/detections", json=sent).status_code == 409


def test_a_review_is_taken_back_and_a_photo_removed(phone, quick, photo):
    with Season(quick.store) as season:
        season.name_insects([photo["detections"][1]["insect"]], "thrips")
    page = shown(phone(photo["page"]))
    expect(page.locator("#unreview")).to_be_disabled()
    edit(page, photo["detections"][0], "Delete")
    page.tap("#next")
    page.tap("#save-and-leave")
    page.get_by_role("link", name="Reviewed (1)").tap()
    page.tap(".photo")
    expect(page.locator("#tally b")).to_have_text("5 insects")
    page.tap("#unreview")
    page.tap("#do-unreview")
    expect(shown(page).locator("#legend")).to_contain_text("thrips: 1")
    assert not quick.get(photo["api"]).json()["reviewed"]
    page.tap("#forget")
    page.tap("#do-forget")
    expect(page.get_by_text("The photo was removed")).to_be_visible()
    assert quick.get(photo["api"]).status_code == 404


def test_next_visits_each_waiting_photo_once(quick):
    with opened(quick.store) as store:
        seen = made_up.insects(0, 20)
        scores = [[0.46] * 2 + [0.44] * 18, 0.5, 0.9, 0.9]
        ids = [made_up.photo(store, made_up.at(), seen, f"t{n}", s) for n, s in enumerate(scores)]
        made_up.save(store, ids[1])
    listing = quick.get("/review").text
    assert "To review (3)" in listing
    assert "2 insects, 20 close calls" in listing
    address, places = f"/review/{ids[0]}", []
    while address != "/review":
        text = quick.get(address).text
        places.append(re.search(r"\d of \d", text)[0])
        address = re.search(r'id="next" class="button" href="(.*?)"', text)[1]
    assert places == ["1 of 3", "2 of 3", "3 of 3"]
    assert f'href="/review/{min(ids[2:])}"' in quick.get(f"/review/{ids[1]}").text
