"""A model as one file: a zip of its folder, which is unpacked on first use."""

import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from platformdirs import user_data_path

from trapcount.core.errors import ModelError
from trapcount.core.files import digest_of

SUFFIXES = (".trapcount", ".zip")
CARD_FILE = "README.md"
MOST_BYTES = 2 * 10**9


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.is_file()


def unpacked(path: Path, settings_file: str, other_files: Collection[str]) -> Path:
    """A lasting folder with those of the named files that the zip holds. No other is written.

    It lasts because a store goes on counting with its model, wherever the file has gone.
    """
    home = os.environ.get("TRAPCOUNT_MODELS") or user_data_path("trapcount", False) / "models"
    folder = Path(home, digest_of(path)[:16], re.sub(r"^\.+", "_", path.stem))
    try:
        with zipfile.ZipFile(path) as archive:
            members = _members(archive, settings_file, other_files)
            if not members:
                raise ModelError(f"{path} is not a packed model: it needs one {settings_file}.")
            if sum(member.file_size for member in members.values()) > MOST_BYTES:
                raise ModelError(f"{path} unpacks to more than {MOST_BYTES // 10**9} GB.")
            if not all(_is_whole(folder / name, member) for name, member in members.items()):
                _extract(archive, members, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise ModelError(f"{path} is cut short or damaged ({error}).") from None
    except OSError as error:
        raise ModelError(
            f"{path} cannot be unpacked into {home}: {error.strerror or error}. "
            "TRAPCOUNT_MODELS names another folder."
        ) from None
    return folder


def _members(
    archive: zipfile.ZipFile, settings_file: str, other_files: Collection[str]
) -> dict[str, zipfile.ZipInfo]:
    """Those beside the topmost settings: a file manager zips a folder with its name in front."""
    by_path = {PurePosixPath(member.filename): member for member in archive.infolist()}
    places = [path.parent for path in by_path if path.name == settings_file]
    top = [place for place in places if len(place.parts) == min(len(p.parts) for p in places)]
    if len(top) != 1:
        return {}
    wanted = (*other_files, CARD_FILE, settings_file)
    return {name: by_path[top[0] / name] for name in wanted if top[0] / name in by_path}


def _is_whole(file: Path, member: zipfile.ZipInfo) -> bool:
    return file.is_file() and zlib.crc32(file.read_bytes()) == member.CRC


def _extract(archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo], folder: Path) -> None:
    """Each file appears whole, since other processes may be unpacking the same model."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as drafts:
        for name, member in members.items():
            with archive.open(member) as source, Path(drafts, name).open("wb") as draft:
                shutil.copyfileobj(source, draft)
        for name in members:
            Path(drafts, name).replace(folder / name)
