"""A job in a PostgreSQL schema of its own."""

import tempfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import Identifier

from harvester.errors import BadInput, HarvesterError
from harvester.job.database import Database, Row, names_of

_MARKS = {
    "now": "extract(epoch FROM clock_timestamp())::float8",
    "numbers": "(SELECT unnest(?::bigint[]))",
    "least": "least",
    "skip_locked": "FOR UPDATE SKIP LOCKED",
    "id": "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
    "rising_id": "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
}
#: Both ends notice a cut connection within seconds.
_CONNECTION = {
    "connect_timeout": 5,
    "tcp_user_timeout": 8000,
    "keepalives_idle": 3,
    "keepalives_interval": 1,
    "application_name": "harvester",
}
_SESSION = {
    # A frozen or cut-off worker must not keep the job locked.
    "idle_in_transaction_session_timeout": "5s",
    "tcp_user_timeout": "5s",
    "tcp_keepalives_idle": "2s",
    "tcp_keepalives_interval": "1s",
    # Plans are made while the tables are still tiny, and kept while they grow.
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
}
_LONGEST_NAME = 50


@cache
def _dialect(sql: str, columns: str = "") -> bytes:
    table = ""
    if columns:
        arrays = ", ".join(f"?::{column.split()[1]}[]" for column in columns.split(","))
        table = f"unnest({arrays}) AS v({', '.join(names_of(columns))})"
    return (
        sql.format(**_MARKS, rows=table).replace("%", "%%").replace("?", "%b" if columns else "%s").encode()
    )


class Postgres(Database):
    errors = psycopg.Error

    def __init__(self, address: str, name: str) -> None:
        super().__init__()
        if not 0 < len(name.encode()) <= _LONGEST_NAME:
            raise BadInput(f"Name the job with -s HARVESTER_JOB=…, in at most {_LONGEST_NAME} letters.")
        try:
            self._parameters: dict[str, Any] = _CONNECTION | conninfo_to_dict(address)
        except psycopg.Error:
            # The driver's message quotes the address, password and all.
            raise BadInput("HARVESTER_DATABASE must look like postgresql://user@host/database.") from None
        if "@" in str(self._parameters.get("host")) or "@" in str(self._parameters.get("dbname")):
            raise BadInput("In the password of HARVESTER_DATABASE, write @ as %40 and / as %2F.")
        self._address, self._name = address, name
        self._schema = f"harvester_{name}"
        self.label = f"'{name}'"
        try:
            self._connection = self._connect()
        except psycopg.Error as error:
            cause = " ".join(str(error).split())
            raise HarvesterError(f"Cannot connect to HARVESTER_DATABASE: {cause}") from None

    def has_job(self) -> bool:
        return bool(
            self.value("SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'job'", self._schema)
        )

    def make_room(self) -> None:
        self._live().execute(f"CREATE SCHEMA IF NOT EXISTS {Identifier(self._schema).as_string()}".encode())

    def another(self) -> "Postgres":
        return Postgres(self._address, self._name)

    def lock_folder(self) -> str:
        return tempfile.gettempdir()

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> psycopg.Connection[Row]:
        connection = psycopg.connect(autocommit=True, **self._parameters)
        session = _SESSION | {"search_path": Identifier(self._schema).as_string()}
        connection.execute(
            "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS v(name, value)",
            (list(session), list(session.values())),
        )
        return connection

    def _live(self) -> psycopg.Connection[Row]:
        if self._connection.closed:
            self._connection = self._connect()
        return self._connection

    def _execute(self, sql: str, values: Sequence[Any]) -> list[Row]:
        cursor = self._live().execute(_dialect(sql), values, binary=True)
        return cursor.fetchall() if cursor.description else []

    def _bulk(self, sql: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        self._connection.execute(_dialect(sql, columns), [list(column) for column in zip(*rows, strict=True)])

    def _begin(self, exclusive: bool) -> None:
        lock = f"; SELECT pg_advisory_xact_lock({zlib.crc32(self._schema.encode())})" if exclusive else ""
        self._live().execute(f"BEGIN{lock}".encode(), prepare=False)

    def _roll_back(self) -> None:
        with suppress(psycopg.Error):
            self._connection.rollback()

    def _is_passing(self, error: Exception) -> bool:
        return self._connection.closed or isinstance(error, psycopg.errors.DeadlockDetected)
