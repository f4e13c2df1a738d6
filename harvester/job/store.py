"""Open or make a job, and keep what holds for all of it: definition, limits, round and facts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from harvester.errors import BadInput
from harvester.job import schema
from harvester.job.database import Database
from harvester.job.model import DONE, KEPT, PAGE, PENDING, SKIPPED, START, UNREACHED
from harvester.job.sqlite import FILE_NAME, Sqlite
from harvester.web.robots import DISALLOWED

Fact = tuple[str, str, str]


class Standing(NamedTuple):
    round: int
    depth_limit: int | None
    max_pages: int | None
    pages: int
    records: int
    paused: int
    finished: int

    @property
    def reach(self) -> int:
        """The greatest depth that belongs to the job."""
        return UNREACHED - 1 if self.depth_limit is None else min(self.depth_limit, UNREACHED - 1)

    @property
    def is_full(self) -> bool:
        return self.max_pages is not None and self.pages >= self.max_pages


def connect(address: str | None, name: str) -> Database:
    """`name` is a folder, or with an `address` the job's name in that PostgreSQL database."""
    if not address:
        return Sqlite(Path(name))
    try:
        from harvester.job.postgres import Postgres
    except ImportError:
        raise BadInput("HARVESTER_DATABASE needs psycopg: pip install 'psycopg[binary]'.") from None
    return Postgres(address, name)


def open_job(address: str | None, name: str) -> "Job":
    """A job that must exist."""
    if address or (Path(name) / FILE_NAME).is_file():
        job = Job(connect(address, name))
        if job.exists():
            return job
    raise BadInput(f"There is no job '{name}'. Give the JOBDIR of a crawl, or its HARVESTER_JOB.")


class Job:
    def __init__(self, db: Database) -> None:
        self.db = db

    def exists(self) -> bool:
        if not self.db.has_job():
            return False
        if (format := self.db.value("SELECT format FROM job")) != schema.FORMAT:
            raise BadInput(f"The job {self.db.label} has format {format}, from a later harvester. Upgrade.")
        return True

    def create(self, definition: dict[str, Any]) -> None:
        self.db.make_room()
        for statement in schema.TABLES:
            self.db.run(statement)
        self.db.run("INSERT INTO job (format, definition) VALUES (?, '')", schema.FORMAT)
        self.define(definition)

    def define(self, definition: dict[str, Any]) -> None:
        self.db.run("UPDATE job SET definition = ?", msgspec.json.encode(definition).decode())

    def definition(self) -> dict[str, Any]:
        return msgspec.json.decode(self.db.value("SELECT definition FROM job"), type=dict[str, Any])

    def standing(self) -> Standing:
        return Standing(*self.db.rows(f"SELECT {', '.join(Standing._fields)} FROM job")[0])

    def set_limits(self, depth: int | None, max_pages: int | None) -> None:
        before = self.standing()
        if (depth, max_pages) == (before.depth_limit, before.max_pages):
            return
        self.db.run("UPDATE job SET depth_limit = ?, max_pages = ?, finished = 0", depth, max_pages)
        if self.standing().reach > before.reach:
            # Detail pages from past the old limit now have rows of their own, which may want details.
            self.db.run(f"UPDATE urls SET moved = 1 WHERE state = {DONE} AND depth > ?", before.reach)
            self.db.run("UPDATE hosts SET waiting = 1")

    def mark_finished(self) -> None:
        self.db.write(lambda: self.db.run("UPDATE job SET finished = 1"))

    def has_answers(self) -> bool:
        """Whether anything was harvested in this round, not counting what a refresh kept from before."""
        sql = f"""SELECT 1 FROM pages WHERE round = (SELECT round FROM job) AND kind = {PAGE} AND status < 300
                  AND (error IS NULL OR (size > 0 AND error NOT LIKE '{KEPT}%')) LIMIT 1"""
        return bool(self.db.value(sql))

    def begin_round(self) -> None:
        """Crawl again from the starts. URLs stay, so that a page that has not changed can lead to them."""
        if self.has_answers():
            self.db.run("UPDATE job SET round = round + 1")
        round = self.standing().round
        self.db.run("DELETE FROM pages WHERE round <> ?", round - 1)
        self.db.run("UPDATE job SET pages = 0, records = 0, finished = 0")
        self.db.run(
            f"""UPDATE urls SET state = {PENDING}, reason = NULL, deaths = 0, moved = 0
                WHERE state = {DONE} OR (state = {SKIPPED} AND reason = ?)""",
            DISALLOWED,
        )
        self.db.run(f"UPDATE urls SET depth = {UNREACHED}, turn = {UNREACHED} WHERE role <> {START}")
        self.db.run("DELETE FROM facts WHERE kind = 'cookie'")
        self.db.run("UPDATE hosts SET waiting = 1, pages = 0, bytes = 0")

    def tell(self, facts: Sequence[Fact]) -> None:
        """A fact replaces the one of its kind and name, and every worker hears of it."""
        latest = list({fact[:2]: fact for fact in facts}.values())
        columns = "kind text, name text, value text"
        self.db.bulk(
            "DELETE FROM facts WHERE id IN (SELECT f.id FROM {rows} JOIN facts f USING (kind, name))",
            columns,
            latest,
        )
        self.db.bulk("INSERT INTO facts (kind, name, value) SELECT * FROM {rows}", columns, latest)

    def facts_after(self, last: int) -> list[tuple[int, str, str, str]]:
        return self.db.rows("SELECT id, kind, name, value FROM facts WHERE id > ? ORDER BY id", last)

    def fact(self, kind: str, name: str) -> str | None:
        value: str | None = self.db.value("SELECT value FROM facts WHERE kind = ? AND name = ?", kind, name)
        return value
