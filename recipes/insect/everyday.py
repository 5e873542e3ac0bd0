"""Real pictures of what is no insect and no trap, gathered from Debian's packages.

Trap photos show few lures, twigs or benches, and a network that has seen only drawn ones learns to
tell drawings from photos.
"""

import io
import subprocess
import tempfile
import zipfile
from pathlib import Path

from PIL import Image

PACKAGES = (
    "tuxpaint-stamps-default", "ufoai-textures", "mate-backgrounds", "lomiri-wallpapers-16.04",
    "plasma-workspace-wallpapers", "fonts-breip", "fonts-bwht", "fonts-dejavu-core",
    "fonts-dkg-handwriting", "fonts-humor-sans", "fonts-kristi", "fonts-rufscript",
)  # fmt: skip
THINGS = ("food", "household", "plants", "clothes", "medical", "hobbies", "sports", "seasonal",
          "symbols/money/euro", "symbols/chess", "military/ammunition")  # fmt: skip
NOT_THINGS = ("spider", "bat", "mirror")
SCENERY = ("BytheWater", "ColdRipple", "ColorfulCups", "DarkestHour", "EveningGlow", "FallenLeaf",
           "Grey", "Kite", "OneStandsOut", "Path", "summer_1am")  # fmt: skip
SHOWING_INSECTS = ("LadyBird", "Dragonfly")
SURFACES = ("tex_material", "tex_nature", "tex_buildings", "tex_furniture", "tex_streets")
SHADER_MAPS = ("_nm", "_gm", "_sm", "_rm")


def gather(folder: Path) -> None:
    """Fill ``folder`` with things, insects, scenery, surfaces and fonts. Needs Debian 12's apt."""
    if (folder / "fonts").exists():
        return
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", *PACKAGES], cwd=scratch, check=True)
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, scratch], check=True)
        _sort(Path(scratch, "usr", "share"), folder)


def _sort(share: Path, folder: Path) -> None:
    stamps = share / "tuxpaint" / "stamps"
    for path in (path for kind in THINGS for path in (stamps / kind).rglob("*.png")):
        if "cartoon" not in path.parts and not any(word in path.stem for word in NOT_THINGS):
            _save(Image.open(path).convert("RGBA"), folder / "things" / path.stem, 192)
    for path in (stamps / "animals" / "insects").glob("*.png"):
        if "slug" not in path.stem:
            _save(Image.open(path).convert("RGBA"), folder / "insects" / path.stem, 256)
    scenery = [*share.glob("backgrounds/*.jpg"), *share.glob("backgrounds/mate/nature/*")]
    for path in scenery:
        if not path.stem.startswith(SHOWING_INSECTS):
            _save(Image.open(path).convert("RGB"), folder / "scenery" / path.stem, 1000)
    for name in SCENERY:
        path = max((share / "wallpapers" / name / "contents" / "images").iterdir())
        _save(Image.open(path).convert("RGB"), folder / "scenery" / name, 1000)
    with zipfile.ZipFile(share / "games" / "ufoai" / "base" / "0textures.pk3") as textures:
        for path in map(Path, textures.namelist()):
            plain = path.suffix == ".jpg" and not path.stem.endswith(SHADER_MAPS)
            if plain and path.parent.name in SURFACES:
                image = Image.open(io.BytesIO(textures.read(path.as_posix()))).convert("RGB")
                if min(image.size) >= 256:
                    _save(image, folder / "surfaces" / path.stem, 256)
    (folder / "fonts").mkdir()
    for path in share.glob("fonts/**/*.[ot]tf"):
        path.rename(folder / "fonts" / path.name)


def _save(image: Image.Image, stem: Path, side: int) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    image.thumbnail((side, side))
    image.save(stem.with_suffix(".webp"), quality=85)
