"""A job in one SQLite file."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from harvester.errors import HarvesterError
from harvester.job.database import Database, Row, names_of

FILE_NAME = "job.sqlite"

_MARKS = {
    "now": "((julianday('now') - 2440587.5) * 86400)",
    "numbers": "(SELECT value FROM json_each(?))",
    "least": "min",
    "skip_locked": "",
    "id": "INTEGER PRIMARY KEY",
    "rising_id": "INTEGER PRIMARY KEY AUTOINCREMENT",
}


@cache
def _dialect(sql: str, columns: str = "") -> str:
    row = ", ".join(f"? AS {name}" for name in names_of(columns)) if columns else ""
    return sql.format(**_MARKS, rows=f"(SELECT {row}) AS v")


class Sqlite(Database):
    errors = sqlite3.Error

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder.absolute()
        self.label = str(folder)
        try:
            # It holds the site's cookies.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (folder / FILE_NAME).exists():
                (folder / FILE_NAME).touch(mode=0o600)
            self._connection = sqlite3.connect(folder / FILE_NAME, timeout=1, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            raise HarvesterError(
                f"Cannot keep the job in {folder}: {error}. Choose another JOBDIR."
            ) from None
        # A killed process loses nothing; a power cut may lose the last commits, which are then made again.
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "cache_size = -32000"):
            self.run(f"PRAGMA {pragma}")
        self.run("PRAGMA wal_autocheckpoint = 10000")

    def has_job(self) -> bool:
        return bool(self.value("SELECT 1 FROM sqlite_master WHERE name = 'job'"))

    def make_room(self) -> None:
        """The file is the job's own."""

    def another(self) -> "Sqlite":
        return Sqlite(self.folder)

    def lock_folder(self) -> str:
        return str(self.folder)

    def close(self) -> None:
        self._connection.close()

    def _execute(self, sql: str, values: Sequence[Any]) -> list[Row]:
        if "{numbers}" in sql:
            values = [msgspec.json.encode(one).decode() if isinstance(one, list) else one for one in values]
        return self._connection.execute(_dialect(sql), values).fetchall()

    def _bulk(self, sql: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        self._connection.executemany(_dialect(sql, columns), rows)

    def _begin(self, exclusive: bool) -> None:
        self._connection.execute("BEGIN IMMEDIATE")

    def _roll_back(self) -> None:
        with suppress(sqlite3.Error):
            self._connection.rollback()

    def _is_passing(self, error: Exception) -> bool:
        return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
