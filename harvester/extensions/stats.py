"""Scrapy's counters and log lines, which should not take a stored page for a dropped item."""

import logging
from typing import Any, Self

from scrapy import Request, Spider, logformatter, signals
from scrapy.crawler import Crawler
from scrapy.extensions import corestats
from scrapy.http import Response

from harvester.items import PageStored


class CoreStats(corestats.CoreStats):
    """`Delivery` counts the rows that pipelines drop."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        stats = super().from_crawler(crawler)
        crawler.signals.disconnect(stats.item_dropped, signals.item_dropped)
        return stats


class LogFormatter(logformatter.LogFormatter):
    """Scrapy builds each debug line even when no one will see it."""

    is_debugging = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter.is_debugging = crawler.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)
        return formatter

    def crawled(self, request: Request, response: Response, spider: Spider) -> Any:
        return super().crawled(request, response, spider) if self.is_debugging else None

    def dropped(self, item: Any, exception: BaseException, response: Any, spider: Spider) -> Any:
        return (
            None if isinstance(exception, PageStored) else super().dropped(item, exception, response, spider)
        )
