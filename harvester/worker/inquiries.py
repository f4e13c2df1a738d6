"""Requests that ask about a host, not for a page: its robots.txt, and whether it is up."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from harvester.download.errors import Hopeless, describe, tries_for
from harvester.job.model import SIDEWAYS
from harvester.responses import CUT, header
from harvester.web import urls
from harvester.web.pace import retry_after
from harvester.web.robots import Robots
from harvester.worker.hosts import OUTAGES, REFUSALS, Host
from harvester.worker.worker import Worker

_LONGEST_PAUSE = 3.0


def back_off(tries: int) -> float:
    return min(_LONGEST_PAUSE, 0.05 * 2.0 ** min(tries, 10))


def asked_wait(response: Response) -> float:
    if response.status not in REFUSALS:
        return 0.0
    return retry_after(
        header(response.headers, b"Retry-After") or "", header(response.headers, b"Date") or ""
    )


class Inquiries:
    def __init__(self, crawler: Crawler, worker: Worker) -> None:
        self._crawler = crawler
        self._worker = worker
        self._options = worker.run.options

    def fetch_robots(self, host: Host, origin: str) -> None:
        self._begin(host, self._robots(host, origin))

    async def was_down(self, host: Host) -> bool:
        """Whether a host that had been answering is to blame for a failure. Returns once it is back, or
        has been given up."""
        outages = host.outages
        while host.inquiry:
            await asyncio.wait([host.inquiry])
        if host.outages == outages and not host.down and not (host.is_vouched_for and host.failures == 0):
            await asyncio.wait([self._begin(host, self._probe(host))])
        return host.outages != outages or host.down is not None or not self._crawler.engine.running

    def wait(self, host: Host, seconds: float) -> None:
        """The host has asked for it."""
        host.pause = seconds
        host.pace.wait_until(time.monotonic() + seconds)
        self._worker.hosts.changed.add(host)
        if seconds > self._options.longest_wait:
            self._worker.hosts.give_up(host, f"it asks us to wait {seconds:.0f} s")

    def _begin(self, host: Host, inquiry: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        async def run() -> None:
            try:
                await inquiry
            finally:
                host.inquiry = None
                self._worker.hosts.on_ready(host)

        host.inquiry = asyncio.create_task(run())
        return host.inquiry

    async def _probe(self, host: Host) -> None:
        deadline = time.monotonic() + self._options.host_patience
        tries = 0
        while await self._pause(host, tries and back_off(tries + 2)):
            request = Request(host.good_url or "", method="GET" if tries % 2 else "HEAD")
            answer = await self._ask(host, request, min(tries, 1), reads=None, dont_redirect=True)
            if isinstance(answer, Response) and answer.status not in OUTAGES:
                host.failures, host.is_vouched_for = 0, not tries
                return
            host.outages += not tries
            tries += 1
            if time.monotonic() > deadline:
                self._worker.hosts.give_up(host, f"it has stopped answering ({describe(answer)})")

    async def _robots(self, host: Host, origin: str) -> None:
        deadline = time.monotonic() + self._options.host_patience
        tries = timeouts = 0
        while await self._pause(host, tries and back_off(tries)):
            answer = await self._ask(host, Request(f"{origin}/robots.txt"), timeouts, unpack=True)
            tries += 1
            timeouts += describe(answer).startswith("timeout")
            is_spent = tries > tries_for(answer, self._options.retries)
            if isinstance(answer, Response) and answer.status < 500 and answer.status not in (408, 429):
                if CUT not in answer.flags or is_spent:
                    self._obey(host, origin, answer.body if answer.status < 300 else b"")
                    return
            elif host.good_url and not isinstance(answer, Hopeless):
                if time.monotonic() > deadline:
                    self._worker.hosts.give_up(host, f"it has stopped answering ({describe(answer)})")
            elif is_spent or (timeouts and time.monotonic() + host.pace.patience(timeouts) > deadline):
                if not self._options.obey_robots:
                    self._obey(host, origin, b"")
                elif isinstance(answer, Response):
                    host.robots[origin] = (
                        f"robots.txt unavailable: it answers {answer.status}, which forbids crawling"
                    )
                else:
                    host.robots[origin] = describe(answer)
                return

    def _obey(self, host: Host, origin: str, body: bytes) -> None:
        robots = host.robots[origin] = Robots(body, self._options.robots_agent)
        if self._options.obey_robots and robots.delay:
            host.pace.crawl_delay = robots.delay
            host.pace.sent(host.asked_at)
            self._worker.hosts.changed.add(host)
            if robots.delay > self._options.longest_wait:
                self._worker.hosts.give_up(
                    host, f"its robots.txt asks for {robots.delay:.0f} s between requests"
                )
        if self._worker.run.arguments.sitemaps:
            named = [url for href in robots.sitemaps if (url := urls.resolve(href, f"{origin}/"))]
            host.sitemaps = named or [f"{origin}/sitemap.xml"], (1, SIDEWAYS, int(bool(named)))
            self._worker.intake.offer_host_sitemaps(host)

    async def _pause(self, host: Host, seconds: float) -> bool:
        """Wait so long, and for the host's pace. False if there is no point in going on."""
        until = time.monotonic() + seconds
        while self._crawler.engine.running and not host.down:
            left = max(until, host.pace.next_at) - time.monotonic()
            if left <= 0 and not self._worker.standing.paused:
                return True
            await asyncio.sleep(min(0.1, left) if left > 0 else 0.1)
        return False

    async def _ask(self, host: Host, request: Request, timeouts: int, **meta: Any) -> Response | Exception:
        request.callback = NO_CALLBACK
        request.meta.update(meta, patience=host.pace.patience(timeouts), download_fail_on_dataloss=False)
        host.pace.leave(time.monotonic())
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception as error:
            return error
        finally:
            host.asked_at = time.monotonic()
        host.asked_at = response.meta.get("sent_at", host.asked_at)
        host.pace.sent(host.asked_at)
        if seconds := asked_wait(response):
            self.wait(host, seconds)
        return response
