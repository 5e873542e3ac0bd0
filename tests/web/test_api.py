import io
import json
import queue
import re
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import pytest
import segno
from PIL import Image
from support import run, save, small_card

from trapcount.core.photos import as_jpeg
from trapcount.data import read_data
from trapcount.intake.identity import File, Said, known_as
from trapcount.labels.split import with_splits
from trapcount.store.database import Store
from trapcount.store.photos import photo_with
from trapcount.web import guard


def upload(server, trap, count, day, seed=0, **fields):
    name = f"2026-06-{day:02}.jpg" if day else "image.jpg"
    photo = {"photo": (name, as_jpeg(small_card(count, seed)))}
    answer = server.post("/api/photos", files=photo, data={"trap": trap, **fields})
    assert answer.status_code == 201, answer.text
    return answer.json()


def new_catches(server, trap):
    return [row["new"] for row in server.get("/api/catches", params={"trap": trap}).json()]


def put(server, photo, boxes):
    sent = {"revision": photo["revision"], "detections": boxes}
    return server.put(f"/api/photos/{photo['id']}/detections", json=sent)


def test_counting_gives_what_the_command_gives(server, card, tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    path = save(card[0], tmp_path / "card.jpg", exif=exif)
    run("count", path, "--coco", tmp_path / "found.json")
    expected = json.loads((tmp_path / "found.json").read_text())["annotations"]
    answer = server.post("/api/count", files={"photo": path.read_bytes()}).json()
    assert answer["count"] == len(expected) == 40
    assert (answer["width"], answer["height"]) == (2000, 1500)
    for found, wanted in zip(answer["detections"], expected, strict=True):
        assert found["bbox"] == pytest.approx(wanted["bbox"], abs=0.02)
        assert found["score"] == wanted["score"]


def test_blur_and_distance_are_told_in_plain_words(server, card):
    def counted(pixels):
        return server.post("/api/count", files={"photo": as_jpeg(pixels)}).json()

    assert counted(card[0])["warning"] == ""
    far = cv2.resize(card[0], None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)
    assert "too far" in counted(far)["warning"]
    assert "a little blurred" in counted(cv2.GaussianBlur(card[0], (0, 0), 2))["warning"]
    blurred = counted(cv2.GaussianBlur(card[0], (0, 0), 8))
    assert (blurred["count"], blurred["reason"]) == (None, "the photo is too blurred")


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        (b"", {}, "empty"),
        (b"junk", {}, "not a JPEG"),
        (as_jpeg(small_card(3))[:3000], {}, "cut short"),
        (None, {"trap": " "}, "name"),
        (None, {"side": "top"}, "'front' or 'back'"),
        (None, {"time": "03/06/2026"}, "ambiguous"),
    ],
    ids=range(6),
)
def test_junk_is_refused_with_its_cause_and_leaves_nothing(server, content, fields, cause):
    before = server.get("/api/traps").json(), set(server.store.glob("photos/*"))
    photo = {"photo": ("a.jpg", as_jpeg(small_card(3)) if content is None else content)}
    answer = server.post("/api/photos", files=photo, data={"trap": "junk", **fields})
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert (server.get("/api/traps").json(), set(server.store.glob("photos/*"))) == before


def test_odd_requests_get_a_4xx(server):
    photo = upload(server, "odd", 3, 1)
    for answer in (
        server.post("/api/count"),
        server.post("/api/count", content=b"x", headers={"content-type": "multipart/form-data"}),
        server.post("/api/traps", content=b"{", headers={"content-type": "application/json"}),
        server.post("/api/traps", json={"name": "x", "timezone": "../../etc"}),
        server.post("/api/traps", content=rb'{"name": "\ud800"}', headers={"content-type": "application/json"}),
        server.post("/api/tallies", json={"trap": "odd", "count": 10**400}),
        server.get("/api/photos/none"),
        server.get("/trap?name=none"),
        put(server, photo, [{"bbox": [900, 900, 5, 5], "class": "insect"}]),
        put(server, photo, [{"bbox": [9, 9, 5, 5], "class": ""}]),
    ):  # fmt: skip
        assert 400 <= answer.status_code < 500, answer.request


def test_dates_and_sending_twice(server):
    first, again = (upload(server, "twice", 4, None) for _ in range(2))
    assert (first["time_from"], again["id"]) == ("upload", first["id"])
    assert upload(server, " TWICE", 5, 2)["time"] == "2026-06-02T12:00:00"
    lost_clock = {"photo": ("19700101_000512.jpg", as_jpeg(small_card(3)))}
    answer = server.post("/api/photos", files=lost_clock, data={"trap": "twice"})
    assert "clock was wrong" in answer.json()["detail"]
    assert server.delete(f"/api/photos/{first['id']}").status_code == 204
    assert [photo["count"] for photo in server.get("/api/photos?trap=twice").json()] == [5]


def test_a_new_card_overrides_what_the_photos_show(server):
    upload(server, "swap", 6, 1, side="front")
    upload(server, "swap", 8, 8, side="front", new_card=True)
    upload(server, "swap", 5, 8, seed=3, side="back", new_card=True, time="2026-06-08 12:01")
    rows = server.get("/api/catches?trap=swap").json()
    assert [(row["card"], row["new"]) for row in rows] == [(1, 6), (2, 8), (2, 5)]


