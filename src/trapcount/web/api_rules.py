"""The API for alert rules, their presets, and the address that alerts go to."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from trapcount.core.clock import now
from trapcount.core.errors import Missing
from trapcount.season import notify, rulebook
from trapcount.season.feeds import feeds_of
from trapcount.season.rules import Rule, presets, read_rules
from trapcount.store.alerts import Alert
from trapcount.web import faults
from trapcount.web.service import Opened
from trapcount.web.shapes import Sent

router = APIRouter(prefix="/api")


class Webhook(Sent):
    address: str = Field(min_length=1, max_length=4000)


@router.get("/rules")
def list_rules(store: Opened) -> list[dict[str, Any]]:
    """The rules of rules.toml, each with its id, and with its problem if it is no valid rule."""
    return [written._asdict() for written in rulebook.written_rules(store)]


@router.post("/rules", status_code=204)
def add_rule(store: Opened, rule: Rule, response: Response) -> None:
    """Add a rule, with the fields that it has in the file. Its address is in Location."""
    response.headers["Location"] = f"/api/rules/{rulebook.put_rule(store, rule)}"


@router.put("/rules/{id}", status_code=204)
def change_rule(store: Opened, id: str, rule: Rule, response: Response) -> None:
    """Replace a rule. It then has another id."""
    response.headers["Location"] = f"/api/rules/{rulebook.put_rule(store, rule, id)}"


@router.delete("/rules/{id}", status_code=204)
def remove_rule(store: Opened, id: str) -> None:
    """Remove a rule."""
    rulebook.remove_rule(store, id)


@router.get("/rules/problems")
def list_problems(store: Opened) -> list[str]:
    """Why a valid rule is not applied: its trap or site is gone, or no counts can feed it."""
    broken = read_rules(store).problems
    return [faults.plain(problem) for problem in feeds_of(store).problems if problem not in broken]


@router.post("/rules/reset", status_code=204)
def reset_rules(store: Opened) -> None:
    """Start again with a new store's rules. The file is kept as rules.broken.toml."""
    rulebook.start_again(store)


@router.get("/presets")
def list_presets() -> dict[str, dict[str, Any]]:
    """Published action levels, as rules."""
    return presets()


@router.put("/webhook", status_code=204)
def set_webhook(store: Opened, sent: Webhook) -> None:
    """Set the address that new alerts go to. No route gives it back, since it is a secret."""
    rulebook.set_webhook(store, sent.address.strip())


@router.delete("/webhook", status_code=204)
def remove_webhook(store: Opened) -> None:
    """Send no more alerts."""
    rulebook.set_webhook(store, None)


@router.post("/webhook/test", status_code=204)
def try_webhook(store: Opened) -> None:
    """Send a test message to the address."""
    if not (address := read_rules(store).webhook):
        raise Missing("No address is set.")
    time = now().isoformat(timespec="minutes")
    alert = Alert("test", time, "Test", "trapcount", "alerts will arrive here")
    notify.send(address, f"{alert.place}: {alert.rule}", alert.message, alert._asdict())
