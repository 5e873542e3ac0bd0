"""Export as Camtrap DP 1.0.2: a deployment for each card, and an event for each check.

The conversion for GBIF takes the events' observations as occurrences, so each insect is in one.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from trapcount.core.errors import StoreError
from trapcount.core.files import replacing
from trapcount.export.camtrap_photos import Row, animal, boxes, media
from trapcount.outputs import write_csv
from trapcount.season.catches import Catch
from trapcount.season.history import all_catches
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto, photos_of
from trapcount.store.taxa import Taxa, all_taxa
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
Check = list[Catch]


def export_camtrap(
    store: Store, folder: Path, title: str, contributor: str, originals: bool = False
) -> list[str]:
    """Unless ``originals``, the photos' copies have no tags. Returns which could not be copied."""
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
    problems = []
    for trap, rows in catches.items():
        photos = {photo.id: photo for photo in photos_of(store, trap.id)}
        for number, checks in enumerate(_by_card(rows), 1):
            own = [catch for check in checks for catch in check]
            deployment = _deployment(trap, number, own)
            tables["deployments"].append(deployment)
            link = {"deploymentID": deployment["deploymentID"]}
            observations: list[Row] = []
            for photo in (photos[id_] for id_ in dict.fromkeys(c.photo for c in own if c.photo)):
                row, problem = media(store, trap, photo, folder, originals)
                tables["media"].append(link | row)
                problems.append(problem)
                observations += boxes(store, trap, photo, classes)
            observations += _events(trap, checks, photos, classes)
            tables["observations"] += (link | row for row in observations)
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
    return list(filter(None, problems))


def _by_card(catches: Sequence[Catch]) -> list[list[Check]]:
    """A check with no photo is of the card that was last seen."""
    checks: dict[int, Check] = defaultdict(list)
    for catch in catches:
        checks[catch.check].append(catch)
    cards: dict[int, list[Check]] = defaultdict(list)
    card = next((catch.card for catch in catches if catch.card), 1)
    for check in checks.values():
        card = next((catch.card for catch in check if catch.card), card)
        cards[card].append(check)
    return list(cards.values())


def _deployment(trap: Trap, number: int, catches: Sequence[Catch]) -> Row:
    return {
        "deploymentID": f"trap {trap.label}, card {number}",
        "locationID": f"trap {trap.label}",
        "locationName": trap.site,
        "latitude": trap.latitude,
        "longitude": trap.longitude,
        "deploymentStart": trap.clock(min(c.since or c.time for c in catches)).isoformat(),
        "deploymentEnd": trap.clock(max(c.time for c in catches)).isoformat(),
        "baitUse": "true" if trap.lure else None,
    }


def _events(
    trap: Trap, checks: Sequence[Check], photos: Mapping[str, StoredPhoto], classes: Taxa
) -> Iterator[Row]:
    """What each check newly caught: a row for each class that has any, or else one row."""
    photographed = None
    for check in checks:
        start, end = min(c.since or c.time for c in check), max(c.time for c in check)
        # Readers give an event every photo from its start on, so it starts after the last check's.
        start = start + 1 if start == photographed and start < end else start
        photographed = max((c.time for c in check if c.photo), default=None)
        event = {
            "eventID": f"trap {trap.label}, {trap.clock(check[0].check).isoformat()}",
            "eventStart": trap.clock(start).isoformat(),
            "eventEnd": trap.clock(end).isoformat(),
            "observationLevel": "event",
        }
        counted = [c for c in check if c.new is not None and c.status != "unsure"]
        caught: dict[int, Check] = defaultdict(list)
        for catch in (catch for catch in counted if catch.new):
            caught[catch.taxon].append(catch)
        for taxon, own in caught.items():
            count = {"count": sum(catch.new or 0 for catch in own)}
            yield event | animal(classes[taxon]) | count | _method(own, photos)
        if not counted:
            yield event | {"observationType": "unclassified"}
        elif not caught:
            yield event | {"observationType": "blank"} | _method(counted, photos)


def _method(catches: Sequence[Catch], photos: Mapping[str, StoredPhoto]) -> Row:
    by_model = any(catch.photo and not photos[catch.photo].reviewed for catch in catches)
    return {"classificationMethod": "machine" if by_model else "human"}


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
