"""The API for a site's plan."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel, Field

from trapcount.core.errors import Missing
from trapcount.season import plan
from trapcount.store import plans
from trapcount.store.database import Store
from trapcount.store.sites import site_named
from trapcount.web.service import Opened, Shared

Share = Annotated[float, Field(ge=0, le=1)]
router = APIRouter(prefix="/api/plan")


class Spots(BaseModel):
    site: str
    spots: dict[int, tuple[Share, Share] | None]
    """By trap's id: shares of the plan's width and height, or null to take it off the plan."""


class Arrangement(BaseModel):
    site: str
    by: Literal["coordinates", "name"]


@router.put("/spots", status_code=204)
def place(store: Opened, sent: Spots) -> None:
    """Move traps on a site's plan. The others stay where they are."""
    plan.place(store, site_named(store, sent.site).id, sent.spots)


@router.post("/arrange", status_code=204)
def arrange(store: Opened, sent: Arrangement) -> None:
    """Place all of a site's traps by their coordinates, or in rows by name."""
    plan.arrange(store, site_named(store, sent.site).id, sent.by)


@router.get("/drawing", response_class=Response)
def drawing(store: Opened, site: str) -> Response:
    """The drawing under a site's plan, as WebP."""
    if not (picture := plans.picture_of_drawing(store, site_named(store, site).id)):
        raise Missing("This site has no drawing.")
    return Response(picture, media_type="image/webp")


@router.post("/drawing", status_code=204)
async def set_drawing(service: Shared, site: Annotated[str, Form()], drawing: UploadFile) -> None:
    """Give a site's plan a drawing or an aerial photo. Only its pixels are kept."""

    def work(_: int) -> None:
        with Store(service.folder) as store:
            plan.set_drawing(store, site_named(store, site).id, drawing.file.read())

    await service.in_turn(work)


@router.delete("/drawing", status_code=204)
def remove_drawing(store: Opened, site: str) -> None:
    """The traps stay where they are, on a grid."""
    plans.remove_drawing(store, site_named(store, site).id)
