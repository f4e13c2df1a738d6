"""Counts and lists that say how a job stands."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from harvester.job import crew, frontier
from harvester.job.model import (
    DONE,
    LEASED,
    LISTING,
    PENDING,
    REDIRECT,
    SITEMAP,
    SKIPPED,
    UNREACHED,
    cause_of,
)
from harvester.job.store import Job
from harvester.rules.records import Values

URL_COLUMNS = ("url", "outcome", "reason", "depth", "referrer")

#: A sitemap that we only guessed at, and so has no referrer, may well be missing.
_FAILED = f"""(p.error IS NOT NULL OR p.status >= 400)
    AND NOT (p.kind = {LISTING} AND u.role = {SITEMAP} AND u.referrer = 0)"""
_BUSIEST = 10


class Cause(NamedTuple):
    cause: str
    times: int
    url: str
    detail: str


def pending(job: Job) -> int:
    sql = f"SELECT count(*) FROM urls WHERE state < {DONE} AND depth <= ?"
    return int(job.db.value(sql, job.standing().reach))


def errors(job: Job) -> int:
    sql = f"SELECT count(*) FROM pages p JOIN urls u ON u.id = p.url_id WHERE p.round = ? AND {_FAILED}"
    return int(job.db.value(sql, job.standing().round))


def failures(job: Job) -> list[Cause]:
    sql = f"""SELECT coalesce(p.error, 'HTTP ' || p.status), count(*), min(p.url)
              FROM pages p JOIN urls u ON u.id = p.url_id WHERE p.round = ? AND {_FAILED} GROUP BY 1"""
    return _by_cause(job.db.rows(sql, job.standing().round))


def skips(job: Job) -> list[Cause]:
    """Each trap is a cause of its own."""
    standing = job.standing()
    rows = job.db.rows(
        f"""SELECT coalesce(reason, CASE WHEN depth > ? THEN 'deeper than depth' ELSE 'past max_pages' END),
                   count(*), min(url)
            FROM urls WHERE (state = {SKIPPED} AND (depth < {UNREACHED} OR reason LIKE 'trap%'))
                OR (state = {PENDING} AND depth < {UNREACHED} AND (depth > ? OR 1 = ?)) GROUP BY 1""",
        standing.reach,
        standing.reach,
        int(standing.is_full),
    )
    return sorted((Cause(reason, count, url, "") for reason, count, url in rows), key=lambda one: -one.times)


def _by_cause(rows: list[tuple[Any, ...]]) -> list[Cause]:
    counts: Counter[str] = Counter()
    samples: dict[str, tuple[str, str]] = {}
    for reason, count, url in rows:
        counts[cause_of(reason)] += count
        samples.setdefault(cause_of(reason), (url, reason.partition(": ")[2]))
    return [Cause(cause, count, *samples[cause]) for cause, count in counts.most_common()]


def undecodable(job: Job) -> int:
    return int(
        job.db.value("SELECT count(*) FROM pages WHERE round = ? AND undecodable = 1", job.standing().round)
    )


def down_hosts(job: Job) -> list[tuple[str, str]]:
    return job.db.rows("SELECT name, down FROM hosts WHERE down IS NOT NULL AND waiting = 1 ORDER BY name")


def url_fates(job: Job) -> Iterator[Values]:
    """Every URL that the job met, and why it was fetched or not."""
    standing = job.standing()
    sql = """SELECT u.id, u.url, u.state, u.role, u.reason, u.depth, r.url, p.kind, p.status, p.error, t.url
             FROM urls u LEFT JOIN urls r ON r.key = u.referrer
             LEFT JOIN pages p ON p.url_id = u.id AND p.round = ? LEFT JOIN urls t ON t.key = p.onward
             WHERE u.id > ? ORDER BY u.id LIMIT 2000"""
    roles = ("a link", "a start", "a sitemap", "a link that leaves the scope")
    after = 0
    while rows := job.db.rows(sql, standing.round, after):
        after = rows[-1][0]
        for _, url, state, role, reason, depth, referrer, kind, status, error, target in rows:
            outcome = "skipped"
            if state == DONE:
                outcome = "redirected" if kind == REDIRECT else "failed" if status is None else "fetched"
                reason = f"{roles[role]}; {error or f'HTTP {status}'}" + (
                    f" to {target}" if kind == REDIRECT else ""
                )
            elif state != SKIPPED and depth > standing.reach:
                reason = "deeper than depth" if depth < UNREACHED else "not reached in this refresh"
            elif state != SKIPPED:
                outcome, reason = (
                    ("skipped", "past max_pages") if standing.is_full else ("pending", roles[role])
                )
            values = url, outcome, reason, depth if depth < UNREACHED else None, referrer
            yield dict(zip(URL_COLUMNS, values, strict=True))


def status(job: Job) -> dict[str, Any]:
    db, standing = job.db, job.standing()
    workers = [member for member in crew.members(db) if not member.is_dead(db)]
    if standing.paused:
        state = "paused"
    else:
        state = "running" if workers else "unfinished" if frontier.has_pending(job) else "finished"
    hosts = db.rows(
        f"""SELECT name, pages, bytes, latency, coalesce(steered_concurrency, concurrency),
                   coalesce(steered_delay, spacing), down,
                   (SELECT count(*) FROM urls WHERE state = {PENDING} AND host = h.name AND turn <= ?)
            FROM (SELECT * FROM hosts ORDER BY pages DESC, name LIMIT {_BUSIEST}) h
            ORDER BY pages DESC, name""",
        standing.reach,
    )
    host_columns = ("host", "pages", "bytes", "latency", "concurrency", "delay", "down", "pending")
    return {
        "state": state,
        "new_urls": pending(job),
        "old_urls": db.value(f"SELECT count(*) FROM urls WHERE state = {DONE}"),
        "skipped_urls": db.value(f"SELECT count(*) FROM urls WHERE state = {SKIPPED}"),
        "pages": standing.pages,
        "rows": standing.records if job.definition().get("rules") else standing.pages,
        "pages_per_second": round(sum(member.rate for member in workers), 1),
        "bytes": int(db.value("SELECT coalesce(sum(bytes), 0) FROM hosts")),
        "errors": {failure.cause: failure.times for failure in failures(job)},
        "hosts": [dict(zip(host_columns, host, strict=True)) for host in hosts],
        "workers": [
            {
                "id": member.id,
                "name": member.name,
                "pages": member.pages,
                "pages_per_second": round(member.rate, 1),
                "leases": db.value(
                    f"SELECT count(*) FROM urls WHERE state = {LEASED} AND owner = ?", member.id
                ),
                "concurrency": member.steered_concurrency,
            }
            for member in workers
        ],
    }
