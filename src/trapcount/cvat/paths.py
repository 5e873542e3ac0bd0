"""Folders that appear whole, and file names that are safe here and on the server."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from trapcount.core.errors import TrapcountError
from trapcount.core.folders import is_photo_name
from trapcount.core.names import FreeNames

LONGEST_NAME = 200
"""In bytes; most file systems allow 255."""


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """Yield a draft folder to fill; its files move to ``out`` only if the block succeeds."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise TrapcountError(f"{out} already holds files; choose a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=out) as draft:
        yield Path(draft)
        for path in list(Path(draft).iterdir()):
            path.rename(out / path.name)


class Names:
    """Turns paths into single file names of photos, under stems that no two share."""

    def __init__(self) -> None:
        self._stems = FreeNames()

    def take(self, path: str) -> str:
        flat = re.sub(r"[^\w .,()+-]+", "_", unicodedata.normalize("NFC", path))
        flat = flat.encode()[-LONGEST_NAME:].decode(errors="ignore").lstrip(". ") or "photo"
        name = PurePosixPath(flat if is_photo_name(flat) else f"{flat}.jpg")
        return self._stems.take(name.stem) + name.suffix
