"""The access rules, on every route that the app has."""

import re

import pytest
from scouting import add_photo, add_site, card

from trapcount.web import addresses
from trapcount.web.app import PARTS
from trapcount.web.guard import HEADERS, LARGEST_JSON

ROUTES = [
    ("GET", "/openapi.json"),
    ("GET", "/static/api.js"),
    *(
        (method, re.sub(r"{.*?}", "1", route.path))
        for part in PARTS
        for route in part.router.routes
        for method in route.methods
    ),
]
TOKEN = {"authorization": "Bearer secret"}


def statuses(server, **headers):
    return {server.request(*route, headers=headers).status_code for route in ROUTES}


def test_every_route_wants_the_token(locked):
    documented = locked.get("/openapi.json", headers=TOKEN).json()["paths"]
    assert {re.sub(r"{.*?}", "1", path) for path in documented} < {path for _, path in ROUTES}
    assert statuses(locked) == statuses(locked, authorization="Bearer secre") == {401}
    assert statuses(locked, origin="https://example.org", **TOKEN) == {403}
    assert locked.post("/api/sites?token=secret", json={"name": "a"}).status_code == 401
    large = locked.post("/api/sites", content=bytes(LARGEST_JSON + 1), headers=TOKEN)
    assert large.status_code == 413


def test_without_a_token_every_route_is_for_this_computer_alone(quick):
    assert statuses(quick, host="example.org") == {403}
    assert statuses(quick, **{"sec-fetch-site": "cross-site"}) == {403}


def test_every_route_answers_an_empty_store_and_keeps_scripts_out(quick):
    for route in ROUTES:
        answer = quick.request(*route)
        assert answer.status_code < 500, route
        assert "script-src" not in (policy := answer.headers["content-security-policy"]), route
        assert policy == HEADERS["Content-Security-Policy"] or "'none'" in policy.split(";")[0]


def test_names_stay_text_on_every_page(quick):
    name = "\"'><x-y>"
    add_site(quick, name, f"{name}, other")
    add_photo(quick, card(3), trap=name)
    add_photo(quick, card(4), unsorted=True)
    quick.post("/api/tallies", json={"trap": name, "class": name, "count": 3, "days": 7})
    quick.post("/api/events", json={"site": name, "kind": "sprayed", "product": name, "note": name})
    rule = {"name": name, "class": name, "per": "week", "at_least": 1, "advice": name}
    id_ = quick.post("/api/rules", json=rule).headers["location"].rpartition("/")[2]
    shown = 0
    for path in {path for method, path in ROUTES if method == "GET" and "/api/" not in path}:
        page = quick.get(path, params={"name": name, "site": name, "id": id_})
        assert page.status_code < 500, path
        assert "<x-y>" not in page.text, path
        shown += "&lt;x-y&gt;" in page.text
    assert shown >= 15


@pytest.mark.parametrize(
    ("network", "address"), [(["192.0.2.7"], "http://192.0.2.7:"), ([], "no address")]
)
def test_labels_never_lead_to_loopback(quick, monkeypatch, network, address):
    monkeypatch.setattr(addresses, "network_addresses", lambda: network)
    add_site(quick, "East", "a")
    page = quick.get("/labels").text
    assert address in page
    assert "127.0.0.1" not in page
