"""What the job asks of a database. SQLite and PostgreSQL differ only in what is marked here.

SQL takes `?` for a value, and these marks: `{now}`, the database's clock in seconds; `{numbers}`, a
list of integers after IN; `{rows}`, the table `v` in `bulk`; `{least}`; `{skip_locked}`; and the
column types `{id}` and `{rising_id}`, which is never used twice.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

from harvester.errors import DatabaseGone, HarvesterError

_T = TypeVar("_T")

Row = tuple[Any, ...]

#: How long a worker waits for a database that restarts, or for another worker's transaction.
PATIENCE = 600.0


class Database(ABC):
    #: The driver's base exception.
    errors: ClassVar[type[Exception]]
    #: How to name this job to a user. It holds no password.
    label: str

    def __init__(self) -> None:
        #: Asked while waiting; True ends the wait.
        self.should_stop: Callable[[], bool] = lambda: False
        self._in_transaction = False

    def rows(self, sql: str, *values: Any) -> list[Row]:
        return self._persist(lambda: self._execute(sql, values))

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def run(self, sql: str, *values: Any) -> None:
        self.rows(sql, *values)

    def bulk(self, sql: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        """One statement over many rows, inside a transaction. `columns` is `name type, …`."""
        if rows:
            self._bulk(sql, columns, rows)

    def write(self, work: Callable[[], _T], *, exclusive: bool = True) -> _T:
        """Do the work in one transaction, again if the connection breaks: it must bear repeating.

        Exclusive transactions run one at a time. So ids become visible in order, counters are exact,
        and workers cannot deadlock on each other's links.
        """
        if self._in_transaction:
            return work()

        def attempt() -> _T:
            self._in_transaction = True
            try:
                self._begin(exclusive)
                result = work()
                self._execute("COMMIT", ())
            except BaseException:
                self._roll_back()
                raise
            finally:
                self._in_transaction = False
            return result

        return self._persist(attempt)

    def begin_session(self) -> None:
        """Make everything until `end_session` one transaction."""
        self._begin(True)
        self._in_transaction = True

    def end_session(self) -> None:
        self._in_transaction = False
        self._execute("COMMIT", ())

    def _persist(self, action: Callable[[], _T]) -> _T:
        if self._in_transaction:
            return action()
        deadline = None
        while True:
            try:
                return action()
            except self.errors as error:
                cause = " ".join(str(error).split())
                if not self._is_passing(error):
                    raise HarvesterError(f"Cannot use the job {self.label}: {cause}.") from None
                deadline = deadline or time.monotonic() + PATIENCE
                if time.monotonic() > deadline or self.should_stop():
                    raise DatabaseGone(f"The job {self.label} is out of reach: {cause}.") from None
                time.sleep(0.25)

    @abstractmethod
    def has_job(self) -> bool: ...

    @abstractmethod
    def make_room(self) -> None:
        """Before the tables are made."""

    @abstractmethod
    def another(self) -> "Database":
        """A connection for another thread."""

    @abstractmethod
    def lock_folder(self) -> str:
        """Where workers on one machine find each other's lock files."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _execute(self, sql: str, values: Sequence[Any]) -> list[Row]: ...

    @abstractmethod
    def _bulk(self, sql: str, columns: str, rows: Sequence[Sequence[Any]]) -> None: ...

    @abstractmethod
    def _begin(self, exclusive: bool) -> None: ...

    @abstractmethod
    def _roll_back(self) -> None: ...

    @abstractmethod
    def _is_passing(self, error: Exception) -> bool: ...


def names_of(columns: str) -> list[str]:
    return [column.split()[0] for column in columns.split(",")]
