"""Hands committed rows to Scrapy as ordinary items: through the pipelines, to the feeds and signals."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator
from inspect import isawaitable
from itertools import islice
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager
from scrapy.utils.defer import ensure_awaitable
from twisted.python.failure import Failure

from harvester import private
from harvester.errors import HarvesterError
from harvester.job.store import Job
from harvester.pipelines import ExtractionPipeline
from harvester.rules.records import Values

logger = logging.getLogger(__name__)

_PREVIEW = 5

#: Gives the rows that are ready. True asks for all that are left.
Source = Callable[[bool], Iterable[Values]]


class Delivery:
    def __init__(
        self, crawler: Crawler, job: Job, source: Source, columns: list[str], dates: frozenset[str]
    ) -> None:
        self.job = job
        self.columns = columns
        self.date_columns = dates
        self.count = 0
        self.preview: list[Values] = []
        self.preview_size = _PREVIEW
        #: The first error that ends the run.
        self.error: HarvesterError | None = None
        #: Whether the feeds may replace what is there. Settled before they close.
        self.is_worth_keeping = True
        #: Each feed that was stored.
        self.stored: list[str] = []
        self.before_last_rows: Callable[[], None] = lambda: None
        self.after_last_rows: Callable[[], None] = lambda: None
        self._crawler = crawler
        self._source = source
        self._task: asyncio.Task[None] | None = None
        self._is_wanted = self._is_at_end = self._is_done = False

    def fail(self, error: HarvesterError) -> None:
        if self.error is None:
            self.error = error
            self._closing = asyncio.ensure_future(
                self._crawler.engine.close_spider_async(reason="failed", error=True)
            )

    def nudge(self) -> None:
        """There may be new rows."""
        self._is_wanted = True
        if (self._task is None or self._task.done()) and self._crawler.engine.running:
            self._task = asyncio.create_task(self._deliver_all())

    def catch_up(self) -> bool:
        """Nothing more will be committed. True once every row is delivered."""
        if not self._is_at_end:
            self._is_at_end = True
            self.nudge()
        return self._is_done

    async def finish(self) -> None:
        self.before_last_rows()
        if self._task:
            await self._task
        self._is_wanted = self._is_at_end = True
        await self._deliver_all()
        self.after_last_rows()

    async def _deliver_all(self) -> None:
        try:
            while self._is_wanted and self.error is None:
                self._is_wanted, at_end = False, self._is_at_end
                await self._deliver(iter(self._source(at_end)))
                self._is_done = at_end
        except HarvesterError as error:
            self.fail(error)
        except Exception as error:
            logger.exception("Error while delivering rows")
            self.fail(HarvesterError(f"The rows could not be delivered: {error!r}."))
        if self._is_done:
            private.wake(self._crawler)

    async def _deliver(self, rows: Iterator[Values]) -> None:
        crawler = self._crawler
        pipelines = crawler.engine.scraper.itemproc
        has_others = any(not isinstance(pipeline, ExtractionPipeline) for pipeline in pipelines.middlewares)
        shared = {
            "response": None,
            "spider": crawler.spider,
            "signal": signals.item_scraped,
            "sender": crawler,
        }
        receivers = [
            (receiver, "item" in names, {name: shared[name] for name in names - {"item"}})
            for receiver, names in private.receivers(crawler, signals.item_scraped, {"item", *shared})
        ]
        size = max(1, crawler.settings.getint("CONCURRENT_ITEMS"))
        while self.error is None and (items := list(islice(rows, size))):
            if has_others:
                items = [
                    item for item in await asyncio.gather(*map(self._process, items)) if item is not None
                ]
            self.preview += items[: max(0, self.preview_size - self.count)]
            self.count += len(items)
            for item in items:
                for receiver, takes_item, more in receivers:
                    try:
                        result = receiver(item=item, **more) if takes_item else receiver(**more)
                        if result is not None and isawaitable(result):
                            await ensure_awaitable(result)
                    except Exception:
                        logger.exception("Error in the item_scraped handler %r", receiver)
            # Downloads go on meanwhile, but must not leave the feed behind: each turn of the loop may
            # bring many pages.
            if self.count % (size * 10) < size:
                await asyncio.sleep(0)

    async def _process(self, row: Values) -> Any:
        crawler = self._crawler
        about = {"item": row, "response": None, "spider": crawler.spider}
        try:
            return await crawler.engine.scraper.itemproc.process_item_async(row)
        except DropItem as drop:
            logger.info("A pipeline dropped a row: %s", drop)
            crawler.stats.inc_value("item_dropped_count")
            await crawler.signals.send_catch_log_async(signals.item_dropped, exception=drop, **about)
        except Exception:
            logger.exception("A pipeline failed on the row %r", row)
            crawler.stats.inc_value("item_error_count")
            await crawler.signals.send_catch_log_async(signals.item_error, failure=Failure(), **about)  # type: ignore[no-untyped-call]
        return None


class PipelineManager(ItemPipelineManager):
    """The last rows must pass the pipelines before those close."""

    async def close_spider_async(self) -> None:
        spider: Any = self.crawler and self.crawler.spider
        try:
            await spider.delivery.finish()
        finally:
            await super().close_spider_async()
