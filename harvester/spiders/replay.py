"""The spider behind `scrapy export`. It makes no request; it only delivers rows, as the pipelines close."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from harvester.feeds.delivery import Delivery
from harvester.job.store import Job
from harvester.rules.records import Values
from harvester.spiders import components


class Table(NamedTuple):
    rows: Iterable[Values]
    columns: list[str]
    date_columns: frozenset[str] = frozenset()
    #: Whether a table without rows is an answer, and so may replace a file.
    may_be_empty: bool = True


class Replay(Spider):
    delivery: Delivery

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        settings.setdict(components.for_feeds(settings) | {"DOWNLOAD_HANDLERS_BASE": {}}, "spider")
        settings.set("DOWNLOAD_HANDLERS", components.NO_HANDLERS, "cmdline")
        settings.set("DUPEFILTER_CLASS", "scrapy.dupefilters.BaseDupeFilter", "cmdline")
        settings.set("JOBDIR", None, "cmdline")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        job: Job = kwargs["job"]
        table: Table = kwargs["table"]
        spider = super().from_crawler(crawler, name="export")
        rows = iter(table.rows)
        delivery = spider.delivery = Delivery(
            crawler, job, lambda to_end: rows, table.columns, table.date_columns
        )

        def judge() -> None:
            delivery.is_worth_keeping = table.may_be_empty or delivery.count > 0

        delivery.after_last_rows = judge
        return spider
