"""What a store has learned from the insects that people named in it."""

import json
from typing import Literal, NamedTuple

from trapcount.store.database import Store

Mode = Literal[b"counting", b"suggesting"]


class Lesson(NamedTuple):
    digest: str = ""
    """Of all that it was learned from; empty if nothing was."""
    counted: tuple[str | None, ...] = ()
    """The taxa whose suggestions go into counts. None stands for what is not an insect."""
    doubted: tuple[str, ...] = ()
    """Those of them that have done poorly, or have too few examples to tell."""


def mode_of(store: Store) -> bytes | None:
    """None until a person first names insects in order to teach."""
    return store.setting("teaching")


def set_mode(store: Store, mode: Mode) -> None:
    store.set_setting("teaching", mode)


def lesson_of(store: Store) -> Lesson:
    digest, *lists = json.loads(store.setting("lesson") or json.dumps(Lesson()))
    return Lesson(digest, *map(tuple, lists))


def put_lesson(store: Store, lesson: Lesson, namer: bytes | None, trust: bytes | None) -> None:
    with store.writing():
        store.set_setting("lesson", json.dumps(lesson).encode())
        store.set_setting("namer", namer)
        store.set_setting("trust", trust)


def tuned_models(store: Store) -> list[str]:
    """Those that were fine-tuned on this store. Their names are better than a lesson's."""
    return list(json.loads(store.setting("tuned") or "[]"))


def add_tuned(store: Store, model: str) -> None:
    store.set_setting("tuned", json.dumps([*tuned_models(store), model]).encode())


def use_looks(store: Store, kind: str) -> None:
    """Looks of another kind cannot be compared with new ones. They go, with all learned of them."""
    if store.setting("looks") != kind.encode():
        with store.writing():
            if store.setting("looks") != kind.encode():
                store.run("DELETE FROM looks")
                put_lesson(store, Lesson(), None, None)
                store.set_setting("looks", kind.encode())
