"""Files: writing them so that a crash never leaves half of one, and telling them apart."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT_NAME = 50
"""So many last characters of a file's name go into its draft's, which must fit in 255 bytes."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path to write; it takes the place of ``path`` only if the block succeeds."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}.{path.name[-DRAFT_NAME:]}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft), draft):  # the user knows it by its own name
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def seen_from(folder: Path, path: Path) -> str:
    """``path`` relative to ``folder``, with ``/``; whole if it is on another Windows drive."""
    try:
        return os.path.relpath(path, folder).replace(os.path.sep, "/")
    except ValueError:
        return path.as_posix()


def digest_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_unchanged(path: Path, digest: str) -> bool:
    return path.is_file() and digest_of(path) == digest
