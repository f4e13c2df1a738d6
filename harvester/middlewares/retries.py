"""Tries a page again, and tells a failing page from a failing host."""

import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from harvester.download.errors import is_outage, tries_for
from harvester.responses import CUT
from harvester.spiders import site_spider
from harvester.worker.hosts import OUTAGES, Visit
from harvester.worker.inquiries import Inquiries, back_off
from harvester.worker.worker import Worker

#: After so many failures in a row, we ask whether the host is up before we spend more tries.
_STREAK = 4


class RetryMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        spider = site_spider(crawler)
        self._crawler = crawler
        self._worker: Worker = spider.worker
        self._inquiries: Inquiries = spider.inquiries
        self._options = self._worker.run.options

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        is_cut = CUT in response.flags
        if not (is_cut or response.status in self._options.retry_statuses) or "visit" not in request.meta:
            return response
        visit: Visit = request.meta["visit"]
        allowed = tries_for(response, self._options.retries)
        if is_cut and response.status < 300:
            best = len(visit.best[0].body) if visit.best else -1
            trouble = request.meta.get("trouble", "cut short: the body ends early")
            visit.timeouts += "timeout" in trouble
            if len(response.body) == best or "timeout" in trouble:
                allowed = self._options.retries  # It breaks at the same place each time.
            if len(response.body) > best:
                visit.best = response, trouble
        again = await self._again(request, visit, allowed, response.status in OUTAGES)
        return again or self._best(request, visit) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | Response | None:
        if (visit := request.meta.get("visit")) is None or not is_outage(exception):
            return None
        is_timeout = isinstance(exception, DownloadTimeoutError)
        visit.timeouts += is_timeout
        allowed = tries_for(exception, self._options.retries)
        if is_timeout and visit.timeouts <= allowed:
            allowed = visit.tries + 1
        again = await self._again(request, visit, allowed, True)
        return again or self._best(request, visit)

    async def _again(self, request: Request, visit: Visit, allowed: int, may_be_host: bool) -> Request | None:
        """No page fails for good while its host, which had been answering, is down."""
        if request.meta.get("dont_retry"):
            return None
        host = visit.host
        visit.tries += 1
        if may_be_host and host.good_url and (host.failures >= _STREAK or visit.tries > allowed):
            self._worker.suspects.clear(visit)
            if await self._inquiries.was_down(host):
                visit.outages = -1
        if visit.outages != host.outages:
            visit.outages, visit.tries, visit.timeouts = host.outages, 0, 0
        elif visit.tries > allowed:
            return None
        self._crawler.stats.inc_value("retry/count")
        visit.not_before = time.monotonic() + back_off(visit.tries)
        return request.replace(dont_filter=True)

    @staticmethod
    def _best(request: Request, visit: Visit) -> Response | None:
        if visit.best is None:
            return None
        response, request.meta["trouble"] = visit.best
        return response
