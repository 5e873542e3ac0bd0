import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from trapcount.cli import main
from trapcount.sample import drawn_card

sys.path.insert(0, str(Path(__file__).parent))


@pytest.fixture(scope="session")
def small_card(tmp_path_factory):
    """A card with 12 flies: upright, and stored on its side with an EXIF rotation."""
    pixels, boxes = drawn_card(12)
    pixels[170:220, 725:775] = pixels[170:220, 625:675]  # no hanging hole, which can pass for a fly
    folder = tmp_path_factory.mktemp("card")
    image = Image.fromarray(pixels).reduce(2)
    image.save(folder / "upright.jpg", quality=95)
    exif = Image.Exif()
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(folder / "turned.jpg", quality=95, exif=exif)
    return SimpleNamespace(
        upright=folder / "upright.jpg",
        turned=folder / "turned.jpg",
        boxes=boxes / 2,
        card=[175, 75, 575, 925],
    )


@pytest.fixture
def server(monkeypatch):
    from stand_in_server import TOKEN, Server

    for name in ("CVAT_HOST", "CVAT_USER", "CVAT_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CVAT_ACCESS_TOKEN", TOKEN)
    with Server() as running:
        yield running


@pytest.fixture
def trapcount(monkeypatch, capsys):
    """Run the command in this process, which spares each test the SDK's slow import."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["trapcount", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run
