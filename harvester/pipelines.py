"""Layered extraction: runs the rules over each page, and hands both to the job."""

from typing import Any, Self

from scrapy.crawler import Crawler

from harvester.items import PageItem, PageStored
from harvester.job.model import pack
from harvester.rules.extract import detail_urls, extract
from harvester.rules.records import encode_records
from harvester.spiders import site_spider
from harvester.web import urls


class ExtractionPipeline:
    """Rows come back through here once they are committed, on their way to the pipelines after it."""

    def __init__(self, crawler: Crawler) -> None:
        self._spider = site_spider(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, PageItem):
            return item
        run = self._spider.run
        if (rules := run.arguments.rules) and item.markup:
            found = extract(rules, item.markup, run.options.regex_time)
            item.page.records = encode_records(found)
            item.page.record_count = sum(map(len, found.rows.values()))
            details = detail_urls(rules, found, item.page.url)
            item.page.wants = pack(map(urls.key_of, details))
            item.links += details
        self._spider.worker.intake.take(item)
        raise PageStored("stored in the job")
