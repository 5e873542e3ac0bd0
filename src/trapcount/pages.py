"""HTML pages. Every value is escaped unless a template marks it safe."""

import base64
from datetime import date, datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from trapcount.core.boxes import Pixels
from trapcount.core.files import replacing
from trapcount.core.photos import as_jpeg

TEMPLATES = Environment(
    loader=PackageLoader("trapcount", "."), autoescape=True, undefined=StrictUndefined
)


def day(when: date) -> str:
    """Such as ``4 Jan 2027``."""
    return f"{when.day} {when:%b %Y}"


def moment(when: datetime) -> str:
    """Such as ``4 Jan 2027, 09:30``."""
    return f"{day(when)}, {when:%H:%M}"


def many(number: float | str, one: str, several: str | None = None) -> str:
    """Such as ``1 insect`` and ``2 insects``."""
    return f"{number} {one if str(number) == '1' else several or f'{one}s'}"


TEMPLATES.filters.update(day=day, moment=moment, many=many)


def rendered(template: str, **values: object) -> bytes:
    return TEMPLATES.get_template(template).render(values).encode(errors="backslashreplace")


def write_page(template: str, path: Path, **values: object) -> Path:
    with replacing(path) as draft:
        draft.write_bytes(rendered(template, **values))
    return path


def embedded(pixels: Pixels) -> str:
    """A picture as the address that an ``<img>`` takes."""
    return f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(pixels)).decode()}"
