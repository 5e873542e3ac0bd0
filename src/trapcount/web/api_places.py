"""The API for traps, sites and classes."""

from typing import Any

from fastapi import APIRouter

from trapcount.core.errors import Conflict
from trapcount.export.tables import class_table, site_table
from trapcount.intake.typed import typed_names
from trapcount.store import deleting, sites, taxa, traps, walks
from trapcount.store.database import Store
from trapcount.store.names import key_of
from trapcount.web import shapes
from trapcount.web.api_photos import PhotoFile
from trapcount.web.qr import trap_on_label
from trapcount.web.service import Opened, Shared

router = APIRouter(prefix="/api")


def _delete(store: Store, thing: deleting.Deletable, sent: shapes.Deleting) -> None:
    if not sent.confirm:
        raise Conflict(f"{deleting.warning(store, thing)} To go on, send it again with confirm.")
    deleting.delete(store, thing)


@router.get("/traps")
def list_traps(store: Opened) -> list[traps.Trap]:
    """Every trap. Other routes take its label."""
    return traps.all_traps(store)


@router.post("/traps")
def set_trap(store: Opened, trap: shapes.TrapChange) -> traps.Trap:
    """Add a trap, or change one."""
    return traps.set_trap(store, **trap.model_dump(exclude_unset=True))


@router.patch("/traps", status_code=204)
def change_traps(store: Opened, sent: shapes.TrapsChange) -> None:
    """Give several traps the same site, card size or other facts."""
    fields = sent.model_dump(exclude_unset=True, exclude={"ids"})
    with store.writing():
        for id_ in sent.ids:
            traps.change_trap(store, traps.trap_with(store, id_), **fields)


@router.patch("/traps/{id}")
def change_trap(store: Opened, id: int, sent: shapes.TrapChange) -> traps.Trap:
    """Change a trap's name, site or facts."""
    fields = sent.model_dump(exclude_unset=True)
    return traps.change_trap(store, traps.trap_with(store, id), **fields)


@router.post("/traps/rename")
def rename_trap(store: Opened, sent: shapes.Renaming) -> traps.Trap:
    """Rename a trap. Its folder, its label and the rules that name it keep working."""
    return traps.change_trap(store, traps.trap_named(store, sent.name), name=sent.new_name)


@router.post("/traps/merge", status_code=204)
def merge_traps(store: Opened, sent: shapes.Merging) -> None:
    """Move everything of one trap into another."""
    traps.merge_traps(store, traps.trap_named(store, sent.name), traps.trap_named(store, sent.into))


@router.delete("/traps", status_code=204)
def delete_trap(store: Opened, sent: shapes.Deleting) -> None:
    """Delete a trap with its photos, counts and events."""
    _delete(store, traps.trap_named(store, sent.name), sent)


@router.post("/label")
async def read_label(service: Shared, photo: PhotoFile) -> dict[str, str]:
    """The trap whose printed QR label is in a photo."""

    def work(_threads: int) -> dict[str, str]:
        name = trap_on_label(photo.file.read())
        with Store(service.folder) as store:
            trap = traps.find_trap(store, name)
            return {"trap": trap.label if trap else name}

    return await service.in_turn(work)


@router.get("/sites")
def list_sites(store: Opened) -> list[dict[str, Any]]:
    """Every site. Giving a trap a site makes it."""
    return site_table(store).records()


@router.post("/sites", status_code=204)
def add_site(store: Opened, sent: shapes.NewTraps) -> None:
    """Add a site, or traps to the end of its walk. Those that it has already stay as they are."""
    with store.writing():
        site = sites.add_site(store, sent.name)
        walk = {trap.key: trap.id for trap in walks.walk_of(store, site.id)}
        for name in typed_names(sent.traps):
            if key_of(name) not in walk:
                walk[key_of(name)] = traps.add_trap(store, name, site.name).id
        walks.set_walk(store, site.id, list(walk.values()))


@router.post("/sites/rename", status_code=204)
def rename_site(store: Opened, sent: shapes.Renaming) -> None:
    """Rename a site."""
    sites.rename_site(store, sites.site_named(store, sent.name), sent.new_name)


@router.post("/sites/merge", status_code=204)
def merge_sites(store: Opened, sent: shapes.Merging) -> None:
    """Move one site's traps, treatments and measurements to another."""
    sites.merge_sites(store, sites.site_named(store, sent.name), sites.site_named(store, sent.into))


@router.delete("/sites", status_code=204)
def delete_site(store: Opened, sent: shapes.Deleting) -> None:
    """Delete a site with its traps and all that they hold."""
    _delete(store, sites.site_named(store, sent.name), sent)


@router.get("/classes")
def list_classes(store: Opened) -> list[dict[str, Any]]:
    """Every class."""
    return class_table(store).records()


@router.post("/classes", status_code=204)
def set_class(store: Opened, sent: shapes.ClassChange) -> None:
    """Add a class, or change one."""
    taxa.set_taxon(store, **sent.model_dump(exclude_unset=True))


@router.post("/classes/rename", status_code=204)
def rename_class(store: Opened, sent: shapes.Renaming) -> None:
    """Rename a class. Models and rules that name it keep working."""
    taxa.rename_taxon(store, taxa.taxon_named(store, sent.name), sent.new_name)


@router.post("/classes/merge", status_code=204)
def merge_classes(store: Opened, sent: shapes.Merging) -> None:
    """Make one class's insects and counts another's."""
    taxa.merge_taxa(store, taxa.taxon_named(store, sent.name), taxa.taxon_named(store, sent.into))


@router.delete("/classes", status_code=204)
def delete_class(store: Opened, sent: shapes.Deleting) -> None:
    """Delete a class with its counts by eye."""
    _delete(store, taxa.taxon_named(store, sent.name), sent)
