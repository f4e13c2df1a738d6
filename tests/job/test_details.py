import time

from tests.support.command import in_order, wait_for
from tests.support.sites import html, redirect

RULES = """
[[rule]]
name = "book"
layers = [{ css = "li" }]
fields = { title = { css = "a" }, link = { css = "a::attr(href)", type = "url", detail = "page" } }

[[rule]]
name = "page"
fields = { title = { css = "h1" }, isbn = { regex = 'ISBN (\\d+)' } }
"""


def listing(*links):
    return "".join(f'<li><a href="{link}">to {link}</a>' for link in links)


def test_a_detail_is_joined_however_its_page_stands(scrapy, serve, job):
    outside = serve({})
    site = serve(
        {
            "/": html("", "/early", "/step"),
            "/early": html("early", body="ISBN 1"),
            "/step": html("", "/list"),
            "/list": listing("/early", "/shared#a", "/shared#b", "/moved", "/gone", outside.url, "mailto:x"),
            "/shared": html("shared", body="ISBN 2" + listing("/too-deep")),
            "/moved": redirect("/here"),
            "/here": html("here", body="ISBN 3"),
        }
    )
    done = scrapy.crawl(site, rules=RULES, depth=2, **job)
    assert [(row["link_title"], row["isbn"]) for row in done.rows] == [
        *[("early", "1"), ("shared", "2"), ("shared", "2"), ("here", "3")],
        *[(None, None)] * 3,
    ]
    assert list(done.rows[0]) == [
        "title",
        "link",
        "link_title",
        "isbn",
        "source_url",
        "source_rule",
        "source_index",
    ]
    assert len(site.paths) == len(set(site.paths))
    assert ("/too-deep" in site.paths, outside.hits) == (False, [])
    assert "links to a page that was skipped (out of scope)" in done.err
    assert "to /too-deep" in scrapy.crawl(site, rules=RULES, depth=3, **job).column("title")


def test_at_max_pages_rows_come_out_without_their_details(scrapy, serve):
    site = serve({"/": listing(*(f"/{n}" for n in range(9))), "*": html("detail")})
    assert scrapy.crawl(site, rules=RULES, max_pages=4).column("link_title") == [None] * 6 + ["detail"] * 3


def test_joins_hold_across_kill_9(scrapy, serve):
    routes = {
        f"/list{n}": listing(*(f"/{n * 7 + k}" for k in range(20))) + f"<a href=/list{n + 1}>"
        for n in range(20)
    }
    site = serve(routes | {"/list20": html(), "*": lambda hit: time.sleep(0.05) or html(hit.path)})
    start = f"{site.url}/list0"
    for hits in (10, 50, 110):
        crawl = scrapy.start_crawl(start, rules=RULES, JOBDIR="job")
        wait_for(lambda hits=hits: len(site.hits) > hits)
        crawl.kill()
        crawl.wait()
    done = scrapy.crawl(start, rules=RULES, JOBDIR="job")
    assert in_order(done.rows) == in_order(scrapy.crawl(start, rules=RULES).rows)
    assert [row["title"] for row in done.rows] == [f"to {row['link_title']}" for row in done.rows]
    assert len(done.rows) == 400
