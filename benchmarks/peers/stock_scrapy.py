"""Scrapy's CrawlSpider with Scrapy's own defaults, at 16 requests at a time."""

import re
import sys

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule
from w3lib.html import remove_tags, replace_entities

start, work = sys.argv[1], sys.argv[2]
HEADING = re.compile(r"<h[23][^>]*>.*?</h[23]>", re.I | re.S)
INSIDE = re.compile(r"<h(?P<level>\d)[^>]*>(?P<text>.*)</h", re.I | re.S)


def fold(text):
    return " ".join(text.split()) or None


class Stock(CrawlSpider):
    name = "stock"
    start_urls = (start,)
    rules = (Rule(LinkExtractor(allow=f"^{re.escape(start)}"), callback=work, follow=True),)

    def parse_start_url(self, response):
        return getattr(self, work)(response)

    def titles(self, response):
        if hasattr(response, "text"):
            yield {"url": response.url, "title": response.css("title::text").get()}

    def regex(self, response):
        for block in HEADING.findall(response.text) if response.url.endswith((".html", "/")) else ():
            for match in INSIDE.finditer(block):
                text = fold(replace_entities(remove_tags(match["text"])))
                yield {"level": match["level"], "text": text, "source_url": response.url}

    def css(self, response):
        for heading in response.css("h2, h3") if response.url.endswith((".html", "/")) else ():
            text = fold(heading.xpath("string()").get())
            yield {"text": text, "id": heading.attrib.get("id"), "source_url": response.url}


settings = {
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "LOG_LEVEL": "ERROR",
    "FEEDS": {"rows.jsonl": {"mode": "overwrite"}},
}
process = AsyncCrawlerProcess(settings | {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
process.crawl(Stock)
process.start()
