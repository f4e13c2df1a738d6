"""Scrapy's downloader without its slots: the scheduler has paced our requests already."""

import time
from typing import Any

from scrapy import Request, signals
from scrapy.core import downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro

from harvester import private
from harvester.download.errors import is_outage
from harvester.spiders import site_spider
from harvester.worker.hosts import OUTAGES, REFUSALS, Visit
from harvester.worker.inquiries import asked_wait
from harvester.worker.worker import Worker


class Downloader(downloader.Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = site_spider(crawler)
        self._worker: Worker = self._spider.worker
        #: Visits that wait to hear whether their host is up take no room.
        self._waiting = 0

    def needs_backout(self) -> bool:
        return len(self.active) - self._waiting >= self._worker.concurrency

    def fetch(self, request: Request) -> Any:  # type: ignore[override]
        visit: Visit | None = request.meta.get("visit")
        if visit is None or not visit.has_slot:
            return super().fetch(request)
        self.active.add(request)
        return deferred_from_coro(self._fetch(request, visit))

    async def _fetch(self, request: Request, visit: Visit) -> Response | Request:
        suspects = self._worker.suspects
        result: Response | Request | None = None
        try:
            if visit.is_suspect:
                await suspects.watch(visit)
            result = await self.middleware.download_async(self._transfer, request)
            return result
        finally:
            self._free_slot(visit)
            self._waiting -= 1
            self.active.discard(request)
            if not isinstance(result, Response):
                suspects.clear(visit)

    async def _transfer(self, request: Request) -> Response:
        visit: Visit = request.meta["visit"]
        host, send, stats = visit.host, self._send, self.crawler.stats
        self._worker.suspects.clear(visit)
        request.meta["patience"] = host.pace.patience(visit.timeouts)
        send(signals.request_reached_downloader, request=request)
        stats.inc_value("downloader/request_count")
        began = time.monotonic()
        try:
            response: Response = await self.handlers.download_request_async(request)
        except Exception as error:
            stats.inc_value("downloader/exception_count")
            host.failures += is_outage(error)
            if isinstance(error, DownloadTimeoutError) and not visit.timeouts:
                host.pace.timed_out(began, time.monotonic())
            raise
        else:
            self._hear(visit, request, response, began)
            send(signals.response_downloaded, response=response, request=request)
        finally:
            self._free_slot(visit)
            send(signals.request_left_downloader, request=request)
        if visit.is_suspect:
            await self._worker.suspects.watch(visit)
        return response

    def _send(self, signal: object, **about: Any) -> None:
        if private.is_heard(self.crawler, signal):
            self.signals.send_catch_log(signal, spider=self._spider, **about)

    def _hear(self, visit: Visit, request: Request, response: Response, began: float) -> None:
        host, status, stats = visit.host, response.status, self.crawler.stats
        size = request.meta.get("received", 0)
        host.bytes += size
        stats.inc_value("downloader/response_count")
        stats.inc_value("downloader/response_bytes", size)
        stats.inc_value(f"downloader/response_status_count/{status}")
        host.pace.sent(request.meta.get("sent_at", began))
        if status not in OUTAGES:
            host.pace.answered(began, request.meta.get("download_latency", 0.0))
            host.failures, host.is_vouched_for = 0, False
            host.answers += 1
            host.good_url = request.url if status < 400 or not host.good_url else host.good_url
            return
        if status in REFUSALS:
            self._spider.inquiries.wait(host, asked_wait(response))
            if not host.pace.is_news(began):
                return
            # One page that always answers 503 says nothing of the pace.
            if not host.is_vouched_for and (status == 429 or not visit.tries):
                host.pace.refused(began, time.monotonic())
        host.failures += 1

    def _free_slot(self, visit: Visit) -> None:
        if visit.has_slot:
            visit.has_slot = False
            visit.host.active -= 1
            self._waiting += 1
            self._worker.hosts.on_ready(visit.host)
