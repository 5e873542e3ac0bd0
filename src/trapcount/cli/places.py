"""``trapcount traps``, ``sites`` and ``classes``."""

from typing import Annotated

import typer
from typer.core import TyperGroup

from trapcount.cli.options import STORE, StoreOption
from trapcount.cli.store import YesOption, delete, given, lists, opened, say
from trapcount.core.choices import Role, TrapKind


class _NameMeansSet(TyperGroup):
    """``classes NAME`` is ``classes set NAME``, wherever its options stand."""

    def parse_args(self, ctx: typer.Context, args: list[str]) -> list[str]:  # type: ignore[override]
        words = [
            word
            for before, word in zip(["", *args], args, strict=False)
            if not word.startswith("-") and (not before.startswith("--") or "=" in before)
        ]
        named = words and words[0] not in self.commands
        return super().parse_args(ctx, ["set", *args] if named else args)


traps_app, sites_app = typer.Typer(name="traps"), typer.Typer(name="sites")
classes_app = typer.Typer(name="classes", cls=_NameMeansSet)
IntoArgument = Annotated[str, typer.Argument(metavar="INTO")]


@traps_app.callback(invoke_without_command=True)
def traps(context: typer.Context, store: StoreOption = STORE) -> None:
    """List the traps; or set, rename, merge or delete one."""
    from trapcount.cli.terminal import print_table
    from trapcount.export.tables import trap_table

    if lists(context, store):
        with opened(store) as own:
            print_table(*trap_table(own))


@traps_app.command("set")
def set_trap(
    name: str,
    store: StoreOption = STORE,
    site: str | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
    timezone: Annotated[str | None, typer.Option(help="Such as Europe/Amsterdam.")] = None,
    card_width: Annotated[float | None, typer.Option(help="In centimetres.")] = None,
    card_height: Annotated[float | None, typer.Option(help="In centimetres.")] = None,
    kind: Annotated[
        TrapKind | None, typer.Option(help="'emptied' if it is emptied after each photo.")
    ] = None,
    lure: Annotated[str | None, typer.Option(help="The species that its lure attracts.")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Alert at this many pests per week; 0 for never.")
    ] = None,
) -> None:
    """Add a trap or change it. For a name that another site has too, write SITE/NAME.

    Example: trapcount traps set north --site orchard --lure "codling moth"
    """
    from trapcount.store import traps

    place = given(site=site, latitude=latitude, longitude=longitude, timezone=timezone)
    card = given(card_width=card_width, card_height=card_height, kind=kind, lure=lure)
    limit = {} if threshold is None else {"threshold": threshold or None}
    with opened(store, create=True) as own:
        sites = {trap.id: trap.site for trap in traps.all_traps(own)}
        trap = traps.set_trap(own, name, **place, **card, **limit)
    if (old := sites.get(trap.id)) and trap.site and old != trap.site:
        say(f"Moved from {old} to {trap.site}. For a second trap {trap.name}, write SITE/NAME.")


@traps_app.command("rename")
def rename_trap(name: str, new_name: str, store: StoreOption = STORE) -> None:
    """Rename a trap. Its folder and the rules that name it keep working."""
    from trapcount.store.traps import change_trap, trap_named

    with opened(store) as own:
        change_trap(own, trap_named(own, name), name=new_name)


@traps_app.command("merge")
def merge_traps(name: str, into: IntoArgument, store: StoreOption = STORE) -> None:
    """Move everything of one trap into another."""
    from trapcount.store import traps

    with opened(store) as own:
        traps.merge_traps(own, traps.trap_named(own, name), traps.trap_named(own, into))


@traps_app.command("delete")
def delete_trap(name: str, store: StoreOption = STORE, yes: YesOption = False) -> None:
    """Delete a trap with its photos, counts and events."""
    from trapcount.store.traps import trap_named

    delete(store, lambda own: trap_named(own, name), yes)


@sites_app.callback(invoke_without_command=True)
def sites(context: typer.Context, store: StoreOption = STORE) -> None:
    """List the sites; or rename, merge or delete one."""
    from trapcount.cli.terminal import print_table
    from trapcount.export.tables import site_table

    if lists(context, store):
        with opened(store) as own:
            print_table(*site_table(own))


@sites_app.command("rename")
def rename_site(name: str, new_name: str, store: StoreOption = STORE) -> None:
    """Rename a site. The rules that name it keep working."""
    from trapcount.store import sites

    with opened(store) as own:
        sites.rename_site(own, sites.site_named(own, name), new_name)


@sites_app.command("merge")
def merge_sites(name: str, into: IntoArgument, store: StoreOption = STORE) -> None:
    """Move one site's traps, treatments and measurements to another."""
    from trapcount.store import sites

    with opened(store) as own:
        sites.merge_sites(own, sites.site_named(own, name), sites.site_named(own, into))


@sites_app.command("delete")
def delete_site(name: str, store: StoreOption = STORE, yes: YesOption = False) -> None:
    """Delete a site with its traps and all that they hold."""
    from trapcount.store.sites import site_named

    delete(store, lambda own: site_named(own, name), yes)


@classes_app.callback(invoke_without_command=True)
def classes(context: typer.Context, store: StoreOption = STORE) -> None:
    """List the classes; or set, rename, merge or delete one.

    Example: trapcount classes MR --role beneficial
    """
    from trapcount.cli.terminal import print_table
    from trapcount.export.tables import class_table

    if lists(context, store):
        with opened(store) as own:
            print_table(*class_table(own))


@classes_app.command("set")
def set_class(
    name: str,
    store: StoreOption = STORE,
    scientific_name: str | None = None,
    role: Annotated[Role | None, typer.Option(help="'neither' for by-catch.")] = None,
    parent: Annotated[str | None, typer.Option(help="The wider class that it is part of.")] = None,
) -> None:
    """Add a class or change it. The word 'set' can be left out."""
    from trapcount.cli.terminal import print_table
    from trapcount.export.tables import class_table
    from trapcount.store.taxa import set_taxon

    with opened(store, create=True) as own:
        set_taxon(own, name, **given(scientific_name=scientific_name, role=role, parent=parent))
        print_table(*class_table(own))


@classes_app.command("rename")
def rename_class(name: str, new_name: str, store: StoreOption = STORE) -> None:
    """Rename a class. Models and rules that name it keep working."""
    from trapcount.store import taxa

    with opened(store) as own:
        taxa.rename_taxon(own, taxa.taxon_named(own, name), new_name)


@classes_app.command("merge")
def merge_classes(name: str, into: IntoArgument, store: StoreOption = STORE) -> None:
    """Make one class's insects and counts another's."""
    from trapcount.store import taxa

    with opened(store) as own:
        taxa.merge_taxa(own, taxa.taxon_named(own, name), taxa.taxon_named(own, into))


@classes_app.command("delete")
def delete_class(name: str, store: StoreOption = STORE, yes: YesOption = False) -> None:
    """Delete a class with its counts by eye."""
    from trapcount.store.taxa import taxon_named

    delete(store, lambda own: taxon_named(own, name), yes)
