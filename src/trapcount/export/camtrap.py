"""Export as Camtrap DP 1.0.2: a deployment for each card, an observation for each counted box."""

import json
import mimetypes
import shutil
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from trapcount.core.errors import StoreError
from trapcount.core.files import is_unchanged, replacing
from trapcount.outputs import write_csv
from trapcount.season.catches import Catch
from trapcount.season.history import all_catches
from trapcount.season.review import insects_in
from trapcount.store.boxes import all_models
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto, path_of, photos_of
from trapcount.store.taxa import Taxa, Taxon, all_taxa
from trapcount.store.traps import Trap

STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
COLUMNS = {
    "deployments": "deploymentID locationID locationName latitude longitude coordinateUncertainty "
    "deploymentStart deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight "
    "cameraDepth cameraTilt cameraHeading detectionDistance timestampIssues baitUse featureType "
    "habitat deploymentGroups deploymentTags deploymentComments",
    "media": "mediaID deploymentID captureMethod timestamp filePath filePublic fileName "
    "fileMediatype exifData favorite mediaComments",
    "observations": "observationID deploymentID mediaID eventID eventStart eventEnd "
    "observationLevel observationType cameraSetupType scientificName count lifeStage sex behavior "
    "individualID individualPositionRadius individualPositionAngle individualSpeed bboxX bboxY "
    "bboxWidth bboxHeight classificationMethod classifiedBy classificationTimestamp "
    "classificationProbability observationTags observationComments",
}
Row = dict[str, Any]


def export_camtrap(store: Store, folder: Path, title: str, contributor: str) -> None:
    catches = {trap: rows for trap, rows in all_catches(store).items() if rows}
    if not catches:
        raise StoreError("The store has no photos or counts to export.")
    if lacking := [t.label for t in catches if None in (t.latitude, t.longitude, t.timezone)]:
        raise StoreError(
            "Camtrap DP needs each trap's --latitude, --longitude and --timezone. "
            f"Give them with 'trapcount traps set' for: {', '.join(lacking)}."
        )
    classes = all_taxa(store)
    tables: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    for trap, rows in catches.items():
        photos = {photo.id: photo for photo in photos_of(store, trap.id)}
        for number, spell in enumerate(_by_card(rows), 1):
            deployment = _deployment(trap, number, spell)
            tables["deployments"].append(deployment)
            link = {"deploymentID": deployment["deploymentID"]}
            for photo_id in dict.fromkeys(catch.photo for catch in spell if catch.photo):
                tables["media"].append(link | _media(store, trap, photos[photo_id], folder))
                tables["observations"] += (
                    link | row for row in _boxes(store, trap, photos[photo_id], classes)
                )
            tables["observations"] += (
                link | _typed(trap, c, classes) for c in spell if c.photo is None
            )
    for number, observation in enumerate(tables["observations"], 1):
        observation["observationID"] = number
    for name, table in tables.items():
        header = COLUMNS[name].split()
        write_csv(
            folder / f"{name}.csv",
            header,
            ([row.get(column) for column in header] for row in table),
        )
    with replacing(folder / "datapackage.json") as draft:
        draft.write_text(json.dumps(_package(tables, title, contributor), indent=2), "utf-8")


def _by_card(catches: Sequence[Catch]) -> list[list[Catch]]:
    cards: dict[int, list[Catch]] = {}
    card = next((catch.card for catch in catches if catch.card), 1)
    for catch in catches:
        card = catch.card or card
        cards.setdefault(card, []).append(catch)
    return list(cards.values())


def _deployment(trap: Trap, number: int, catches: Sequence[Catch]) -> Row:
    return {
        "deploymentID": f"trap {trap.label}, card {number}",
        "locationID": f"trap {trap.label}",
        "locationName": trap.site,
        "latitude": trap.latitude,
        "longitude": trap.longitude,
        "deploymentStart": trap.clock(min(c.since or c.time for c in catches)).isoformat(),
        "deploymentEnd": trap.clock(catches[-1].time).isoformat(),
        "baitUse": "true" if trap.lure else None,
    }


def _media(store: Store, trap: Trap, photo: StoredPhoto, folder: Path) -> Row:
    source = path_of(store, photo)
    path = f"media/{photo.id}{source.suffix.lower()}"
    notes = [photo.reason] if photo.reason else []
    if is_unchanged(source, photo.digest):
        with replacing(folder / path) as draft:
            shutil.copyfile(source, draft)
    else:
        notes.append("the file is no longer available")
    return {
        "mediaID": photo.id,
        "captureMethod": "timeLapse",
        "timestamp": trap.clock(photo.time).isoformat(),
        "filePath": path,
        "filePublic": "false",
        "fileName": source.name,
        "fileMediatype": mimetypes.guess_type(path)[0] or f"image/{source.suffix[1:].lower()}",
        "mediaComments": "; ".join(notes),
    }


def _taxon(insect: Taxon) -> Row:
    return {
        "observationType": "animal",
        "scientificName": insect.scientific_name or "Insecta",
        "observationTags": f"class:{insect.name}",
    }


def _boxes(store: Store, trap: Trap, photo: StoredPhoto, classes: Taxa) -> Iterator[Row]:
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
            common | _taxon(classes[class_]) | sureness | {k: round(v, 6) for k, v in box.items()}
        )


def _typed(trap: Trap, catch: Catch, classes: Taxa) -> Row:
    start, end = (trap.clock(time).isoformat() for time in (catch.since or catch.time, catch.time))
    event = {"eventID": f"trap {trap.label}, {end}", "eventStart": start, "eventEnd": end}
    seen = (
        _taxon(classes[catch.taxon]) | {"count": catch.new}
        if catch.new
        else {"observationType": "blank"}
    )
    return event | seen | {"observationLevel": "event", "classificationMethod": "human"}


def _package(tables: Mapping[str, Sequence[Row]], title: str, contributor: str) -> Row:
    deployments, observations = tables["deployments"], tables["observations"]
    places = sorted({(row["longitude"], row["latitude"]) for row in deployments})
    taxa = sorted({row["scientificName"] for row in observations if "scientificName" in row})
    return {
        "profile": f"{STANDARD}/camtrap-dp-profile.json",
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "contributors": [{"title": contributor, "role": "contributor"}],
        "project": {
            "title": title,
            "samplingDesign": "targeted",
            "captureMethod": ["timeLapse"],
            "individualAnimals": False,
            "observationLevel": sorted({row["observationLevel"] for row in observations}),
        },
        "spatial": {"type": "MultiPoint", "coordinates": places},
        "temporal": {
            "start": min(row["deploymentStart"] for row in deployments)[:10],
            "end": max(row["deploymentEnd"] for row in deployments)[:10],
        },
        "taxonomic": [{"scientificName": name} for name in taxa],
        "resources": [
            {
                "name": name,
                "path": f"{name}.csv",
                "profile": "tabular-data-resource",
                "schema": f"{STANDARD}/{name}-table-schema.json",
            }
            for name in COLUMNS
        ],
    }
