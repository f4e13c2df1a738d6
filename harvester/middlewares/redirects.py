"""Follows a redirect under the lease of the URL that was asked for. The scope holds at each hop, and
the scheduler sees to robots.txt and the pace."""

from typing import Any, Self
from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from harvester.job import frontier, seats
from harvester.job.model import CHECK, LINK, REDIRECT, SITEMAP, START
from harvester.spiders import site_spider
from harvester.web import urls
from harvester.web.scope import OUT_OF_SCOPE
from harvester.web.text import printable
from harvester.worker.hosts import Visit
from harvester.worker.worker import Worker

_ASCII = bytes(range(0x20, 0x7F))
#: Setting a cookie may take a chain through one URL twice; a third time is a loop.
_MOST_RETURNS = 2


class RedirectMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._spider = site_spider(crawler)
        self._worker: Worker = self._spider.worker
        self._run = self._worker.run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status not in self._run.options.redirect_statuses or request.meta.get("dont_redirect"):
            return response
        if not (location := response.headers.get(b"Location")):
            return response
        href = quote_from_bytes(location, _ASCII)
        target = urls.resolve(href, request.url)
        chain = [*request.meta.get("redirect_urls", ()), request.url]
        error = None
        if target is None:
            error = f"bad redirect: to {printable(urls.without_credentials(href))[:200]}"
        elif chain.count(target) > _MOST_RETURNS:
            error = f"redirect loop: back to {target}"
        elif len(chain) > self._run.options.most_redirects:
            error = f"too many redirects: over {self._run.options.most_redirects} (REDIRECT_MAX_TIMES)"
        visit: Visit | None = request.meta.get("visit")
        if visit is None or visit.lease is None:
            return response if error or not target else _follow(request, response, target, chain)
        visit.hops.append((response.status, target or href[:200]))
        if error or not target:
            self._worker.intake.refuse_redirect(visit, error or "")
        elif self._goes_on(visit, target):
            again: Request = self._spider.request_for(visit, _follow(request, response, target, chain))
            return again
        raise IgnoreRequest

    def _goes_on(self, visit: Visit, target: str) -> bool:
        """False if the visit has ended here."""
        assert visit.lease
        worker, job = self._worker, self._run.job
        visit.url, visit.key = target, urls.key_of(target)
        visit.tries, visit.best = 0, None
        if reason := self._refusal(visit):
            worker.manager.offer(worker.manager.links([target]), (visit.lease.depth + 1, 0, visit.lease.key))
            worker.intake.skip(visit, reason)
            return False
        if visit.key == visit.lease.key:
            visit.validators = visit.lease.etag, visit.lease.modified
            return True
        known = worker.guarded(lambda: frontier.look_up(job, visit.key)) or frontier.Known()
        visit.validators = known.etag, known.modified
        if known.kind == REDIRECT:
            return True
        host = urls.host_of(target)
        is_ours = worker.is_alone or host in worker.hosts.seated
        if known.kind is None and (
            is_ours or worker.guarded(lambda: seats.owner_of(job.db, host)) in (None, worker.id)
        ):
            return True
        worker.intake.hand_over(visit)
        return False

    def _refusal(self, visit: Visit) -> str | None:
        """`allow` chooses among links, and this link was allowed."""
        scope = self._run.scope
        if (reason := scope.forbids(visit.url)) or visit.role == START:
            return reason
        if visit.role == SITEMAP:
            return None if scope.has_host(urls.host_of(visit.url)) else OUT_OF_SCOPE
        if scope.holds(visit.url):
            visit.role = LINK
        elif self._run.arguments.check_external:
            visit.role = CHECK
        else:
            return OUT_OF_SCOPE
        return None


def _follow(request: Request, response: Response, target: str, chain: list[str]) -> Request:
    keeps_method = response.status in (307, 308) or request.method in ("GET", "HEAD")
    changes: dict[str, Any] = {} if keeps_method else {"method": "GET", "body": b""}
    meta = request.meta | {"redirect_urls": chain, "verbatim_url": True}
    again: Request = request.replace(url=target, meta=meta, dont_filter=True, **changes)
    if urls.origin_of(target) != urls.origin_of(request.url + "/"):
        for name in (b"Authorization", b"Cookie"):
            again.headers.pop(name, None)
    return again
