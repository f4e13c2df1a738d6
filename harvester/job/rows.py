"""Committed pages as rows, in the order of their commits."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from harvester.job import frontier
from harvester.job.model import DONE, PAGE, REDIRECT, UNREACHED, cause_of
from harvester.job.store import Job
from harvester.rules.checker import check_rules
from harvester.rules.model import Join, RuleSet
from harvester.rules.records import Problem, Records, Values, decode_records
from harvester.web import urls

PAGE_ROW = ("url", "status", "title", "depth", "referrer", "redirected_from", "content_type", "size", "error")

_BATCH = 256
_SAMPLES = 3
_MOST_HOPS = 30


class Stored(NamedTuple):
    """A page's row, and what else the readers of rows need."""

    url: str
    status: int | None
    title: str | None
    depth: int
    referrer: str | None
    redirected_from: str | None
    content_type: str | None
    size: int | None
    error: str | None
    id: int
    key: int
    checksum: int | None
    records: bytes | None

    def row(self) -> Values:
        return dict(zip(PAGE_ROW, self, strict=False))


@dataclass
class Tally:
    """What the rows so far say about the rules."""

    rows: Counter[str] = field(default_factory=Counter)
    filled: dict[str, Counter[str]] = field(default_factory=dict)
    matches: dict[str, list[int]] = field(default_factory=dict)
    problems: Counter[tuple[str, str]] = field(default_factory=Counter)
    #: For each problem, a few samples with their URLs.
    samples: dict[tuple[str, str], list[tuple[str, str]]] = field(default_factory=dict)

    def note(self, problem: Problem, url: str) -> None:
        kind = problem.where, problem.what
        self.problems[kind] += problem.count
        if len(samples := self.samples.setdefault(kind, [])) < _SAMPLES:
            samples.append((problem.sample, url))


def rules_of(job: Job) -> RuleSet | None:
    definition = job.definition().get("rules")
    return check_rules(definition) if definition else None


def stored_pages(job: Job, round: int, after: int, *, with_records: bool) -> list[Stored]:
    sql = f"""
        SELECT p.url, p.status, p.title, u.depth, r.url,
            coalesce(v.url, CASE WHEN p.hops IS NOT NULL THEN nullif(u.url, p.url) END),
            p.content_type, p.size, p.error,
            p.id, u.key, p.checksum, {"p.records" if with_records else "NULL"}
        FROM pages p JOIN urls u ON u.id = p.url_id
        LEFT JOIN urls r ON r.key = u.referrer LEFT JOIN urls v ON v.key = u.via
        WHERE p.id > ? AND p.round = ? AND p.kind = {PAGE} ORDER BY p.id LIMIT {_BATCH}"""
    return [Stored(*row) for row in job.db.rows(sql, after, round)]


class _NotYet(Exception):
    """A detail page is still to come."""


class Cursor:
    """Starts at the job's first row, and hands out no row that could still change."""

    def __init__(
        self,
        job: Job,
        rules: RuleSet | None,
        *,
        round: int | None = None,
        records_of: Callable[[int], bytes | None] | None = None,
        exact_depth: bool = True,
    ) -> None:
        """`records_of` gives records by page id, in place of the job's own. Without `exact_depth`, a
        page's row does not wait for shallower pages that might lead to it too."""
        self.tally = Tally()
        self._job = job
        self._rules = rules
        self._round = round or job.standing().round
        self._records_of = records_of
        self._exact_depth = exact_depth
        self._after = 0
        self._detail = lru_cache(maxsize=4096)(self._find_detail)

    def read(self, *, to_end: bool = False, with_gaps: bool = False) -> Iterator[tuple[Stored, list[Values]]]:
        """Each further page with its rows.

        `to_end` waits for nothing. A page whose details are still pending is then left out, unless
        `with_gaps` says that they will not come.
        """
        standing = self._job.standing()
        # Depths in the job are those of the latest round.
        reach = standing.reach if self._round == standing.round else UNREACHED
        settled = None if to_end else frontier.shallowest_unfinished(self._job.db)
        settled = UNREACHED if settled is None or settled >= reach else settled
        own_records = self._rules is not None and self._records_of is None
        while pages := stored_pages(self._job, self._round, self._after, with_records=own_records):
            for page in pages:
                if page.depth > settled and (page.depth > reach or (self._exact_depth and not self._rules)):
                    return
                try:
                    rows = self._rows(page, with_gaps) if page.depth <= reach else None
                except _NotYet:
                    if not to_end:
                        return
                    rows = None
                self._after = page.id
                if rows is not None:
                    yield page, rows

    def _decode(self, page_id: int, own: bytes | None) -> Records | None:
        packed = self._records_of(page_id) if self._records_of else own
        return decode_records(packed) if packed else None

    def _rows(self, page: Stored, with_gaps: bool) -> list[Values]:
        if self._rules is None:
            return [page.row()]
        if (found := self._decode(page.id, page.records)) is None:
            return []
        rows = []
        for name, records in found.rows.items():
            joins = self._rules.rules[name].joins
            for index, record in enumerate(records, 1):
                for join in joins:
                    self._join(record, join, page.url, found.problems, with_gaps, name)
                record["source_url"] = page.url
                record["source_rule"] = name
                record["source_index"] = index
            rows += records
        self._count(found, page.url)
        return rows

    def _count(self, found: Records, url: str) -> None:
        tally = self.tally
        for name, records in found.rows.items():
            tally.rows[name] += len(records)
            filled = tally.filled.setdefault(name, Counter())
            filled.update(
                [column for record in records for column, value in record.items() if value is not None]
            )
        for name, counts in found.matches.items():
            tally.matches[name] = [
                a + b for a, b in zip(counts, tally.matches.get(name) or [0] * len(counts), strict=False)
            ]
        for problem in found.problems:
            tally.note(problem, url)

    def _join(
        self, record: Values, join: Join, base: str, problems: list[Problem], with_gaps: bool, rule: str
    ) -> None:
        detail: Values = {}
        if link := record[join.field]:
            try:
                found = self._detail(urls.resolve(str(link), base))
            except _NotYet:
                if not with_gaps:
                    raise
                found = "was not fetched"
            if not isinstance(found, str) and join.rule in found:
                detail = found[join.rule]
            else:
                why = found if isinstance(found, str) else f"has no record of rule '{join.rule}'"
                problems.append(
                    Problem(f"rule '{rule}', field '{join.field}'", f"links to a page that {why}", 1, link)
                )
        for name, column in join.columns.items():
            record[column] = detail.get(name)

    def _find_detail(self, url: str | None) -> dict[str, Values] | str:
        """A page's detail records, or why it has none."""
        key = urls.key_of(url) if url else 0
        for _ in range(_MOST_HOPS):
            rows = self._job.db.rows(
                """SELECT u.state, u.reason, p.id, p.kind, p.onward, p.status, p.error, p.records
                   FROM urls u LEFT JOIN pages p ON p.url_id = u.id AND p.round = ? WHERE u.key = ?""",
                self._round,
                key,
            )
            if not rows:
                return "is not part of the crawl"
            [(state, reason, page_id, kind, key, status, error, records)] = rows
            if page_id is None and state <= DONE:
                raise _NotYet
            if page_id is None:
                return f"was skipped ({cause_of(reason)})"
            if kind != REDIRECT:
                found = self._decode(page_id, records)
                return found.details if found else f"gave no text ({cause_of(error or f'HTTP {status}')})"
        return "redirects in a loop"
