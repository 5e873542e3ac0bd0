"""Files as a phone hands them to a page, and what a server then holds."""

import io

import numpy as np
import segno
from PIL import Image
from support import small_card

from trapcount.core.photos import as_jpeg
from trapcount.web.qr import MASK


def picked(name, content):
    return {"name": name, "mimeType": "image/jpeg", "buffer": content}


def card(insects, seed=0, name="image.jpg"):
    return picked(name, as_jpeg(small_card(insects, seed)))


def label(trap, name="label.jpg"):
    stream = io.BytesIO()
    code = segno.make_qr(f"http://greenhouse.test/upload?trap={trap}", error="m", mask=MASK)
    code.save(stream, "png", scale=8)
    return picked(name, as_jpeg(np.asarray(Image.open(stream).convert("RGB"))))


def add_site(server, name, traps):
    assert server.post("/api/sites", json={"name": name, "traps": traps}).is_success


def add_photo(server, file, **fields):
    answer = server.post(
        "/api/photos", files={"photo": (file["name"], file["buffer"])}, data=fields
    )
    assert answer.status_code == 201, answer.text
    return answer.json()


def rows(server, kind, *columns):
    return [tuple(row[name] for name in columns) for row in server.get(f"/api/{kind}").json()]
