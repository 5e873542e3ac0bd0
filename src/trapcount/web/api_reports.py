"""The API for the Excel workbook."""

import re
from datetime import date
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Response

from trapcount.export.selection import Selection
from trapcount.export.workbook import workbook_of
from trapcount.web.service import Opened

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
router = APIRouter()


def _selection(site: str = "", pest: str = "", since: str = "", until: str = "") -> Selection:
    return Selection.typed(site or None, pest, since, until)


Selected = Annotated[Selection, Depends(_selection)]


def attachment(selection: Selection, what: str, ending: str) -> dict[str, str]:
    """The header that has a browser save an answer under a name that says what it holds."""
    parts = selection.site, selection.pest, what, str(selection.until or date.today())
    name = "-".join(re.sub(r"\W+", "-", part)[:40].strip("-") for part in parts if part)
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}.{ending}"}


@router.get("/workbook", include_in_schema=False)  # for a form, which needs its errors as a page
@router.get("/api/workbook", response_class=Response)
def workbook(store: Opened, selection: Selected) -> Response:
    """An Excel workbook of traps by weeks, with a sheet for each class."""
    headers = attachment(selection, "weeks", "xlsx")
    return Response(workbook_of(store, selection), media_type=XLSX, headers=headers)
