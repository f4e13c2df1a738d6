"""Runs one of our spiders as the whole of a process, and gives its exit status."""

import gc
import sys
from typing import Any

from scrapy import Spider
from scrapy.crawler import CrawlerProcessBase

from harvester.errors import Exit, HarvesterError
from harvester.extensions.voice import Voice

_OPEN_FILES = 8192


def run_spider(
    process: CrawlerProcessBase, spider: type[Spider] | str, arguments: dict[str, Any]
) -> tuple[int, Any]:
    """The status, and the spider."""
    _make_room()
    crawler = process.create_crawler(spider)
    crawl: Any = process.crawl(crawler, **arguments)
    process.start()
    error = crawl.exception() if hasattr(crawl, "done") and crawl.done() and not crawl.cancelled() else None
    if isinstance(error, HarvesterError):
        Voice(crawler.settings).conclude([], error.status, str(error))
        return error.status, None
    if error:
        raise error
    failed = process.bootstrap_failed or crawler.stats.get_value("finish_reason_error")
    return getattr(crawler.spider, "exit_status", Exit.FAILED if failed else Exit.FINISHED), crawler.spider


def _make_room() -> None:
    # Pages make many short-lived objects and few cycles; the collector's defaults cost a tenth of a crawl.
    gc.freeze()
    gc.set_threshold(10_000, 10, 100)
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < _OPEN_FILES:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(_OPEN_FILES, hard) if hard > 0 else _OPEN_FILES, hard)
            )
