"""URLs on their way from leased to done. A page's links, rows and "done" go in one transaction.

`state + 0` keeps the planner off the partial indexes, where a list of ids or keys is the quicker way in.
"""

from collections.abc import Sequence

import msgspec

from harvester.job import frontier
from harvester.job.database import Database, names_of
from harvester.job.model import (
    DONE,
    FIRST_TURN,
    KEPT,
    LEASED,
    LISTING,
    PAGE,
    PENDING,
    REDIRECT,
    SIDEWAYS,
    SKIPPED,
    Claim,
    Offer,
    Page,
    Result,
    unpack,
)
from harvester.job.schema import PAGE_COLUMNS
from harvester.job.store import Job, Standing

_PAGE_NAMES = ", ".join(names_of(PAGE_COLUMNS))


def commit(job: Job, worker: int, results: Sequence[Result], offers: Sequence[Offer]) -> None:
    """Results whose lease is no longer this worker's are dropped. Links are true whoever found them."""
    db = job.db
    standing = job.standing()
    frontier.add(db, offers)
    if results:
        sql = f"SELECT id FROM urls WHERE id IN {{numbers}} AND state + 0 = {LEASED} AND owner = ?"
        held = {row[0] for row in db.rows(sql, [result.lease.id for result in results], worker)}
        _finish(db, standing, [result for result in results if result.lease.id in held])
    _spread(db, standing)


def _finish(db: Database, standing: Standing, results: list[Result]) -> None:
    db.bulk(
        f"""UPDATE urls SET state = {SKIPPED}, owner = NULL, reason = v.reason
            FROM {{rows}} WHERE urls.id = v.id""",
        "id bigint, reason text",
        [(result.lease.id, result.skipped) for result in results if result.skipped],
    )
    pages: dict[int, Page] = {}
    #: Those whose links and details did not come with this commit's offers.
    moved: list[int] = []
    for result in results:
        if page := result.redirect or result.page:
            pages[result.lease.id] = page
            if result.redirect or page.wants:
                moved.append(result.lease.id)
    for result in results:
        if result.redirect and result.page and (target := _take_over(db, standing.round, result.key, pages)):
            pages[target] = result.page
            moved.append(target)
    if standing.round > 1:
        moved += _keep_unchanged(db, standing.round, pages)
    db.bulk(
        f"INSERT INTO pages (round, url_id, {_PAGE_NAMES}) SELECT * FROM {{rows}}",
        f"round int, url_id bigint, {PAGE_COLUMNS}",
        [(standing.round, id, *msgspec.structs.astuple(page)) for id, page in pages.items()],
    )
    db.run(f"UPDATE urls SET state = {DONE}, owner = NULL WHERE id IN {{numbers}}", list(pages))
    if moved:
        db.run("UPDATE urls SET moved = 1, reason = NULL WHERE id IN {numbers}", moved)
    db.run(
        "UPDATE job SET pages = pages + ?, records = records + ?",
        sum(page.kind == PAGE for page in pages.values()),
        sum(page.record_count for page in pages.values()),
    )


def _take_over(db: Database, round: int, key: int, pages: dict[int, Page]) -> int | None:
    """The id of a redirect's target, unless that has its page already. A lease on it becomes stale.

    A target that once redirected, as to a page that sets a cookie and sends us back, is a page after all.
    """
    [(id, kind)] = db.rows(
        """SELECT u.id, p.kind FROM urls u LEFT JOIN pages p ON p.url_id = u.id AND p.round = ?
           WHERE u.key = ?""",
        round,
        key,
    )
    if (pages[id].kind if id in pages else kind) not in (None, REDIRECT):
        return None
    db.run("DELETE FROM pages WHERE url_id = ? AND round = ?", id, round)
    return int(id)


def _keep_unchanged(db: Database, round: int, pages: dict[int, Page]) -> list[int]:
    """In a refresh, a page that answers 304, or gives no clear answer, stays as it was."""
    ids = [id for id, page in pages.items() if page.status == 304 or page.is_uncertain]
    sql = (
        f"SELECT url_id, {_PAGE_NAMES} FROM pages WHERE url_id IN {{numbers}} AND round = ? AND status < 400"
    )
    kept = []
    for id, *columns in db.rows(sql, ids, round - 1):
        before, now = Page(*columns), pages[id]
        if before.error and not before.error.startswith(KEPT):
            continue
        before.seconds = now.seconds
        before.error = None if now.status == 304 else f"{KEPT}: {now.error or f'HTTP {now.status}'}"
        pages[id] = before
        kept.append(id)
    return kept


def _spread(db: Database, standing: Standing) -> None:
    """Pass better claims on through the stored links, and bring forward the details that rows want."""
    sql = f"""SELECT u.id, u.key, u.depth, u.via, u.referrer, p.kind, p.onward, p.links, p.wants
              FROM (SELECT * FROM urls WHERE moved = 1 AND state = {DONE} LIMIT 1000) u
              LEFT JOIN pages p ON p.url_id = u.id AND p.round = ?"""
    while rows := db.rows(sql, standing.round):
        claims: dict[int, Claim] = {}
        wanted: set[int] = set()
        for _, key, depth, via, referrer, kind, onward, links, wants in rows:
            sideways = (depth, SIDEWAYS, key)
            claim = sideways if kind == LISTING else (depth + 1, 0, key)
            for link in unpack(links or b""):
                if link not in claims or claim < claims[link]:
                    claims[link] = claim
            if onward is not None:
                claim = (depth, via if via > SIDEWAYS else key, referrer) if kind == REDIRECT else sideways
                claims[onward] = min(claim, claims.get(onward, claim))
            if wants and depth <= standing.reach:
                wanted.update(unpack(wants))
        db.run("UPDATE urls SET moved = 0 WHERE id IN {numbers}", [row[0] for row in rows])
        db.bulk(
            """UPDATE urls SET depth = v.depth, via = v.via, referrer = v.referrer, moved = 1,
                   turn = {least}(urls.turn, v.depth)
               FROM {rows} WHERE urls.key = v.key
               AND (v.depth, v.via, v.referrer) < (urls.depth, urls.via, urls.referrer)""",
            "key bigint, depth int, via bigint, referrer bigint",
            [(key, *claim) for key, claim in claims.items()],
        )
        db.run(
            f"UPDATE urls SET turn = {FIRST_TURN} WHERE key IN {{numbers}} AND state + 0 < {DONE}",
            list(wanted),
        )
        db.run(
            f"""UPDATE hosts SET waiting = 1 WHERE waiting = 0
                AND name IN (SELECT host FROM urls WHERE key IN {{numbers}} AND state + 0 = {PENDING})""",
            list(claims),
        )
