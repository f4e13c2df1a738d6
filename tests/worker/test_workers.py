import itertools
import json
import os
import signal
import time

import pytest

from tests.support import programs
from tests.support.command import in_order, wait_for
from tests.support.sites import answer, html, text, tree

COMPONENTS = """
import os

class Sign:
    def process_request(self, request):
        request.headers["X-Worker"] = str(os.getpid())

class Poison:
    def process_response(self, request, response):
        if request.url.endswith("/p7"):
            os.kill(os.getpid(), 9)
        return response
"""
SIGNED = {"DOWNLOADER_MIDDLEWARES": json.dumps({"components.Sign": 10})}


@pytest.fixture(autouse=True)
def components(tmp_path):
    (tmp_path / "components.py").write_text(COMPONENTS)


def workers_of(site):
    return {hit.headers["x-worker"] for hit in site.hits}


def test_one_large_site_is_shared_with_its_cookies_and_within_its_concurrency(scrapy, serve, job):
    pages = tree(700)
    site = serve(pages | {"/": answer(pages["/"], Set_Cookie="k=1")}, latency=0.04)
    done = scrapy.crawl(site, workers=3, CONCURRENT_REQUESTS_PER_DOMAIN=6, max_pages=650, **SIGNED, **job)
    assert len(done.rows) == len(site.paths) == len(set(site.paths)) == 650
    assert len(workers_of(site)) == 3
    assert site.most_active <= 6
    assert all(hit.headers["cookie"] == "k=1" for hit in site.hits[2:])
    assert done.err.count("Wrote") == 1


def test_many_hosts_are_spread_and_each_stays_with_one_worker(scrapy, serve, job):
    sites = [serve(tree(15), latency=0.6) for _ in range(6)]
    done = scrapy.crawl(" ".join(site.url for site in sites), workers=2, **SIGNED, **job)
    assert len(done.rows) == 90
    assert [len(workers_of(site)) for site in sites] == [1] * 6
    assert len(set().union(*map(workers_of, sites))) == 2


def test_four_workers_keep_one_crawl_delay_and_each_writes_the_whole_job(scrapy, serve, job):
    site = serve(tree(14) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.4")})
    crawls = [scrapy.start_crawl(site, "-O", f"{n}.json", **job) for n in range(4)]
    for n, crawl in enumerate(crawls):
        assert len(scrapy.finish(crawl, f"{n}.json").rows) == 14
    # The test's own server notes a request late when the machine is busy.
    assert min(b.at - a.at for a, b in itertools.pairwise(site.hits)) > 0.3
    assert site.hits[-1].at - site.hits[0].at >= 14 * 0.4


def test_a_killed_workers_pages_go_to_the_other(scrapy, serve, job):
    site = serve(tree(600), latency=0.1)
    first, second = (scrapy.start_crawl(site, "-O", f"{n}.json", **SIGNED, **job) for n in range(2))
    wait_for(lambda: len(workers_of(site)) == 2)
    first.kill()
    done = scrapy.finish(second, "1.json")
    assert done.column("status") == [200] * 600


def test_a_frozen_worker_that_wakes_commits_nothing_twice(scrapy, serve, postgres):
    job = {"HARVESTER_DATABASE": postgres.url, "HARVESTER_JOB": "frozen"}
    site = serve(tree(500), latency=0.1)
    frozen, other = (scrapy.start_crawl(site, "-O", f"{n}.json", **SIGNED, **job) for n in range(2))
    wait_for(lambda: len(workers_of(site)) == 2)
    frozen.send_signal(signal.SIGSTOP)
    done = scrapy.finish(other, "1.json")
    frozen.send_signal(signal.SIGCONT)
    assert in_order(scrapy.finish(frozen, "0.json").rows) == in_order(done.rows)
    assert done.column("status") == [200] * 500


def test_a_page_that_kills_its_worker_is_set_aside_and_no_other_is(scrapy, serve, job):
    site = serve(tree(12) | {"/p6": lambda hit: time.sleep(1) or html()})
    poison = {"DOWNLOADER_MIDDLEWARES": json.dumps({"components.Poison": 10})}
    for _ in range(4):
        scrapy.crawl(site, status=-9, **poison, **job)
    done = scrapy.crawl(site, **poison, **job)
    assert [row["url"] for row in done.rows if row["error"]] == [f"{site.url}/p7"]
    assert len(done.rows) == 12
    assert "set aside" in done.err


def test_children_end_with_their_parent(scrapy, serve):
    site = serve(tree(900), latency=0.1)
    parent = scrapy.start_crawl(site, workers=2, JOBDIR="job", **SIGNED)
    wait_for(lambda: len(workers_of(site)) == 2)
    parent.kill()
    parent.communicate(timeout=30)  # The child holds the pipes until it ends.
    assert scrapy.status({"JOBDIR": "job"})["state"] == "unfinished"


def test_a_dead_child_is_replaced(scrapy, serve):
    site = serve(tree(900), latency=0.1)
    parent = scrapy.start_crawl(site, "-O", "rows.json", workers=2, **SIGNED)
    wait_for(lambda: len(workers_of(site)) == 2)
    [child] = workers_of(site) - {str(parent.pid)}
    os.kill(int(child), signal.SIGKILL)
    assert len(scrapy.finish(parent, "rows.json").rows) == 900
    assert len(workers_of(site)) == 3


def test_workers_wait_out_a_database_restart_and_log_no_password(scrapy, serve, need):
    need("initdb")
    site = serve(tree(400), latency=0.05)
    with programs.Postgres() as database:
        crawl = scrapy.start_crawl(
            site,
            "-O",
            "rows.json",
            workers=2,
            HARVESTER_DATABASE=database.url,
            HARVESTER_JOB="a b",
            LOG_LEVEL="INFO",
        )
        wait_for(lambda: len(site.hits) > 100)
        database.stop()
        time.sleep(1)
        database.start()
        done = scrapy.finish(crawl, "rows.json")
    assert done.column("status") == [200] * 400
    gone = scrapy.crawl(site, HARVESTER_DATABASE=database.url, HARVESTER_JOB="a", status=1)
    assert database.PASSWORD not in done.err + gone.err
