"""The errors that trapcount raises on purpose. Each message is one line meant for the user."""

from collections.abc import Iterator
from contextlib import contextmanager


class TrapcountError(Exception):
    """Something that the user can mend."""


class PhotoError(TrapcountError):
    """A file cannot be read as a photo."""


class ModelError(TrapcountError):
    """A model is missing, damaged or of an unknown kind."""


class LabelError(TrapcountError):
    """Labels cannot be read or used."""


class NoLabels(LabelError):
    """A folder holds no labels at all."""


class StoreError(TrapcountError):
    """The store, or something to be put into it, cannot be used."""


class SheetError(StoreError):
    """A sheet cannot be read, or could be read in more than one way."""


class Missing(StoreError):
    """The store has no such trap or photo."""


class Conflict(StoreError):
    """Somebody else changed it first."""


class StoreFault(StoreError):
    """The store's file is damaged, locked or cannot be written."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the imports of an extra: if one is missing, say how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TrapcountError(
            f"This needs the {extra} extra ({error.name} is missing). "
            f'In the trapcount folder, run: pip install ".[{extra}]"'
        ) from None