def test_corrections_change_catches_and_alerts_and_never_overwrite(server):
    server.post("/api/traps", json={"name": "<b>east", "threshold": 5})
    upload(server, "<b>east", 4, 1)
    photo = server.get(f"/api/photos/{upload(server, '<b>east', 9, 8)['id']}").json()
    fresh = [box for box in photo["detections"] if box["new"]]
    assert photo["new"] == len(fresh) == 5

    def alerted():
        return [a["place"] for a in server.get("/api/alerts").json() if "threshold" in a["rule"]]

    assert alerted() == ["<b>east"]
    overview = server.get("/").text
    assert "&lt;b&gt;east" in overview
    assert "<b>east" not in overview
    assert put(server, photo, [b for b in photo["detections"] if b != fresh[0]]).json()["new"] == 4
    assert put(server, photo, []).status_code == 409
    assert alerted() == []
    # The model finds the refused box again in the next photo; it is no new catch.
    upload(server, "<b>east", 10, 15)
    assert new_catches(server, "<b>east") == [4, 4, 1]


def test_reviewed_photos_are_a_data_set_and_survive_moving_and_recounting(serve, tmp_path):
    server = serve()
    for day, count, seed in ((1, 6, 0), (2, 8, 0), (3, 7, 1), (4, 9, 1)):
        photo = upload(server, "t", count, day, seed)
        # The box that is deleted in a card's first photo is gone from its second too.
        put(server, photo, [box | {"class": "Moth"} for box in photo["detections"][day % 2 :]])
    upload(server, "t", 10, 5, 1)
    server.process.kill()
    store = shutil.move(server.store, tmp_path / "moved")
    dataset, how = with_splits(read_data(store), {"valid": 0.3})
    assert (dataset.class_counts(), how) == ({"Moth": 26}, "by card")
    assert {len(photo.labels) for photo in dataset.part("valid")} in ({5, 7}, {6, 8})
    assert (
        "Counted: 1. Already stored: 4"
        in run("recount", "--store", store, "--model", "greenhouse").stdout
    )
    assert "Counted: 0. Already stored: 5" in run("recount", "--store", store).stdout  # fmt: skip


def test_everything_entered_can_be_listed_corrected_and_removed(server):
    def send(method, path, **body):
        answer = server.request(method, f"/api/{path.removeprefix('/api/')}", json=body)
        assert answer.status_code < 300, answer.text
        return answer.headers.get("location")

    def listed(kind, *columns):
        return [
            [row[name] for name in columns] for row in server.get(f"/api/{kind}?trap=right").json()
        ]

    send("POST", "traps", name="right", site="Hill")
    photo = upload(server, "wrong", 4, 1)
    tally = send("POST", "tallies", trap="wrong", count=250, time="2026-06-08", days=7)
    release = send("POST", "treatments", site="hill", kind="released", product="Encarsia")
    send("PATCH", f"photos/{photo['id']}", trap="right", time="2026-05-01", side="back")
    send("PATCH", tally, trap="right", count=25, **{"class": "trips"})
    send("PATCH", release, product="Eretmocerus")
    send("POST", "classes/rename", name="trips", new_name="thrips")
    send("POST", "sites/rename", name="hill", new_name="Dale")
    assert upload(server, "wrong", 4, 1)["trap"] == "right"
    assert listed("photos", "time", "side") == [["2026-05-01T12:00:00", "back"]]
    assert listed("tallies", "class", "count", "days") == [["thrips", 25, 7]]
    assert listed("treatments", "site", "product") == [["Dale", "Eretmocerus"]]
    send("DELETE", tally)
    send("DELETE", release)
    assert listed("tallies") == listed("events") == []
    send("POST", "traps/merge", name="wrong", into="right")
    asked = server.request("DELETE", "/api/sites", json={"name": "dale"})
    assert (asked.status_code, "traps: 1, photos: 1" in asked.text) == (409, True)
    send("DELETE", "sites", name="dale", confirm=True)
    assert server.get(f"/api/photos/{photo['id']}").status_code == 404
    assert not list(server.store.glob(f"photos/{photo['id']}*"))


def test_a_label_is_read_from_a_photo(server):
    stream = io.BytesIO()
    segno.make_qr("http://old-address:1/upload?trap=Gew%C3%A4chshaus+3%2F1").save(
        stream, "png", scale=9
    )
    tilted = Image.open(stream).convert("RGB").rotate(20, Image.BICUBIC, True, fillcolor="green")
    tilted.save(stream := io.BytesIO(), "JPEG")
    answer = server.post("/api/label", files={"photo": stream.getvalue()})
    assert answer.json() == {"trap": "Gewächshaus 3/1"}
    assert server.post("/api/label", files={"photo": as_jpeg(small_card(1))}).status_code == 422


