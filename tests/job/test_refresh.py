import zlib

from tests.support.sites import RESET, answer, html, redirect, tree

RULES = """
[[rule]]
name = "item"
layers = ['<li>(?P<name>\\w+)=(?P<price>\\d+)']
key = "name"
"""


def with_etags(serve, pages):
    downloads = []

    def respond(hit):
        page = pages.get(hit.path)
        if not isinstance(page, str):
            return page
        tag = f'"{zlib.crc32(page.encode())}"'
        if hit.headers.get("if-none-match") == tag:
            return answer(status=304, kind=None)
        downloads.append(hit.path)
        return answer(page, ETag=tag)

    return serve({"*": respond}), downloads


def changes(scrapy, job, column):
    return sorted(
        (row["change"], row[column].rpartition("/")[2])
        for row in scrapy.on_job("export", job, "--changes").rows
    )


def test_a_refresh_downloads_and_reports_only_what_changed(scrapy, serve, job):
    pages = tree(40) | {"/moved": redirect("/behind"), "/behind": html("behind")}
    pages["/p3"] += "<a href=/moved>"
    site, downloads = with_etags(serve, pages)
    scrapy.crawl(site, **job)
    assert "only once" in scrapy.on_job("export", job, "--changes", status=2).err
    pages["/p5"] = pages["/p5"].replace("<h1>page", "<h1>PAGE")
    pages["/p6"] += "more"
    pages["/p7"] += "<a href=/new><a href=/p39>"
    pages["/new"] = html("new")
    del pages["/p38"]
    downloads.clear()
    done = scrapy.crawl(site, refresh="true", **job)
    assert sorted(downloads) == ["/new", "/p5", "/p6", "/p7"]
    assert done.column("status") == [200] * 41 + [404]
    assert changes(scrapy, job, "url") == [
        ("changed", "p5"),
        ("changed", "p6"),
        ("changed", "p7"),
        ("gone", "p38"),
        ("new", "new"),
    ]
    scrapy.crawl(site, refresh="true", **job)
    assert changes(scrapy, job, "url") == []


def test_records_are_compared_by_key_and_a_failing_page_is_not_gone(scrapy, serve, job):
    pages = {
        "/": html("", "/a", "/b", "/flaky", "/unlinked"),
        "/a": "<li>same=1<li>moves=2<li>dearer=3",
        "/b": "<li>dropped=4",
        "/flaky": "<li>kept=5<a href=/below>",
        "/below": "<li>below=6",
        "/unlinked": "<li>lost=7",
    }
    site, _ = with_etags(serve, pages)
    scrapy.crawl(site, rules=RULES, **job)
    pages |= {
        "/": html("", "/a", "/b", "/flaky"),
        "/a": "<li>fresh=8<li>dearer=9<li>same=1",
        "/b": "<li>moves=2",
        "/flaky": RESET,
    }
    done = scrapy.crawl(site, rules=RULES, refresh="true", RETRY_TIMES=0, **job)
    assert done.column("name") == ["below", "dearer", "fresh", "kept", "moves", "same"]
    assert "kept from the crawl before" in done.err
    assert changes(scrapy, job, "name") == [
        ("changed", "dearer"),
        ("gone", "dropped"),
        ("gone", "lost"),
        ("new", "fresh"),
    ]


def test_last_modified_is_sent_back(scrapy, serve):
    date = "Mon, 04 Jan 2021 10:00:00 GMT"
    site = serve(
        {
            "/": lambda hit: (
                answer(status=304)
                if hit.headers.get("if-modified-since") == date
                else answer(html(f"try {hit.nth}"), Last_Modified=date)
            )
        }
    )
    scrapy.crawl(site, JOBDIR="job", refresh="true")
    assert scrapy.crawl(site, JOBDIR="job", refresh="true").column("title") == ["try 1"]
    assert site.paths == ["/", "/"]
