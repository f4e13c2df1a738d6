"""harvester among other Scrapy code: users' components in our crawl, and ours in their projects."""

import gzip
import json

from tests.support.command import read_rows
from tests.support.sites import answer, html, redirect, tree

USERS = """
import asyncio
from scrapy import Request, signals
from scrapy.exceptions import DropItem, IgnoreRequest

class Pipeline:
    async def process_item(self, item):
        await asyncio.sleep(0)
        if item["title"] == "page 1":
            raise DropItem("unwanted")
        self.count += 1
        return item | {"shout": (item["title"] or "").upper()}

    def open_spider(self):
        self.count = 0

    def close_spider(self):
        print("pipeline saw", self.count)

class Downloads:
    def process_request(self, request):
        if request.url.endswith("/p4"):
            raise IgnoreRequest

class Spiders:
    async def process_spider_output(self, response, result):
        if response.url.endswith("/p5"):
            raise ValueError("a bug")
        async for item in result:
            if response.css("title::text").get() != "page 6":
                yield item
        if response.url.endswith("/p2"):
            yield Request(response.urljoin("/extra"))
"""

THEIRS = """
import scrapy

class Theirs(scrapy.Spider):
    name = "theirs"
    custom_settings = {
        "DUPEFILTER_CLASS": "harvester.dupefilter.UrlManager",
        "DOWNLOADER_MIDDLEWARES": {"harvester.middlewares.compression.GzipFallbackMiddleware": 595},
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "COOKIES_ENABLED": False,
    }

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"title": response.css("title::text").get()}
        yield from response.follow_all(css="a")
        for body in ("a=1", "a=2", "a=1"):
            yield response.follow("/form", method="POST", body=body)

    def closed(self, reason):
        manager = self.crawler.engine.scheduler.df
        print(type(manager).__name__, type(self.crawler.engine.scheduler).__module__)
"""


def test_users_pipelines_and_middlewares_work_and_cannot_stall_the_job(scrapy, serve, tmp_path):
    (tmp_path / "users.py").write_text(USERS)
    site = serve(tree(7) | {"/extra": html("extra")})
    components = {
        "ITEM_PIPELINES": "Pipeline",
        "DOWNLOADER_MIDDLEWARES": "Downloads",
        "SPIDER_MIDDLEWARES": "Spiders",
    }
    done = scrapy.crawl(
        site, status=None, **{name: json.dumps({f"users.{own}": 300}) for name, own in components.items()}
    )
    assert (done.status, done.out) == (0, "pipeline saw 6\n")
    assert done.column("shout") == ["", "", "EXTRA", "PAGE 0", "PAGE 2", "PAGE 3"]
    assert "a bug" in done.row("/p5")["error"]
    assert done.row("/p6")["error"].startswith("dropped")
    assert "ignored by a middleware" in done.err


def test_scrapys_own_settings_keep_their_meaning(scrapy, serve):
    site = serve(tree(400) | {"/robots.txt": answer("User-agent: *\nDisallow: /")}, latency=0.01)
    settings = {"ROBOTSTXT_OBEY": False, "USER_AGENT": "mine"}
    for limit in ("CLOSESPIDER_ITEMCOUNT", "CLOSESPIDER_PAGECOUNT"):
        assert 10 <= len(scrapy.crawl(site, **{limit: 10}, **settings).rows) < 60
    assert {hit.headers["user-agent"] for hit in site.hits} == {"mine"}
    site.hits.clear()
    scrapy.crawl(site, max_pages=5, DOWNLOAD_DELAY=0.2, DOWNLOAD_DELAY_JITTER=0, **settings)
    assert site.hits[-1].at - site.hits[0].at > 0.7


def test_the_dupefilter_and_the_gzip_fallback_work_with_the_stock_scheduler(scrapy, serve, tmp_path):
    (tmp_path / "theirs.py").write_text(THEIRS)
    del scrapy.env["SCRAPY_SETTINGS_MODULE"]
    site = serve(
        {
            "/": html("home", "/a", "/a#x", "/a?utm_source=b", "/b", "/c", "/q?b=1&a=2"),
            "/a": answer(html("labelled", "/"), Content_Encoding="gzip"),
            "/b": answer(gzip.compress(html("unlabelled").encode()), kind=None),
            "/c": lambda hit: html("refetched") if hit.nth > 1 else answer(gzip.compress(b"<p>" * 99)[:20]),
            "/q?b=1&a=2": redirect("/q?a=2&b=1"),
            "/q?a=2&b=1": html("reordered"),
            "/form": html("form"),
        }
    )
    command = ("runspider", "theirs.py", "-a", f"url={site.url}", "-O", "rows.json", "-s", "JOBDIR=job")
    assert scrapy.run(*command).out == "UrlManager scrapy.core.scheduler\n"
    titles = sorted(row["title"] for row in read_rows(tmp_path / "rows.json"))
    assert titles == ["form", "form", "home", "labelled", "refetched", "reordered", "unlabelled"]
    site.hits.clear()
    scrapy.run(*command)
    assert site.hits == []
