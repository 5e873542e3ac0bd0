"""The store: a folder with one SQLite file and the alert rules."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

from trapcount.core.choices import DEFAULT_STORE
from trapcount.core.errors import StoreError, StoreFault
from trapcount.core.files import replacing

HERE = Path(__file__).parent
MIGRATIONS = (HERE / "schema_1.sql",)
"""Script n brings a store from format version n - 1 to n. Released scripts never change."""
DATABASE_FILE, RULES_FILE = "trapcount.db", "rules.toml"
LOCK_SECONDS = 600


class Store:
    """An open store; use it in a ``with`` block. Each thread or process opens its own."""

    def __init__(self, folder: str | Path = DEFAULT_STORE, create: bool = True) -> None:
        self.folder = Path(folder)
        self._path = self.folder / DATABASE_FILE
        if not create and not self._path.exists():
            raise StoreError(f"No store in {self.folder}: 'trapcount ingest' makes one.")
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self._db = sqlite3.connect(
                self._path, LOCK_SECONDS, isolation_level=None, check_same_thread=False
            )
        self._db.row_factory = sqlite3.Row
        self.run("PRAGMA foreign_keys = ON")
        if self._version() != len(MIGRATIONS):
            self._migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def run(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._explained():
            return self._db.execute(statement, values).fetchall()

    def run_each(
        self, statement: str, rows: Iterable[Sequence[object] | Mapping[str, Any]]
    ) -> None:
        with self._explained():
            self._db.executemany(statement, rows)

    def put(self, table: str, *rows: Mapping[str, Any], keep: bool = False) -> None:
        """Insert rows. One with the same key is updated in these columns, or kept if ``keep``."""
        if rows:
            columns = list(rows[0])
            updates = ", ".join(f"{column} = excluded.{column}" for column in columns)
            statement = (
                f"INSERT INTO {table} ({', '.join(columns)}) VALUES (:{', :'.join(columns)}) "
                f"ON CONFLICT DO {'NOTHING' if keep else f'UPDATE SET {updates}'}"
            )
            self.run_each(statement, rows)

    def writing(self) -> AbstractContextManager[None]:
        """All of the block is stored, or none. Other writers wait; inner blocks join the outer."""
        return self._transaction("IMMEDIATE")

    def reading(self) -> AbstractContextManager[None]:
        """The block sees the store as it was at one moment."""
        return self._transaction("DEFERRED")

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        self.run(f"BEGIN {kind}")
        with self._explained(), self._db:
            yield

    def _version(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    def _migrate(self) -> None:
        with self.writing():
            version = self._version()
            if version > len(MIGRATIONS):
                raise StoreError(f"{self._path} has format version {version}: upgrade trapcount.")
            for script in MIGRATIONS[version:]:
                # One by one, since executescript would end the transaction.
                for statement in script.read_text("utf-8").split(";\n"):
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")
            if not (self.folder / RULES_FILE).exists():
                with replacing(self.folder / RULES_FILE) as draft:
                    draft.write_bytes((HERE / RULES_FILE).read_bytes())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise StoreError(f"{error.object!r} is not valid text.") from None
        except sqlite3.Error as error:
            hint = ": is the disk full?" if "disk I/O" in str(error) else "."
            raise StoreFault(f"{self._path}: {error}{hint}") from error
