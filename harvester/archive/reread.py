"""Run new rules over a job's saved pages, on all cores."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from harvester.errors import BadInput, HarvesterError
from harvester.job.model import PAGE, START
from harvester.job.store import Job
from harvester.rules.checker import check_rules
from harvester.rules.extract import extract, reads_text
from harvester.rules.model import RuleSet
from harvester.rules.records import encode_records
from harvester.web import media
from harvester.web.markup import Markup

_CHUNK = 32


class _Order(NamedTuple):
    """What each process needs to know."""

    rules: bytes
    save: str | None
    warc: str | None
    encoding: str | None
    seconds: float


def reread(
    job: Job, rules: RuleSet, seconds: float, save: str | None, warc: str | None
) -> Callable[[int], bytes | None]:
    """Records by page id. `save` and `warc` name folders that have moved since the crawl."""
    save, warc = save or job.fact("folder", "save"), warc or job.fact("folder", "warc")
    if not save and not warc:
        raise BadInput("This job saved no pages, so new rules have nothing to read. Crawl with -a save=DIR.")
    order = _Order(msgspec.json.encode(rules.definition), save, warc, job.definition()["encoding"], seconds)
    scratch = sqlite3.connect("")
    scratch.execute("CREATE TABLE found (id INTEGER PRIMARY KEY, records)")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ProcessPoolExecutor(cores) as pool:
        for pages in _saved_pages(job):
            chunks = [pages[at : at + _CHUNK] for at in range(0, len(pages), _CHUNK)]
            for found in pool.map(_read, [order] * len(chunks), chunks):
                scratch.executemany("INSERT INTO found VALUES (?, ?)", found)

    def records_of(page_id: int) -> bytes | None:
        row = scratch.execute("SELECT records FROM found WHERE id = ?", (page_id,)).fetchone()
        return row[0] if row else None

    return records_of


def _saved_pages(job: Job) -> Iterator[list[tuple[Any, ...]]]:
    sql = f"""SELECT p.id, p.url, content_type, saved, warc, warc_offset, u.role = {START}
              FROM pages p JOIN urls u ON u.id = p.url_id
              WHERE p.id > ? AND round = (SELECT round FROM job) AND kind = {PAGE} AND status < 300
              AND (saved IS NOT NULL OR warc IS NOT NULL) ORDER BY p.id LIMIT 20000"""
    after = 0
    while pages := job.db.rows(sql, after):
        after = pages[-1][0]
        yield pages


@cache
def _rules(definition: bytes) -> RuleSet:
    return check_rules(msgspec.json.decode(definition))


def _read(order: _Order, pages: list[tuple[Any, ...]]) -> list[tuple[int, bytes]]:
    rules, found = _rules(order.rules), []
    for page_id, url, content_type, saved, warc, offset, is_start in pages:
        kind = media.media_type(content_type or "")
        is_text = media.is_text_type(kind) and (is_start or reads_text(rules, url))
        if is_text or media.may_be_html(kind) or media.is_vague(kind):
            body = _body(order, url, saved, warc, offset)
            if media.is_html(kind, body) or (is_text and not media.is_binary(body)):
                markup = Markup(url, body, content_type or "", order.encoding)
                found.append((page_id, encode_records(extract(rules, markup, order.seconds))))
    return found


def _body(order: _Order, url: str, saved: str | None, warc: str | None, offset: int) -> bytes:
    try:
        if order.save and saved and (not warc or Path(order.save, saved).exists()):
            return Path(order.save, saved).read_bytes()
        from harvester.archive.warc import read_body

        return read_body(Path(order.warc or "", warc or ""), offset)
    except Exception as error:  # warcio has no one exception for a damaged file.
        raise HarvesterError(
            f"Cannot read the saved copy of {url}: {error}. "
            "If its folder has moved, give -a save= or -a warc=."
        ) from None
