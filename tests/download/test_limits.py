import itertools
import time

from tests.support.sites import answer, html


def drip(hit):
    yield answer("<title>drip</title>", length=False)
    for _ in range(600):
        time.sleep(0.1)
        yield b" "


def test_past_a_limit_a_url_is_refused_and_the_crawl_goes_on(scrapy, serve):
    routes = {
        "/declared": lambda hit: answer("<p>", length=50 << 20),
        "/endless": lambda hit: itertools.chain([answer("<p>", length=False)], [bytes(1 << 20)] * 500),
        "/drip": drip,
        "/deep": "<div>" * 100_000,
        "/fine": html(),
    }
    site = serve({"/": html("", *routes, "/" + "x" * 9000), **routes})
    done = scrapy.crawl(site, HARVESTER_DRIP_TIME=1)
    causes = {path: (done.row(path)["error"] or "").partition(":")[0] for path in routes}
    assert causes == {
        "/declared": "too large",
        "/endless": "too large",
        "/drip": "too slow",
        "/deep": "nested too deeply",
        "/fine": "",
    }
    assert done.row("/drip")["title"] == "drip"
    assert "URL is longer than URLLENGTH_LIMIT" in done.err
    assert len(site.paths) == 6


def test_answers_that_browsers_accept_are_accepted(scrapy, serve):
    page = html("ok").encode()
    routes = {
        "/bare-newlines": b"HTTP/1.0 200\nContent-Type: text/html\n\n" + page,
        "/hints": b"HTTP/1.1 103 Hints\r\nContent-Type: image/png\r\n\r\n" + answer(page),
        "/folded": answer(page, kind="text/html;\r\n charset=utf-8"),
        "/octets": answer(page, kind="application/octet-stream"),
        "/shouting": answer(page, kind="TEXT/HTML, text/html"),
    }
    assert scrapy.crawl(serve({"/": html("ok", *routes), **routes})).column("title") == ["ok"] * 6
