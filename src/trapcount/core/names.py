"""File names that no two files share, even where the file system ignores case."""

import unicodedata


class FreeNames:
    def __init__(self) -> None:
        self._last_number: dict[str, int] = {}

    def take(self, stem: str) -> str:
        """``stem`` the first time, then ``stem-2``, ``stem-3`` and so on."""
        name = stem
        while _key(name) in self._last_number:
            self._last_number[_key(stem)] += 1
            name = f"{stem}-{self._last_number[_key(stem)]}"
        self._last_number[_key(name)] = 1
        return name


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
