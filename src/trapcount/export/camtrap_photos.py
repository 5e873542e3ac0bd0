"""A photo in Camtrap DP: its copy, its row, and an observation for each counted box."""

import mimetypes
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from trapcount.core.errors import PhotoError
from trapcount.core.files import is_unchanged, replacing
from trapcount.core.photos import Photo
from trapcount.season.review import insects_in
from trapcount.store.boxes import all_models
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto, path_of
from trapcount.store.taxa import Taxa, Taxon
from trapcount.store.traps import Trap

Row = dict[str, Any]


def media(
    store: Store, trap: Trap, photo: StoredPhoto, folder: Path, originals: bool
) -> tuple[Row, str]:
    """Copy the photo into the package. Returns its row, and why it was not copied, if so."""
    source = path_of(store, photo)
    path = f"media/{photo.id}{source.suffix.lower() if originals else '.jpg'}"
    fault = "" if is_unchanged(source, photo.digest) else "has been moved or changed"
    fault = fault or _copy(source, folder / path, originals)
    row = {
        "mediaID": photo.id,
        "captureMethod": "timeLapse",
        "timestamp": trap.clock(photo.time).isoformat(),
        "filePath": path,
        "filePublic": "false",
        "fileName": source.name,
        "fileMediatype": mimetypes.guess_type(path)[0] or f"image/{source.suffix[1:].lower()}",
        "mediaComments": "; ".join(
            filter(None, [photo.reason, fault and "the file is not included"])
        ),
    }
    return row, fault and f"{source} {fault}, so the export has no copy of it"


def _copy(source: Path, target: Path, original: bool) -> str:
    try:
        with replacing(target) as draft:
            if original:
                shutil.copyfile(source, draft)
            else:
                draft.write_bytes(Photo(source).anonymous_jpeg())
    except PhotoError:
        return "cannot be read"
    # An earlier export to this folder may have left the original, tags and all.
    if (earlier := target.with_suffix(source.suffix.lower())) != target:
        earlier.unlink(missing_ok=True)
    return ""


def animal(taxon: Taxon) -> Row:
    return {
        "observationType": "animal",
        "scientificName": taxon.scientific_name or "Insecta",
        "observationTags": f"class:{taxon.name}",
    }


def boxes(store: Store, trap: Trap, photo: StoredPhoto, classes: Taxa) -> Iterator[Row]:
    time = trap.clock(photo.time).isoformat()
    common = {
        "mediaID": photo.id,
        "eventStart": time,
        "eventEnd": time,
        "observationLevel": "media",
    }
    if photo.status != "ok":
        yield common | {"observationType": "unclassified"}
        return
    model = all_models(store)[photo.model].name
    common["classificationMethod"] = "human" if photo.reviewed else "machine"
    common["classifiedBy"] = "" if photo.reviewed else f"trapcount model {model}"
    found = insects_in(store, photo.id).found
    if not len(found):
        yield common | {"observationType": "blank"}
    shares = np.clip(found.boxes.astype(float) / np.tile([photo.width, photo.height], 2), 0, 1)
    for (left, top, right, bottom), score, class_ in zip(
        shares.tolist(), found.scores.tolist(), found.classes.tolist(), strict=True
    ):
        box = {"bboxX": left, "bboxY": top, "bboxWidth": right - left, "bboxHeight": bottom - top}
        sureness = {
            "count": 1,
            "classificationProbability": None if photo.reviewed else round(score, 3),
        }
        yield (
            common | animal(classes[class_]) | sureness | {k: round(v, 6) for k, v in box.items()}
        )
