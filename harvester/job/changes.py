"""The rows that differ from the crawl before."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from hashlib import blake2b

import msgspec

from harvester.errors import BadInput
from harvester.job import frontier
from harvester.job.rows import Cursor, Stored
from harvester.job.store import Job
from harvester.rules.model import SOURCE_COLUMNS, RuleSet
from harvester.rules.records import Values

_GONE = (404, 410)


def changes(job: Job, rules: RuleSet | None) -> Iterator[Values]:
    standing = job.standing()
    if standing.round == 1:
        raise BadInput("This job has been crawled only once. Crawl it again with -a refresh=true first.")
    if frontier.has_pending(job):
        raise BadInput("The refresh is unfinished, so rows would seem gone. Repeat its command first.")
    return _compare(job, rules, standing.round)


def _compare(job: Job, rules: RuleSet | None, round: int) -> Iterator[Values]:
    # An unnamed SQLite database spills to a temporary file, so a large job needs little memory.
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE seen (is_new, identity, content, row)")
        for is_new in (0, 1):
            pages = Cursor(job, rules, round=round - 1 + is_new).read(to_end=True, with_gaps=True)
            scratch.executemany(
                f"INSERT INTO seen VALUES ({is_new}, ?, ?, ?)",
                (
                    (*_marks(page, row, rules), msgspec.msgpack.encode(row))
                    for page, rows in pages
                    for row in rows
                    if page.status not in _GONE
                ),
            )
        # Rows whose content the other crawl has too have at most moved.
        scratch.executescript(
            """CREATE INDEX by_content ON seen (identity, content, is_new);
               CREATE TABLE differing AS SELECT rowid AS place, is_new, identity FROM seen a
               WHERE NOT EXISTS (SELECT 1 FROM seen
                   WHERE identity = a.identity AND content = a.content AND is_new = 1 - a.is_new)"""
        )
        differing = scratch.execute(
            """SELECT d.is_new, row, count(*) FILTER (WHERE d.is_new = 0) OVER everyone,
                      count(*) FILTER (WHERE d.is_new = 1) OVER everyone,
                      row_number() OVER (PARTITION BY d.identity, d.is_new ORDER BY place)
               FROM differing d JOIN seen ON seen.rowid = place
               WINDOW everyone AS (PARTITION BY d.identity) ORDER BY d.is_new DESC, place"""
        )
        for is_new, row, olds, news, nth in differing:
            if is_new or nth > news:
                change = "gone" if not is_new else "changed" if nth <= olds else "new"
                yield {"change": change, **msgspec.msgpack.decode(row)}


def _marks(page: Stored, row: Values, rules: RuleSet | None) -> tuple[bytes, bytes]:
    """What makes it the same row as before, and what makes it unchanged."""
    if rules is None:
        return _digest(page.key), _digest(
            [page.status, page.title, page.content_type, page.size, page.checksum]
        )
    rule = rules.rules[row["source_rule"]]
    content = _digest([value for name, value in row.items() if name not in SOURCE_COLUMNS])
    if rule.key:
        return _digest([rule.name, [row[name] for name in rule.key]]), content
    # A rule without layers makes one record of a page, which is keyed by its URL.
    return (_digest([rule.name, content]) if rule.layers else _digest([rule.name, page.key])), content


def _digest(value: object) -> bytes:
    return blake2b(msgspec.msgpack.encode(value), digest_size=16).digest()
