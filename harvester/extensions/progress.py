"""The progress line: live on a terminal, now and then in a log."""

import asyncio
import shutil
import time
from collections import deque
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from harvester.errors import HarvesterError
from harvester.extensions.voice import Voice
from harvester.job import census
from harvester.spiders import site_spider

_LIVE_EVERY = 0.25
#: Counting a large job takes a while, and may use this share of the time.
_COUNTING_SHARE = 0.02


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self._spider = site_spider(crawler)
        self._voice = Voice(crawler.settings)
        self._log_every = crawler.settings.getfloat("LOGSTATS_INTERVAL") or float("inf")
        self._recent: deque[tuple[float, int]] = deque(maxlen=12 if self._voice.is_live else 2)
        self._counts, self._count_at = (0, 0), 0.0
        self._task: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if getattr(crawler.spider, "is_child", True):
            raise NotConfigured
        progress = cls(crawler)
        crawler.signals.connect(progress._start, signals.engine_started)
        crawler.signals.connect(progress._stop, signals.spider_closed)
        return progress

    def _start(self) -> None:
        self._task = asyncio.create_task(self._show())

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _show(self) -> None:
        logged_at = time.monotonic()
        self._recent.append((logged_at, self._spider.worker.standing.pages))
        while True:
            await asyncio.sleep(_LIVE_EVERY if self._voice.is_live else min(self._log_every, 3600))
            try:
                line = self._line()
            except HarvesterError:
                return
            if self._voice.is_live:
                self._voice.live(line[: shutil.get_terminal_size().columns - 1])
            if time.monotonic() - logged_at > self._log_every - 0.01:
                logged_at = time.monotonic()
                self._voice.progress(line)

    def _line(self) -> str:
        now, run, standing = time.monotonic(), self._spider.run, self._spider.worker.standing
        if now >= self._count_at:
            self._counts = census.pending(run.job), census.errors(run.job)
            self._count_at = now + (time.monotonic() - now) / _COUNTING_SHARE
        self._recent.append((now, standing.pages))
        then, before = self._recent[0]
        rows = standing.records if run.arguments.rules else standing.pages
        pace = "paused" if standing.paused else f"{(standing.pages - before) / (now - then):,.1f} pages/s"
        pending, errors = self._counts
        return f"{standing.pages:,} done, {pending:,} pending, {rows:,} rows, {errors:,} errors, {pace}"
