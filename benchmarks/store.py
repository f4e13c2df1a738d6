"""The job store alone: lease, offer 20 links, commit. Nothing is fetched."""

import time

from benchmarks.timing import print_table
from harvester.dupefilter import UrlManager
from harvester.job import frontier
from harvester.job.commit import commit
from harvester.job.model import Page, Result, pack
from harvester.job.store import Job, connect
from tests.support.programs import Postgres

PAGES = 200_000


def run(folder):
    rows = [["SQLite", *measure(Job(connect(None, str(folder))))]]
    rows[0].append(f"{(folder / 'job.sqlite').stat().st_size / PAGES:.0f}")
    with Postgres(durable=True) as server:
        job = Job(connect(server.url, "speed"))
        rows.append(["PostgreSQL", *measure(job)])
        rows[1].append(f"{job.db.value('SELECT pg_database_size(current_database())') / PAGES:.0f}")
        job.db.close()
    print_table([f"{PAGES:,} pages", "pages/s", "pages/s while holding the write lock", "bytes a page"], rows)


def measure(job):
    job.db.write(lambda: job.create({}))
    manager = UrlManager(job)
    manager.add_new_url("http://site.test/item/0")
    began, locked = time.perf_counter(), 0.0
    while leases := frontier.lease(job, 1, {"site.test": 256})["site.test"]:
        results = []
        for lease in leases:
            n = int(lease.url.rpartition("/")[2])
            targets = [*range(4 * n + 1, 4 * n + 5), *range(12), n // 4, n // 3, n // 2, n * 7919 % (n + 1)]
            links = manager.links(f"http://site.test/item/{target % PAGES}" for target in targets)
            manager.offer(links, (lease.depth + 1, 0, lease.key))
            page = Page(lease.url, status=200, title=f"item {n}", links=pack([link.key for link in links]))
            results.append(Result(lease, page, lease.key))
        locked -= time.perf_counter()
        job.db.write(lambda results=results: commit(job, 1, results, manager.offers))
        locked += time.perf_counter()
        manager.offers = []
    assert job.standing().pages == PAGES
    return f"{PAGES / (time.perf_counter() - began):,.0f}", f"{PAGES / locked:,.0f}"