def test_every_page_opens_and_loads_nothing_from_elsewhere(server):
    photo = upload(server, "<i>pages", 3, 1)
    server.post("/api/events", json={"trap": "<i>pages", "kind": "sprayed", "note": "<i>soap"})
    for path in (
        "",
        "trap?name=<i>pages",
        "upload",
        "review",
        f"review/{photo['id']}",
        "labels",
        "docs",
    ):
        page = server.get(f"/{path}")
        assert page.status_code == 200
        assert "<i>" not in page.text
        assert not re.search(r'(src|href)="(https?:)?//', page.text)
    assert "/api/count" in server.get("/openapi.json").json()["paths"]


def test_other_websites_are_refused(server):
    def status(headers):
        return server.post("/api/traps", json={"name": "csrf"}, headers=headers).status_code

    assert status({"origin": "https://example.org"}) == status({"origin": "null"}) == 403
    assert status({"sec-fetch-site": "same-site"}) == status({"host": "example.org"}) == 403
    assert status({"origin": str(server.base_url).rstrip("/")}) == 200
    link = {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}
    assert server.get("/", headers=link).status_code == 200


def test_any_other_address_needs_the_token(serve):
    server = serve("--host", "0.0.0.0")
    token = re.search(r"token=(\S+)", server.said)[1]
    routes = server.get("/openapi.json", headers={"authorization": f"Bearer {token}"}).json()[
        "paths"
    ]
    assert {server.request(m, path).status_code for path in routes for m in routes[path]} == {401}
    for path in ("/", "/api/traps", "/openapi.json", "/?token=wrong", "/?token=é"):
        assert server.get(path).status_code == 401
    assert server.get("/api/traps", headers={"authorization": f"Bearer {token}"}).json() == []
    page = server.get(f"/upload?trap=a&token={token}", follow_redirects=True)
    assert (page.status_code, page.url.query) == (200, b"trap=a")
    assert token in serve("--token").said


def _begun(server, length):
    connection = socket.create_connection(("127.0.0.1", server.base_url.port))
    connection.sendall(
        b"POST /api/count HTTP/1.1\r\nHost: localhost\r\n"
        b"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: %d\r\n\r\n" % length
    )
    return connection


def test_too_large_and_too_many_are_refused_at_once(serve):
    server = serve()
    with _begun(server, guard.LARGEST_PHOTO + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    waiting = [_begun(server, 1000) for _ in range(guard.MOST_WAITING)]
    assert server.get("/api/traps").json() == []
    assert server.post("/api/traps", json={"name": "a"}).headers["retry-after"] == "5"
    for connection in waiting:
        connection.close()
    while server.post("/api/traps", json={"name": "a"}).status_code == 503:
        time.sleep(0.05)
    assert len(server.get("/api/traps").json()) == 1


def test_what_was_accepted_at_once_outlives_a_kill(serve):
    server = serve()
    with ThreadPoolExecutor(12) as pool:
        sent = list(pool.map(lambda n: upload(server, f"t{n % 2}", n, n), range(1, 25)))
    server.process.kill()
    server = serve()
    assert {photo["id"] for photo in server.get("/api/photos").json()} == {p["id"] for p in sent}
    assert new_catches(server, "t0") == [2] * 12


def test_the_webhook_is_posted_and_the_terminal_still_told(serve):
    posts = queue.Queue()

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.put(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    server = serve()
    with HTTPServer(("127.0.0.1", 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        (server.store / "rules.toml").write_text(f'webhook = "http://127.0.0.1:{hook.server_port}"')
        server.post("/api/traps", json={"name": "n", "threshold": 3})
        server.post("/api/tallies", json={"trap": "n", "count": 9, "days": 7})
        assert "9 pests per week" in posts.get(timeout=30)["text"]
        assert "9 pests per week" in run("alerts", "--store", server.store).stdout
        hook.shutdown()
    assert posts.empty()
    (server.store / "rules.toml").write_text("[[rule")
    assert "No alerts are being checked" in server.get("/").text


def test_an_error_keeps_the_dots_in_a_name_and_advises_no_command(quick):
    quick.post("/api/traps", json={"name": "a"})
    answer = quick.get("/api/catches", params={"trap": "A..B"})
    assert answer.json()["detail"] == "No trap 'A..B'; the store has: a."


def test_an_unsorted_photo_cannot_be_dated_in_the_future(quick):
    future = {"time": "2090-01-01"}
    photo = {"photo": ("a.jpg", as_jpeg(small_card(2)))}
    stored = upload(quick, "", 3, 1, unsorted=True)
    for answer in (
        quick.post("/api/photos", files=photo, data={"unsorted": True, **future}),
        quick.patch(f"/api/photos/{stored['id']}", json=future),
    ):
        assert "in the future" in answer.json()["detail"]


def test_a_copy_is_known_where_a_map_says_which_sites_trap_it_is_of(quick, tmp_path):
    for site in ("East", "West"):
        quick.post("/api/sites", json={"name": site, "traps": "1"})
    id_ = upload(quick, "East/1", 3, 1)["id"]
    with Store(quick.store) as store:
        digest, said = photo_with(store, id_).digest, Said("1", site="East")
        copy = File(tmp_path / "a.jpg", digest, "dump", datetime(2026, 6, 1), None, said)
        assert known_as(store, copy).id == id_
