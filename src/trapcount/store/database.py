"""The store: a folder with one SQLite file and the alert rules."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

from trapcount.core.choices import DATABASE_FILE, DEFAULT_STORE
from trapcount.core.errors import StoreError, StoreFault
from trapcount.core.files import replacing

HERE = Path(__file__).parent
FORMAT_VERSION = 3
RULES_FILE = "rules.toml"
OLD_COPY = "trapcount.format-{}.db"
LOCK_SECONDS = 600
OLDEST_SQLITE = (3, 35)
"""It brought RETURNING, and ON CONFLICT DO UPDATE with no target."""
AMONG = "IN (SELECT value FROM json_each(?))"
"""Takes a JSON list, which may be longer than SQLite's limit on parameters."""


class Store:
    """An open store; use it in a ``with`` block. Each thread or process opens its own.

    Only this package calls `run`, `run_each` and `put`.
    """

    def __init__(self, folder: str | Path = DEFAULT_STORE, create: bool = True) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise StoreError(
                f"A store needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this "
                f"Python has {sqlite3.sqlite_version}. Install a newer Python, as from python.org "
                "or conda."
            )
        self.folder = Path(folder)
        self.touched: set[int] = set()
        """The traps whose photos this connection has left to be followed again."""
        self._path = self.folder / DATABASE_FILE
        if not create and not self._path.exists():
            raise StoreError(f"No store in {self.folder}: 'trapcount ingest' makes one.")
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self._db = self._connected()
        try:
            if self._version() != FORMAT_VERSION:
                self._migrate()
            # Only now: while they are on, rebuilding a table deletes the rows that refer to it.
            self.run("PRAGMA foreign_keys = ON")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def run(self, statement: str, *values: object) -> list[Any]:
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

    def update(self, table: str, id_: object, fields: Mapping[str, Any]) -> None:
        if fields:
            columns = ", ".join(f"{column} = ?" for column in fields)
            self.run(f"UPDATE {table} SET {columns} WHERE id = ?", *fields.values(), id_)

    def setting(self, name: str) -> bytes | None:
        rows = self.run("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set_setting(self, name: str, value: bytes | None) -> None:
        if value is None:
            self.run("DELETE FROM settings WHERE name = ?", name)
        elif value != self.setting(name):
            self.put("settings", {"name": name, "value": value})

    def writing(self) -> AbstractContextManager[None]:
        """All of the block is stored, or none. Other writers wait; inner blocks join the outer."""
        return self._transaction("IMMEDIATE")

    @contextmanager
    def trying(self) -> Iterator[None]:
        """As `writing`, but nothing of the block is kept."""
        touched = set(self.touched)
        with self.writing():
            self.run("SAVEPOINT trial")
            yield
            self.run("ROLLBACK TO trial")
        self.touched = touched

    def reading(self) -> AbstractContextManager[None]:
        """The block sees the store as it was at one moment, and waits for no writer."""
        return self._transaction("DEFERRED")

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        self.run(f"BEGIN {kind}")
        with self._explained(), self._db:
            yield

    def _connected(self) -> sqlite3.Connection:
        def connect(options: str) -> sqlite3.Connection:
            address = f"{self._path.resolve().as_uri()}?{options}"
            db = sqlite3.connect(
                address, LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            try:
                db.execute("PRAGMA user_version")
            except sqlite3.Error:
                db.close()
                raise
            return db

        try:
            return connect("mode=rwc")
        except sqlite3.OperationalError:
            # A full or read-only disk has no room for the log's index, but can still be read.
            log = self._path.with_name(f"{DATABASE_FILE}-wal")
            if log.exists() and log.stat().st_size:
                raise
            return connect("immutable=1")

    def _version(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    def _migrate(self) -> None:
        """In one transaction, so that a kill leaves the old store as it was."""
        if (version := self._version()) > FORMAT_VERSION:
            raise StoreError(f"{self._path} has format version {version}: upgrade trapcount.")
        self._use_log()
        with self.writing():
            if (version := self._version()) == FORMAT_VERSION:
                return
            if version:
                self._keep_copy(version)
            if version == 1:
                from trapcount.store.migration import from_format_1

                from_format_1(self)
            elif version == 2:
                from trapcount.store.migration import from_format_2

                from_format_2(self)
            else:
                self.create_tables()
            self.run(f"PRAGMA user_version = {FORMAT_VERSION}")
            if not (self.folder / RULES_FILE).exists():
                with replacing(self.folder / RULES_FILE) as draft:
                    draft.write_bytes((HERE / RULES_FILE).read_bytes())

    def _use_log(self) -> None:
        """With a write-ahead log, readers never wait. SQLite does not queue for this switch."""
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                self.run("PRAGMA journal_mode = WAL")
            except StoreFault as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
            else:
                return

    def _keep_copy(self, version: int) -> None:
        with replacing(self.folder / OLD_COPY.format(version)) as draft:
            source, copy = self._connected(), sqlite3.connect(draft)
            try:
                source.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")
            finally:
                source.close()
                copy.close()

    def create_tables(self, after: int = 0) -> None:
        """Those of the formats ``after`` this one. Format 2 has the first; later ones add to it."""
        for version in range(max(after + 1, 2), FORMAT_VERSION + 1):
            # One by one, since executescript would end the transaction.
            for statement in (HERE / f"schema_{version}.sql").read_text("utf-8").split(";\n"):
                self.run(statement)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise StoreError(f"{error.object!r} is not valid text.") from None
        except OverflowError:
            raise StoreError("That number is too large.") from None
        except sqlite3.Error as error:
            full = any(sign in str(error) for sign in ("disk I/O", "readonly"))
            hint = ": is the disk full or read-only?" if full else "."
            raise StoreFault(f"{self._path}: {error}{hint}") from error
