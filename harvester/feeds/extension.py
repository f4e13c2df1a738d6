"""Scrapy's feed exporter, which here loses no error and replaces no good feed with a bad one."""

from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, NotConfigured
from scrapy.extensions import feedexport

from harvester.errors import BadInput, HarvesterError
from harvester.feeds.delivery import Delivery
from harvester.feeds.storage import FileStorage
from harvester.web.urls import without_credentials


class FeedExporter(feedexport.FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider
        self._delivery: Delivery = spider.delivery
        self._refusal: HarvesterError | None = None
        try:
            super().__init__(crawler)
        except NotConfigured:
            if not crawler.settings.getdict("FEEDS"):
                raise
            self._refusal = BadInput("A feed cannot be used: check its format and address (see the log).")
            self.feeds = {}

    def open_spider(self, spider: Spider) -> None:
        super().open_spider(spider)
        try:
            if self._refusal or len(self.slots) < len(self.feeds):
                raise self._refusal or BadInput("A feed's name has a %(placeholder)s that nothing fills.")
            for slot in self.slots:
                if isinstance(slot.storage, FileStorage):
                    slot.storage.check(self._delivery, is_scrapyd=hasattr(spider, "_job"))
        except HarvesterError as error:
            self._delivery.error = error
            raise CloseSpider("failed") from None

    async def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            await super().item_scraped(item, spider)
        except Exception as error:
            self._delivery.fail(self._cannot_write(error))

    async def close_spider(self, spider: Spider) -> None:
        delivery = self._delivery
        slots, self.slots = self.slots, []
        for slot in slots:
            is_new = isinstance(slot.storage, FileStorage) and not slot.storage.path.exists()
            if delivery.error is None and (
                delivery.is_worth_keeping or is_new or slot.uri.startswith("stdout:")
            ):
                try:
                    # Scrapy would finish it in a task whose errors nobody sees.
                    if slot.itemcount:
                        await slot.finish_exporting()
                    self.slots.append(slot)
                except Exception as error:
                    delivery.error = self._cannot_write(error)
        await super().close_spider(spider)
        if any(name.startswith("feedexport/failed_count") for name in self.crawler.stats.get_stats()):
            causes = [slot.storage.error for slot in slots if isinstance(slot.storage, FileStorage)]
            cause = next(filter(None, causes), None) or OSError(0, "see the log")
            delivery.error = delivery.error or self._cannot_write(cause)
        elif delivery.error is None:
            delivery.stored = [without_credentials(slot.uri) for slot in self.slots]
        for slot in slots:
            if isinstance(slot.storage, FileStorage):
                slot.storage.discard()

    def _cannot_write(self, error: Exception) -> HarvesterError:
        cause = getattr(error, "strerror", None) or error
        return HarvesterError(f"Cannot write {without_credentials(', '.join(self.feeds))}: {cause}.")
