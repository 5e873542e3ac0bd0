"""The teaching page, and the API for what has been taught: its trust, its model, fine-tuning."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from trapcount.core.errors import Conflict, TrapcountError, needing
from trapcount.identify.trust import FEWEST_EXAMPLES
from trapcount.intake.recorder import Recorder
from trapcount.packing import pack
from trapcount.season import teaching
from trapcount.store import boxes, gallery, queue
from trapcount.store.lesson import add_tuned, mode_of
from trapcount.store.sites import all_sites
from trapcount.store.traps import all_traps
from trapcount.web.api_insects import PATIENCE
from trapcount.web.service import Opened, Shared
from trapcount.web.teacher import Teaching, lifespan
from trapcount.web.tuning import can_tune
from trapcount.web.views import page

FILE = "taught-model.zip"
FEWEST_REVIEWED = 2
"""One card to learn from, and one to be tried on."""
router = APIRouter(lifespan=lifespan)


class Counting(BaseModel):
    counting: bool = Field(description="Whether suggested names go into counts.")


class Budget(BaseModel):
    minutes: float = Field(gt=0, le=24 * 60)


@router.get("/teach", include_in_schema=False)
def teach(store: Opened, teacher: Teaching) -> HTMLResponse:
    teacher.wake()
    with store.reading():
        return page(
            "teach",
            sites=all_sites(store),
            traps=all_traps(store),
            any_insects=gallery.has_insects(store),
            unit="mm" if gallery.has_lengths(store) else "px",
            can_tune=can_tune(),
            reviewed=queue.totals(store)[1],
            fewest_reviewed=FEWEST_REVIEWED,
            fewest=FEWEST_EXAMPLES,
        )


@router.get("/api/teaching")
def state(store: Opened, teacher: Teaching) -> dict[str, Any]:
    """Each name with how far it can be trusted, and whether insects are still being named."""
    busy = not teacher.idle.is_set()
    with store.reading():
        last = boxes.last_naming(store)
        return {
            "names": [_told(name) for name in teaching.names_of(store)],
            "counting": mode_of(store) != b"suggesting",
            "busy": busy,
            "fault": teacher.fault,
            "unseen": gallery.unseen(store),
            "last_naming": last and last._asdict(),
        }


def _told(name: teaching.Name) -> dict[str, Any]:
    told = name._asdict()
    if trust := name.trust:
        shares = {key: getattr(trust, key) for key in ("right", "found")}
        told["trust"] = {
            key: value
            for key, value in trust._asdict().items()
            if key not in ("name", "count_error")
        } | {key: one and one._asdict() | {"text": str(one)} for key, one in shares.items()}
    return told


@router.patch("/api/teaching", status_code=204)
def change(store: Opened, teacher: Teaching, sent: Counting) -> None:
    """Have suggested names counted, or only shown."""
    teaching.count_suggestions(store, sent.counting)
    teacher.wake()
    teacher.idle.wait(PATIENCE)


@router.get("/api/teaching/model", response_class=Response)
def model(store: Opened, service: Shared) -> Response:
    """What was taught, as a zipped model folder."""
    with TemporaryDirectory() as scratch:
        base = service.recorder.model.folder
        folder = teaching.save_taught(store, Path(scratch, "model"), base)
        packed = pack(folder, Path(scratch, FILE)).read_bytes()
    headers = {"Content-Disposition": f'attachment; filename="{FILE}"'}
    return Response(packed, headers=headers, media_type="application/zip")


@router.get("/api/tuning")
def tuning(teacher: Teaching, service: Shared) -> dict[str, Any]:
    """How the latest fine-tuning goes, and whether its model counts new photos."""
    in_use = service.recorder.model.folder == teacher.tuning.out
    return teacher.tuning.progress()._asdict() | {"in_use": in_use}


@router.post("/api/tuning", status_code=204)
def tune(store: Opened, teacher: Teaching, sent: Budget) -> None:
    """Train the detector on the store's reviewed photos. Needs the train extra."""
    if not can_tune():
        with needing("train"):
            raise ModuleNotFoundError(name="torch")
    if queue.totals(store)[1] < FEWEST_REVIEWED:
        raise TrapcountError(f"Review the photos of at least {FEWEST_REVIEWED} cards first.")
    teacher.tuning.start(sent.minutes)


@router.delete("/api/tuning", status_code=204)
def cancel(teacher: Teaching) -> None:
    """End the fine-tuning, and delete what it has written."""
    teacher.tuning.cancel()


@router.post("/api/tuning/use", status_code=204)
def use(store: Opened, teacher: Teaching, service: Shared) -> None:
    """Count new photos with the fine-tuned model from now on."""
    if teacher.tuning.progress().state != "done":
        raise Conflict("No fine-tuning has given a model to count with.")
    recorder = Recorder(store, teacher.tuning.out, service.recorder.device)
    add_tuned(store, recorder.stored.id)
    service.recorder = recorder
