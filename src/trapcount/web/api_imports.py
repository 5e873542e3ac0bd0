"""The API for importing a sheet, and for seeing first how it is read."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, File, Form, UploadFile
from fastapi.responses import JSONResponse
from pydantic import Json

from trapcount.core.choices import DateOrder, SheetKind
from trapcount.core.errors import SheetError
from trapcount.intake.imports import IMPORTS
from trapcount.intake.spreadsheets.grid import MAX_BYTES
from trapcount.intake.spreadsheets.outline import outline_of
from trapcount.intake.spreadsheets.table import Hints
from trapcount.web import faults
from trapcount.web.service import Opened

ROWS_SHOWN = 12
OPTIONS = {
    r'Give --column ".*=count" or ".*=on_card"': "Say which under “Columns”",
    r'with --column, or leave it out with --ignore ".*"': "under “Columns”, or leave it out there",
    r'--ignore ".*" leaves it out': "Leave it out under “Columns”",
    "--ignore one": "leave one out under “Columns”",
    "with --ignore": "under “Columns”",
    "see --column": "say which under “Columns”",
    "(give )?--add-traps( adds those that it lacks)?": "tick “Add new traps”",
    "give --site": "fill in “Site”",
    "give --trap": "fill in “Trap”",
    "give --year": "fill in “Year”",
    "give --date-order": "choose the “Order of dates”",
    "--sheet reads only one sheet": "You can choose one “Sheet”",
}
"""The command's options that messages advise, as the page has them."""
router = APIRouter(prefix="/api")


@router.post("/imports/{kind}")
def import_sheet(
    store: Opened,
    kind: SheetKind,
    file: Annotated[UploadFile, File(description="CSV or .xlsx.")],
    dry_run: Annotated[bool, Form(description="Store nothing.")] = False,
    columns: Annotated[Json[Any], Form(description="JSON: a role or 'ignore', by header.")] = None,
    sheet: Annotated[str | None, Form()] = None,
    year: Annotated[int | None, Form(ge=1990, le=2099)] = None,
    date_order: Annotated[DateOrder | None, Form()] = None,
    site: Annotated[str | None, Form()] = None,
    trap: Annotated[str | None, Form()] = None,
    class_: Annotated[str | None, Form(validation_alias="class")] = None,
    add_traps: Annotated[bool, Form()] = False,
) -> JSONResponse:
    """Import traps, counts or weather, with the options of 'trapcount import'.

    The answer has the number of records, the first of them, each column's use, the names that are
    new to the store, and notes. Like a refusal, it also has the file's sheets and headers.
    """
    if not isinstance(columns or {}, dict):
        raise SheetError("The columns must be given as a role for each header.")
    source = file.filename or "The file", file.file.read(MAX_BYTES + 1)
    roles = {header: str(role) for header, role in (columns or {}).items()}
    hints = Hints(sheet, roles, year, date_order, site, trap, class_, add_traps)
    try:
        reading = IMPORTS[kind](store, source, hints, dry_run)
    except SheetError as error:
        detail = faults.told(error)["detail"]
        for option, control in OPTIONS.items():
            detail = re.sub(option, control, detail)
        detail = detail.replace(". tick", ". Tick")
        return JSONResponse({"detail": detail, **outline_of(*source, sheet)._asdict()}, 422)
    return JSONResponse(
        {
            "records": len(reading.records),
            "preview": reading.preview(ROWS_SHOWN),
            "columns": [column._asdict() for column in reading.columns],
            "added": reading.added,
            "notes": reading.notes,
            "sheets": list(dict.fromkeys(c.sheet for c in reading.columns if c.sheet)),
        }
    )
