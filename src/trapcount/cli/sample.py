"""``trapcount sample``."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from trapcount.cli.count import count
from trapcount.cli.store import opened, say


def sample(
    folder: Annotated[Path, typer.Argument(file_okay=False)] = Path("trapcount-sample"),
    season: Annotated[
        bool, typer.Option("--season", help="Draw a season at three sites, for the web app.")
    ] = False,
) -> None:
    """Draw a card with flies on it, and count it. The card is a drawing, not a photo."""
    if season:
        _season(folder / "season")
    else:
        _card(folder)


def _card(folder: Path) -> None:
    from PIL import Image

    from trapcount.core.files import replacing
    from trapcount.sample import drawn_card

    pixels, boxes = drawn_card()
    path = folder / "drawn-card.jpg"
    with replacing(path) as draft:
        Image.fromarray(pixels).save(draft, quality=92)
    print(f"Drew a card with {len(boxes)} flies. It is a drawing, not a photo.\n")
    count([path], draw=folder / "boxed")
    print(f"See the boxes in {folder / 'boxed' / path.name}")


def _season(folder: Path) -> None:
    """A store that is there already may hold the user's own entries by now."""
    from trapcount.sample_season import draw_photos, draw_season

    if folder.exists():
        say(f"{folder} is there already, and stays as it is. Delete it for a fresh season.")
    else:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            with opened(draft := Path(scratch, "store"), create=True) as store:
                draw_season(store)
                draw_photos(store, draft / "drawn")
            draft.rename(folder)
        print("Drew a season at three sites. Its counts, photos and action levels are made up.")
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    say(f"Explore it with: {quoted(['trapcount', 'serve', '--store', str(folder)])}")
