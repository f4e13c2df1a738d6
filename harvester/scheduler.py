"""Hands the engine the next leased URL of whichever host is ready for one."""

import asyncio
import time
from collections import deque
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, IgnoreRequest
from scrapy.http import Response

from harvester import private
from harvester.job import frontier
from harvester.job.model import FATAL_DEATHS
from harvester.spiders import site_spider
from harvester.web import urls
from harvester.web.robots import DISALLOWED
from harvester.worker.hosts import Host, Visit
from harvester.worker.worker import TICK, Worker

#: A worker that has not met the others for so long may have been frozen, and its hosts taken over.
_STALE = 3.0


class Scheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = site_spider(crawler)
        self._worker: Worker = self._spider.worker
        self._worker.hosts.on_ready = self._ready_up
        self._options = self._worker.run.options
        self._needs_robots = self._options.obey_robots or self._worker.run.arguments.sitemaps
        self._ready: deque[Host] = deque()
        #: Visits that the engine has. Nothing tells a scheduler when it is done with one.
        self._out: set[Visit] = set()
        self.df = self._worker.manager

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        scheduler = cls(crawler)
        crawler.signals.connect(scheduler._idle, signals.spider_idle)
        crawler.signals.connect(scheduler._start, signals.engine_started)
        crawler.signals.connect(scheduler._spider_failed, signals.spider_error)
        crawler.signals.connect(scheduler._pipeline_failed, signals.item_error)
        return scheduler

    def has_pending_requests(self) -> bool:
        """Whether one is ready now. Whether the job has more is settled when the engine is idle."""
        return any(host.queue for host in self._ready) and not self._is_held_up

    def enqueue_request(self, request: Request) -> bool:
        """Takes retries and redirects, and whatever other components ask for. Links do not come this way."""
        worker = self._worker
        visit: Visit | None = request.meta.get("visit")
        url = urls.parse(request.url)
        if url is None or url.href.count("/") < 3:
            return False
        if visit is None or visit.is_over or visit.is_parsed:
            if request.callback is None and request.method == "GET":
                return self.df.add_new_url(request.url)
            visit = request.meta["visit"] = Visit(None, worker.hosts.named(url.host), request.url)
            worker.hold(visit)
        self._out.discard(visit)
        visit.request, visit.url, visit.host = request, urls.bare(url), worker.hosts.named(url.host)
        if (wait := visit.not_before - time.monotonic()) > 0:
            asyncio.get_running_loop().call_later(wait, self._queue_first, visit)
        else:
            self._queue_first(visit)
        return True

    def next_request(self) -> Request | None:
        worker = self._worker
        now = time.monotonic()
        if now - worker.met_at > _STALE:
            worker.guarded(worker.meet)
        if self._is_held_up:
            return None
        while (
            (request := self._dispatch(now)) is None
            and worker.hosts.hungry
            and worker.guarded(worker.replenish)
        ):
            now = time.monotonic()
        return request

    @property
    def _is_held_up(self) -> bool:
        return bool(self._worker.standing.paused or self._worker.is_broken)

    def _dispatch(self, now: float) -> Request | None:
        """Hosts take turns."""
        ready = self._ready
        while ready:
            host = ready[0]
            if host.queue and host.has_room and now >= host.pace.next_at:
                if request := self._send(host, now):
                    ready.rotate(-1)
                    return request
                continue
            ready.popleft().is_ready = False
            if not host.has_room:
                continue
            if not host.queue:
                if host.is_seated:
                    self._worker.hosts.hungry.add(host)
            elif host.timer is None:
                wait = max(0.001, host.pace.next_at - now)
                host.timer = asyncio.get_running_loop().call_later(wait, self._time_up, host)
        return None

    def _send(self, host: Host, now: float) -> Request | None:
        """None if the first visit has ended here, or must wait for robots.txt."""
        visit, intake = host.queue[0], self._worker.intake
        robots = None
        if self._needs_robots and host.name:
            origin = urls.origin_of(visit.url)
            robots = host.robots.get(origin)
            if robots is None or (not isinstance(robots, str) and robots.expires < now):
                self._spider.inquiries.fetch_robots(host, origin)
                return None
        host.queue.popleft()
        if isinstance(robots, str):
            intake.fail(visit, robots)
        elif robots and self._options.obey_robots and not robots.allows(visit.url):
            intake.skip(visit, DISALLOWED)
        elif visit.lease and visit.lease.deaths >= FATAL_DEATHS:
            intake.fail(visit, "set aside: its worker died again and again while handling it")
        elif request := visit.request or self._announce(self._spider.request_for(visit)):
            host.active += 1
            host.pace.leave(now)
            visit.has_slot = True
            if len(self._out) > 4 * self._worker.held + 64:
                self._out = {one for one in self._out if not one.is_over}
            self._out.add(visit)
            return request
        else:
            intake.skip(visit, "ignored by a handler of request_scheduled")
        return None

    def _announce(self, request: Request) -> Request | None:
        if not private.is_heard(self._crawler, signals.request_scheduled):
            return request
        answers = self._crawler.signals.send_catch_log(
            signals.request_scheduled, request=request, spider=self._spider, dont_log=IgnoreRequest
        )
        return (
            None
            if any(isinstance(getattr(one, "value", None), IgnoreRequest) for _, one in answers)
            else request
        )

    def _queue_first(self, visit: Visit) -> None:
        if visit.host.down:
            self._worker.hosts.give_up(visit.home, visit.host.down)
            self._worker.end(visit, None)
        else:
            visit.host.queue.appendleft(visit)
        self._ready_up(visit.host)

    def _time_up(self, host: Host) -> None:
        host.timer = None
        self._ready_up(host)

    def _ready_up(self, host: Host) -> None:
        if not host.is_ready:
            host.is_ready = True
            self._ready.append(host)
            private.wake(self._crawler)

    def _start(self) -> None:
        self._worker.guarded(self._worker.meet)
        asyncio.get_running_loop().call_later(TICK, self._tick)

    def _tick(self) -> None:
        if not self._crawler.engine.running:
            return
        asyncio.get_running_loop().call_later(TICK, self._tick)
        self._worker.guarded(self._worker.meet)
        self._spider.children.replace_dead()
        private.wake(self._crawler)

    def _idle(self, spider: Spider) -> None:
        worker = self._worker
        for visit in list(self._out):
            if not visit.is_over:
                worker.intake.fail(visit, "dropped: a middleware or pipeline did not pass it on")
        self._out.clear()
        if worker.held or worker.is_broken:
            worker.commit()
            raise DontCloseSpider
        # Meeting at once, not at the next tick, saves a small crawl much of its time.
        while worker.has_news or (worker.hosts.seated and worker.is_alone and not self._is_held_up):
            before = set(worker.hosts.seated)
            if worker.guarded(worker.meet) or worker.is_broken or before == set(worker.hosts.seated):
                break
        if worker.held or worker.guarded(lambda: frontier.has_work(worker.run.job)) is not False:
            raise DontCloseSpider
        if not self._spider.delivery.catch_up():
            raise DontCloseSpider

    def _spider_failed(self, failure: Any, response: Response | None) -> None:
        request = getattr(response, "request", None)
        if request is not None and (visit := request.meta.get("visit")):
            self._worker.intake.fail(visit, f"error while reading the page: {failure.value!r}")

    def _pipeline_failed(self, item: Any, failure: Any, response: Response | None) -> None:
        self._spider_failed(failure, response)
