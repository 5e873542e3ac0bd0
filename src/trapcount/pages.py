"""Self-contained HTML pages. Every value is escaped unless a template marks it safe."""

import base64
import io
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from trapcount.boxes import Pixels
from trapcount.files import replacing


def write_page(template: str, path: Path, **values: object) -> Path:
    pages = Environment(
        loader=PackageLoader("trapcount", "."), autoescape=True, undefined=StrictUndefined
    )
    with replacing(path) as draft:
        draft.write_text(pages.get_template(template).render(values), "utf-8", "backslashreplace")
    return path


def embedded(pixels: Pixels) -> str:
    """A picture as the address that an ``<img>`` takes."""
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=85, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(stream.getvalue()).decode()}"
