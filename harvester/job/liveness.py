"""How others know that a worker lives: a lock file on its machine, and a heartbeat in the job."""

import sqlite3
import threading
import uuid
from contextlib import closing, suppress
from pathlib import Path

from harvester.errors import HarvesterError
from harvester.job.database import Database

HEARTBEAT = 2.0


class Lock:
    """The system releases it when the process dies. SQLite is the file lock that every platform has."""

    def __init__(self, folder: str) -> None:
        self.path = Path(folder, f"harvester-{uuid.uuid4().hex}.lock")
        try:
            self._connection = _lock(self.path, "rwc")
        except sqlite3.Error as error:
            raise HarvesterError(f"Cannot write in {folder}: {error}.") from None

    def release(self) -> None:
        self.path.unlink(missing_ok=True)
        self._connection.close()


def _lock(path: Path, mode: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.as_uri()}?mode={mode}", uri=True, timeout=0, isolation_level=None)
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def is_abandoned(name: str, folder: str) -> bool:
    """False also if the file is on another machine."""
    try:
        with closing(_lock(Path(folder, name), "rw")):
            return True
    except sqlite3.Error:
        return False


class Heartbeat(threading.Thread):
    """It has a thread of its own, so that one long page does not look like death."""

    def __init__(self, db: Database, lock: str) -> None:
        super().__init__(daemon=True, name="heartbeat")
        self.stopped = threading.Event()
        self._connect = db.another
        self._lock_name = lock

    def run(self) -> None:
        while not self.stopped.wait(HEARTBEAT):
            with suppress(HarvesterError), closing(self._connect()) as db:
                db.should_stop = self.stopped.is_set
                while not self.stopped.is_set():
                    db.run("UPDATE workers SET seen = {now} WHERE lock = ?", self._lock_name)
                    self.stopped.wait(HEARTBEAT)
