"""The workers of a job: joining, leaving, and clearing up after the dead."""

import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harvester.job import frontier
from harvester.job.database import Database
from harvester.job.liveness import is_abandoned
from harvester.job.model import LEASED

#: Seconds without a heartbeat after which a worker counts as dead.
SILENCE = 10.0
#: For so long after a worker joins, the others hand hosts over to it.
_NEWCOMER = 5.0


class Member(NamedTuple):
    id: int
    name: str
    lock: str
    age: float
    silence: float
    pages: int
    rate: float
    steered_concurrency: int | None

    @property
    def is_new(self) -> bool:
        return self.age < _NEWCOMER

    def is_dead(self, db: Database) -> bool:
        return self.silence > SILENCE or is_abandoned(self.lock, db.lock_folder())


def members(db: Database) -> list[Member]:
    sql = """SELECT id, name, lock, {now} - joined, {now} - seen, pages, rate, steered_concurrency
             FROM workers ORDER BY id"""
    return [Member(*row) for row in db.rows(sql)]


def join(db: Database, lock: str) -> int:
    db.run("UPDATE hosts SET down = NULL WHERE down IS NOT NULL")
    sql = "INSERT INTO workers (name, lock, joined, seen) VALUES (?, ?, {now}, {now}) RETURNING id"
    return int(db.value(sql, f"{socket.gethostname()}:{os.getpid()}", lock))


def report(db: Database, worker: int, pages: int, rate: float) -> bool:
    """False if the others have taken this worker for dead."""
    sql = "UPDATE workers SET seen = {now}, pages = ?, rate = ? WHERE id = ? RETURNING 1"
    return bool(db.value(sql, pages, rate, worker))


def mark_handling(db: Database, worker: int, url_id: int | None) -> None:
    db.run("UPDATE workers SET handling = ? WHERE id = ?", url_id, worker)


def leave(db: Database, worker: int) -> None:
    frontier.release(db, worker)
    db.run(
        """UPDATE hosts SET resume_at = {now} + spacing
           WHERE name IN (SELECT host FROM seats WHERE worker = ?)
           AND spacing > 0 AND resume_at < {now} + spacing""",
        worker,
    )
    db.run("DELETE FROM seats WHERE worker = ?", worker)
    db.run("UPDATE hosts SET owner = NULL WHERE owner = ?", worker)
    db.run("DELETE FROM workers WHERE id = ?", worker)


def bury(db: Database, me: int | None) -> list[Member]:
    """Return the leases of the dead, and give the living.

    Each such URL becomes a suspect. It is blamed for a later death only if the worker was then
    handling its answer, not merely waiting for it.
    """
    living = []
    for member in members(db):
        if member.id == me or not member.is_dead(db):
            living.append(member)
            continue
        db.run(
            f"""UPDATE urls SET deaths = deaths + 1 WHERE state = {LEASED} AND owner = ?
                AND (deaths = 0 OR id = (SELECT handling FROM workers WHERE id = ?))""",
            member.id,
            member.id,
        )
        leave(db, member.id)
        if is_abandoned(member.lock, db.lock_folder()):
            with suppress(OSError):
                Path(db.lock_folder(), member.lock).unlink()
    return living
