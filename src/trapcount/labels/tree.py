"""The files of a data set, and pairing label files with their photos."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath

from trapcount.core.choices import Split
from trapcount.core.errors import LabelError
from trapcount.core.folders import is_photo_name, shared_start, walk
from trapcount.core.names import folded

MAX_LABEL_BYTES = 1_000_000_000
SPLIT_NAMES: dict[str, Split] = {
    "train": "train", "training": "train",
    "val": "valid", "valid": "valid", "validation": "valid",
    "test": "test", "testing": "test",
}  # fmt: skip


class UnreadableFile(LabelError):
    """A reader that can do without the file lists ``cause`` among its problems."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path} {self.cause}."


def split_named(*names: str) -> Split | None:
    """The split that names such as ``val2017`` or ``instances_train`` speak of; the last wins."""
    words = re.findall("[a-z]+", " ".join(names).lower())
    return next((SPLIT_NAMES[word] for word in reversed(words) if word in SPLIT_NAMES), None)


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_LABEL_BYTES:
            raise UnreadableFile(path, "is larger than the limit of 1 GB for a label file")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableFile(path, f"cannot be read ({error.strerror})") from None


def read_lines(path: Path, strip: bool = True) -> list[str]:
    """Every line; blank ones too, so that they can be numbered."""
    try:
        return [
            line.strip() if strip else line
            for line in read_bytes(path).decode("utf-8-sig").splitlines()
        ]
    except UnicodeDecodeError:
        raise UnreadableFile(
            path, "is not UTF-8 text: save it as UTF-8 (in Excel, 'CSV UTF-8')"
        ) from None


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(folded(name).strip().replace("\\", "/")).parts


@lru_cache(100_000)
def _folder_fit(
    folder: str, label_folder: str, wanted: tuple[str, ...], split: Split | None
) -> tuple[int, ...]:
    """How well a photo's folder suits a label file. Cameras repeat names in many folders."""
    own = _parts(folder)
    return (
        shared_start([own[::-1], wanted[::-1]]),
        folder == label_folder,
        len(set(_parts(label_folder)).intersection(own)),
        split_named(*own[-2:]) == split,
    )


_Entry = tuple[Path, str, str, str]
Fit = tuple[bool, tuple[int, ...], bool]
"""How well a photo suits a name in a label file. Greater is better."""


def _entry(photo: Path) -> _Entry:
    return photo, os.path.normpath(photo), photo.parent.as_posix(), folded(photo.name)


def _fits(entries: Iterable[_Entry], name: str, source: Path, split: Split | None) -> list[Fit]:
    wanted = _parts(name) or ("",)
    stated = os.path.normpath(source.parent / name.replace("\\", "/"))
    asked = source.parent.as_posix(), wanted[:-1], split or split_named(*source.parts[-2:])
    return [
        (path == stated, _folder_fit(folder, *asked), own_name == wanted[-1])
        for _, path, folder, own_name in entries
    ]


def fit_of(photo: Path, name: str, source: Path, split: Split | None) -> Fit:
    return _fits([_entry(photo)], name, source, split)[0]


class PhotoIndex:
    """Finds photos by the names that label files and lists use for them."""

    def __init__(self, photos: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[_Entry]] = defaultdict(list)
        for photo in photos:
            self._by_stem[folded(photo.stem)].append(_entry(photo))

    def find(self, name: str, source: Path, split: Split | None = None) -> list[Path]:
        """The best fits for ``name`` as written in ``source``: more than one if it is ambiguous."""
        last = (_parts(name) or ("",))[-1]
        entries = self._by_stem.get(PurePosixPath(last).stem if is_photo_name(last) else last, [])
        if len(entries) < 2:
            return [photo for photo, *_ in entries]
        fits = _fits(entries, name, source, split)
        best = max(fits)
        return [entry[0] for entry, fit in zip(entries, fits, strict=True) if fit == best]


class Tree:
    """A data set's folder. Given one label file instead, only that file's labels are read."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise LabelError(f"{path} does not exist.")
        self.only = path if path.is_file() else None
        self.folder = path.parent if self.only else path
        if self.only and self.folder.absolute().name.lower() == "annotations":
            self.folder = self.folder.parent if self.folder.name else Path("..")

    @cached_property
    def files(self) -> list[Path]:
        return list(walk(self.folder))

    @cached_property
    def photos(self) -> list[Path]:
        return [path for path in self.files if is_photo_name(path.name)]

    @cached_property
    def index(self) -> PhotoIndex:
        return PhotoIndex(self.photos)

    def with_suffix(self, *suffixes: str) -> list[Path]:
        whole = self.only is None or self.only.suffix.lower() in (".yaml", ".yml")
        files = [self.only] if self.only and not whole else self.files
        return [path for path in files if path.suffix.lower() in suffixes]

    def split_of(self, path: Path) -> Split | None:
        """The split that a file's folders put it in."""
        inside = (
            path.parent.parts[len(self.folder.parts) :] if path.is_relative_to(self.folder) else ()
        )
        return split_named(*inside)
