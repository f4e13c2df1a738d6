import random
import time

from tests.support.command import in_order, wait_for
from tests.support.sites import RESET, answer, html, text, tree

LONG = html("long", "/early", body="<p>text" * 500) + '<a href="/late">late</a>'


def test_a_cut_body_is_retried_and_a_part_is_never_passed_as_whole(scrapy, serve):
    chunked = answer(b"%x\r\n%s\r\n" % (len(LONG), LONG.encode()), length=False, Transfer_Encoding="chunked")
    site = serve(
        {
            "/": html("", "/once", "/always", "/chunked"),
            "/once": lambda hit: answer(LONG)[: 900 if hit.nth == 1 else None],
            "/always": answer(LONG)[:900],
            "/chunked": chunked,
            "*": html(),
        }
    )
    done = scrapy.crawl(site)
    assert (done.row("/once")["size"], done.row("/once")["error"]) == (len(LONG), None)
    for path in ("/always", "/chunked"):
        assert (done.row(path)["title"], done.row(path)["error"][:9]) == ("long", "cut short")
    assert site.paths.count("/always") == 3


def test_a_page_that_always_fails_gets_its_row_and_the_job_finishes(scrapy, serve):
    site = serve(
        {
            "/": html("", "/500", "/503", "/reset", "/flaky"),
            "/500": answer(status=500),
            "/503": answer(status=503),
            "/reset": RESET,
        }
    )
    site.routes["/flaky"] = lambda hit: html("at last") if hit.nth == 2 else answer(status=500)
    done = scrapy.crawl(site, RETRY_TIMES=1)
    assert [done.row(path)["status"] for path in ("/500", "/503", "/reset", "/flaky")] == [
        500,
        503,
        None,
        200,
    ]
    assert done.row("/reset")["error"].startswith("connection broken")
    assert site.paths.count("/500") == 2


def test_random_resets_lose_no_row(scrapy, serve):
    site, chance = serve(tree(400)), random.Random(3)
    calm = scrapy.crawl(site)

    def unlucky(page):
        return lambda hit: (
            chance.choice([RESET, iter([answer(page)[:150], RESET])]) if chance.random() < 0.1 else page
        )

    site.routes = {path: unlucky(page) for path, page in site.routes.items()}
    assert in_order(scrapy.crawl(site).rows) == in_order(calm.rows)
    assert len(site.paths) > 820


def test_a_server_that_stops_for_a_while_loses_no_row(scrapy, serve):
    site = serve(tree(200), latency=0.03)
    crawl = scrapy.start_crawl(site, "-O", "rows.json")
    wait_for(lambda: len(site.hits) > 50)
    site.stop()
    time.sleep(3)
    site.start()
    assert scrapy.finish(crawl, "rows.json").column("status") == [200] * 200


def test_a_host_that_stays_down_leaves_its_pages_for_the_next_run(scrapy, serve, job):
    site, healthy = serve(tree(200), latency=0.03), serve(tree(30))
    arguments = {"HARVESTER_HOST_PATIENCE": 1, **job}
    crawl = scrapy.start_crawl(f"{site.url} {healthy.url}", "-O", "rows.json", **arguments)
    wait_for(lambda: len(site.hits) > 50)
    site.stop()
    first = scrapy.finish(crawl, "rows.json", status=3)
    assert f"{site.host} is left for later" in first.err
    assert set(first.column("status")) == {200}
    assert len(healthy.paths) == 30
    site.start()
    assert scrapy.crawl(f"{site.url} {healthy.url}", **arguments).column("status") == [200] * 230


def test_retry_after_and_crawl_delay_are_honoured(scrapy, serve):
    busy = serve({"/": lambda hit: html() if hit.nth > 1 else answer(status=429, Retry_After=1)})
    slow = serve(tree(5) | {"/robots.txt": text("User-agent: harvester\nCrawl-delay: 0.3")})
    assert scrapy.crawl(f"{busy.url} {slow.url}").column("status") == [200] * 6
    assert busy.hits[-1].at - busy.hits[-2].at >= 1
    assert slow.hits[-1].at - slow.hits[0].at >= 5 * 0.3


def test_a_wait_past_the_limit_is_kept_for_the_next_run(scrapy, serve, job):
    site = serve({"/": html("", "/a"), "/a": answer(status=429, Retry_After=3600)})
    assert "wait 3600 s" in scrapy.crawl(site, status=3, **job).err
    asked = len(site.hits)
    scrapy.crawl(site, status=3, **job)
    assert len(site.hits) == asked


def test_a_failing_robots_txt_forbids_and_a_missing_one_allows(scrapy, serve):
    failing, closed = (
        serve({"/robots.txt": answer(status=500), "/": html()}),
        serve({"/robots.txt": answer(status=403), "/": html()}),
    )
    done = scrapy.crawl(f"{failing.url} {closed.url}")
    assert (failing.paths, closed.paths) == ([], ["/"])
    assert "robots.txt unavailable" in done.err


def test_a_silent_page_is_retried_and_holds_up_no_other(scrapy, serve):
    silent = serve({"/": lambda hit: html("woke") if hit.nth > 1 else time.sleep(20)})
    other = serve(tree(50))
    done = scrapy.crawl(f"{silent.url} {other.url}", DOWNLOAD_TIMEOUT=3)
    assert "woke" in done.column("title")
    assert other.hits[-1].at < silent.hits[-1].at
