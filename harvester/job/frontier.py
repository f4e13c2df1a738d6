"""URLs on their way from pending to leased."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from harvester.job.database import Database
from harvester.job.model import CHECK, DONE, LEASED, LINK, PAGE, PENDING, SKIPPED, Lease, Offer
from harvester.job.store import Job

_OFFER = (
    "key bigint, url text, host text, role int, reason text, depth int, via bigint, referrer bigint, turn int"
)
_BETTER = "(excluded.depth, excluded.via, excluded.referrer) < (urls.depth, urls.via, urls.referrer)"
#: Spellings of one page may differ in whether they are allowed. The shortest allowed one is fetched.
_PREFERRED = f"""(excluded.state = {PENDING} AND
    (urls.state = {SKIPPED} OR (urls.state = {PENDING} AND length(excluded.url) < length(urls.url))))"""


def _take(condition: str, *columns: str) -> str:
    return ", ".join(
        f"{name} = CASE WHEN {condition} THEN excluded.{name} ELSE urls.{name} END" for name in columns
    )


_ADD = f"""
    INSERT INTO urls (key, url, host, role, reason, depth, via, referrer, turn, state)
    SELECT v.*, CASE WHEN reason IS NULL THEN {PENDING} ELSE {SKIPPED} END FROM {{rows}} WHERE true
    ON CONFLICT (key) DO UPDATE SET moved = 1, turn = {{least}}(urls.turn, excluded.turn),
        {_take(_BETTER, "depth", "via", "referrer")}, {_take(_PREFERRED, "url", "reason", "state")},
        {_take(f"urls.state = {SKIPPED}", "role")}
    WHERE {_BETTER} OR {_PREFERRED} OR excluded.turn < urls.turn"""


class Known(NamedTuple):
    """What the job has on a URL that a redirect leads to."""

    #: Its kind, if this round has finished it.
    kind: int | None = None
    etag: str | None = None
    modified: str | None = None


def add(db: Database, offers: Iterable[Offer]) -> None:
    merged: dict[int, Offer] = {}
    for offer in offers:
        if other := merged.get(offer.key):
            spelling = min(offer, other, key=lambda one: (one.reason is not None, len(one.url)))
            offer = Offer(*spelling[:5], *min(offer[5:8], other[5:8]), min(offer.turn, other.turn))
        merged[offer.key] = offer
    db.bulk(_ADD, _OFFER, list(merged.values()))
    db.bulk(
        """INSERT INTO hosts (name) SELECT name FROM {rows} WHERE true
           ON CONFLICT (name) DO UPDATE SET waiting = 1 WHERE hosts.waiting = 0""",
        "name text",
        [(host,) for host in {offer.host for offer in merged.values() if offer.reason is None}],
    )


def lease(job: Job, worker: int, wishes: dict[str, int]) -> dict[str, list[Lease]]:
    """For each host, up to so many of its first URLs. Rows and leases together never pass max_pages."""
    db = job.db
    limited = job.standing().max_pages is not None

    def take() -> dict[str, list[Lease]]:
        standing = job.standing()
        room = sum(wishes.values())
        if standing.max_pages is not None:
            leased = db.value(f"SELECT count(*) FROM urls WHERE state = {LEASED}")
            room = standing.max_pages - standing.pages - leased
        leases = {}
        for host, count in wishes.items():
            leases[host] = _lease(db, worker, host, min(count, room), standing.reach, standing.round)
            room -= len(leases[host])
        return leases

    return db.write(take, exclusive=limited)


def _lease(db: Database, worker: int, host: str, count: int, reach: int, round: int) -> list[Lease]:
    if count <= 0:
        return []
    rows = db.rows(
        f"""SELECT u.id, u.key, u.url, u.role, u.depth, u.turn, u.deaths, r.url, p.etag, p.modified
            FROM (SELECT * FROM urls WHERE state = {PENDING} AND host = ? AND turn <= ?
                  ORDER BY turn, id LIMIT ? {{skip_locked}}) u
            LEFT JOIN urls r ON r.key = u.referrer LEFT JOIN pages p ON p.url_id = u.id AND p.round = ?
            ORDER BY u.turn, u.id""",
        host,
        reach,
        count,
        round - 1,
    )
    if rows:
        sql = f"UPDATE urls SET state = {LEASED}, owner = ?, moved = 0 WHERE id IN {{numbers}}"
        db.run(sql, worker, [row[0] for row in rows])
    return [Lease(*row) for row in rows]


def release(db: Database, worker: int, ids: list[int] | None = None) -> None:
    """Give leases back: these, or all."""
    mine = f"state = {LEASED} AND owner = ?" + (" AND id IN {numbers}" if ids is not None else "")
    values = (worker,) if ids is None else (worker, ids)
    db.run(f"UPDATE hosts SET waiting = 1 WHERE name IN (SELECT host FROM urls WHERE {mine})", *values)
    db.run(f"UPDATE urls SET state = {PENDING}, owner = NULL WHERE {mine}", *values)


def reconsider(db: Database, reason: str, refusal: Callable[[str], str | None]) -> None:
    """Judge again the URLs that were skipped for a reason that begins so, or are only to be checked."""
    rows = db.rows(
        f"""SELECT key, url, host, depth, via, referrer FROM urls
            WHERE (state = {SKIPPED} AND reason LIKE ?) OR (state = {PENDING} AND role = {CHECK})""",
        reason + "%",
    )
    offers = [
        Offer(key, url, host, LINK, None, depth, via, referrer, depth)
        for key, url, host, depth, via, referrer in rows
        if refusal(url) is None
    ]
    db.run(f"UPDATE urls SET role = {LINK} WHERE key IN {{numbers}}", [offer.key for offer in offers])
    add(db, offers)


def look_up(job: Job, key: int) -> Known:
    round = job.standing().round
    sql = "SELECT round, kind, etag, modified FROM urls u JOIN pages p ON p.url_id = u.id WHERE u.key = ?"
    pages = {row[0]: row[1:] for row in job.db.rows(sql, key)}
    return Known(pages[round][0] if round in pages else None, *pages.get(round - 1, (PAGE, None, None))[1:])


def shallowest_unfinished(db: Database) -> int | None:
    depth: int | None = db.value(f"SELECT min(depth) FROM urls WHERE state < {DONE}")
    return depth


def has_work(job: Job) -> bool:
    """Whether any worker has, or may still find, something to fetch in this run."""
    sql = f"""SELECT EXISTS (SELECT 1 FROM urls WHERE state = {LEASED}),
                     EXISTS (SELECT 1 FROM hosts WHERE waiting = 1 AND down IS NULL)"""
    [(leased, waiting)] = job.db.rows(sql)
    return bool(leased or (waiting and not job.standing().is_full))


def has_pending(job: Job) -> bool:
    """Whether the job is unfinished."""
    standing = job.standing()
    sql = f"""SELECT EXISTS (SELECT 1 FROM urls WHERE state = {LEASED}) OR EXISTS (
                  SELECT 1 FROM hosts h WHERE waiting = 1 AND EXISTS (
                      SELECT 1 FROM urls WHERE state = {PENDING} AND host = h.name AND turn <= ?))"""
    return not standing.is_full and bool(job.db.value(sql, standing.reach))
