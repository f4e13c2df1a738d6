"""Which worker may ask which host, and how much.

A host has one owner, which keeps its connections and its pace. While a large host needs no spacing,
idle workers may sit down beside the owner; the slots of all seats never pass the host's concurrency.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harvester.job.crew import Member
from harvester.job.database import Database
from harvester.job.model import PENDING

_OPEN = "waiting = 1 AND down IS NULL"
#: A host that asked anyone to slow down stays with one worker for so many seconds.
_SOLO_AFTER_REFUSAL = 30


class Report(NamedTuple):
    """A worker's news of a host."""

    name: str
    #: Whether it can use more workers.
    shareable: int
    down: str | None
    good_url: str | None
    #: Seconds that the host asked us to wait, or None.
    pause: float | None
    spacing: float
    concurrency: int
    latency: float | None
    pages: int
    bytes: int


class Seat(NamedTuple):
    slots: int
    #: False tells a guest to leave.
    is_welcome: bool
    pause: float
    good_url: str | None
    steered_delay: float | None


def publish(db: Database, worker: int, reports: Sequence[Report]) -> None:
    db.bulk(
        f"""UPDATE hosts SET down = coalesce(v.down, hosts.down),
                good_url = coalesce(v.good_url, hosts.good_url),
                resume_at = CASE WHEN {{now}} + v.pause > resume_at THEN {{now}} + v.pause ELSE resume_at END,
                shared = CASE WHEN v.pause IS NOT NULL OR v.spacing > 0 THEN 0
                    WHEN owner <> v.worker THEN shared
                    WHEN resume_at + {_SOLO_AFTER_REFUSAL} < {{now}} THEN v.shareable ELSE 0 END,
                spacing = CASE WHEN owner <> v.worker THEN hosts.spacing ELSE v.spacing END,
                concurrency = v.concurrency, latency = coalesce(v.latency, hosts.latency),
                pages = hosts.pages + v.pages, bytes = hosts.bytes + v.bytes
            FROM {{rows}} WHERE hosts.name = v.name""",
        "name text, shareable int, down text, good_url text, pause float8, spacing float8, concurrency int, "
        "latency float8, pages bigint, bytes bigint, worker bigint",
        [(*report, worker) for report in reports],
    )


def stand_up(db: Database, worker: int, hosts: Sequence[tuple[str, bool]], reach: int) -> None:
    """Leave each host; with True, give up its ownership too."""
    rows = [(name, int(for_good), worker, reach) for name, for_good in hosts]
    columns = "name text, for_good int, worker bigint, reach int"
    db.bulk("DELETE FROM seats WHERE (host, worker) IN (SELECT name, worker FROM {rows})", columns, rows)
    db.bulk(
        f"""UPDATE hosts SET owner = CASE WHEN v.for_good = 1 THEN nullif(owner, v.worker) ELSE owner END,
                resume_at = CASE WHEN spacing > 0 AND resume_at < {{now}} + spacing
                    THEN {{now}} + spacing ELSE resume_at END,
                waiting = CASE WHEN EXISTS (
                    SELECT 1 FROM urls WHERE state = {PENDING} AND host = v.name AND turn <= v.reach
                ) THEN 1 ELSE 0 END
            FROM {{rows}} WHERE hosts.name = v.name""",
        columns,
        rows,
    )


def sit_down(db: Database, worker: int, crew: Sequence[Member], expected: int, most: int) -> int:
    """Take this worker's share of the hosts. The result is how many it has too many."""
    mine = db.value("SELECT count(*) FROM seats WHERE worker = ?", worker)
    share = most
    if (workers := max(len(crew), expected)) > 1:
        hosts = db.value(
            f"SELECT count(*) FROM (SELECT 1 FROM hosts WHERE {_OPEN} LIMIT ?) h", most * workers
        )
        share = math.ceil(hosts / workers)
    unseated = "NOT EXISTS (SELECT 1 FROM seats WHERE host = name AND worker = ?)"
    names = db.rows(
        f"SELECT name FROM hosts WHERE {_OPEN} AND owner = ? AND {unseated} LIMIT ?",
        worker,
        worker,
        max(0, most - mine),
    )
    free = db.rows(
        f"SELECT name FROM hosts WHERE {_OPEN} AND owner IS NULL LIMIT ?", max(0, share - mine - len(names))
    )
    db.bulk(
        "UPDATE hosts SET owner = v.worker FROM {rows} WHERE hosts.name = v.name",
        "name text, worker bigint",
        [(name, worker) for (name,) in free],
    )
    names += free
    if not mine and not names and len(crew) > 1:
        names = db.rows(
            f"""SELECT name FROM hosts WHERE {_OPEN} AND shared = 1 AND owner IS NOT NULL
                ORDER BY (SELECT count(*) FROM seats WHERE host = name) LIMIT 1"""
        )
    db.bulk(
        "INSERT INTO seats SELECT name, worker, 0 FROM {rows} WHERE true ON CONFLICT DO NOTHING",
        "name text, worker bigint",
        [(name, worker) for (name,) in names],
    )
    has_newcomer = any(member.is_new and member.id > worker for member in crew)
    return max(0, mine - max(1, share)) if has_newcomer else 0


def settle(
    db: Database, worker: int, limits: Callable[[str], int], active: dict[str, int]
) -> dict[str, Seat]:
    """This worker's seats. It takes only slots that the others have given up."""
    rows = db.rows(
        """SELECT s.host, s.worker, s.slots, h.owner, h.shared, h.resume_at - {now}, h.good_url,
                  h.steered_concurrency, h.steered_delay
           FROM seats mine JOIN seats s ON s.host = mine.host JOIN hosts h ON h.name = s.host
           WHERE mine.worker = ? ORDER BY s.worker""",
        worker,
    )
    tables = defaultdict(list)
    for row in rows:
        tables[row[0]].append(row)
    seats, changes = {}, []
    for host, table in tables.items():
        *_, owner, shared, pause, good_url, steered, delay = table[0]
        limit = steered or limits(host)
        slots = {row[1]: row[2] for row in table}
        welcome = [one for one in slots if one == owner or (shared and not delay)]
        fair = 0
        if worker in welcome:
            fair = limit // len(welcome) + (welcome.index(worker) < limit % len(welcome))
        granted = max(0, min(fair, limit - sum(slots.values()) + slots[worker]))
        if (held := max(granted, active.get(host, 0))) != slots[worker]:
            changes.append((host, worker, held))
        seats[host] = Seat(granted, fair > 0, pause, good_url, delay)
    db.bulk(
        "UPDATE seats SET slots = v.slots FROM {rows} WHERE seats.host = v.host AND seats.worker = v.worker",
        "host text, worker bigint, slots int",
        changes,
    )
    return seats


def owner_of(db: Database, host: str) -> int | None:
    owner: int | None = db.value("SELECT owner FROM hosts WHERE name = ?", host)
    return owner
