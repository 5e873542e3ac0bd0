"""File names that no two files share, even where the file system ignores case."""

import unicodedata


class FreeNames:
    def __init__(self) -> None:
        self._last_number: dict[str, int] = {}

    def take(self, stem: str) -> str:
        """``stem`` the first time, then ``stem-2``, ``stem-3`` and so on."""
        name = stem
        while folded(name) in self._last_number:
            self._last_number[folded(stem)] += 1
            name = f"{stem}-{self._last_number[folded(stem)]}"
        self._last_number[folded(name)] = 1
        return name


def folded(name: str) -> str:
    """The same for all spellings that a file system may take for one name."""
    return unicodedata.normalize("NFC", name).casefold()
