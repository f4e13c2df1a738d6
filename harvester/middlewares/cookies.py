"""Cookies that the job keeps, so that they outlive a run and reach its other workers.

Scrapy's own middleware downloads the public suffix list, and costs time on sites without cookies.
"""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from harvester.job.model import START
from harvester.responses import header_values
from harvester.run import Run
from harvester.spiders import site_spider
from harvester.web import urls


class CookiesMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        spider = site_spider(crawler)
        self._run: Run = spider.run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if request.cookies:
            given = request.cookies
            pairs = (
                given.items() if isinstance(given, dict) else [(one["name"], one["value"]) for one in given]
            )
            self._receive(request, [f"{_text(name)}={_text(value)}; Path=/" for name, value in pairs])
            request.cookies = {}
        if self._run.has_cookies and self._is_in_scope(request):
            if request.meta.pop("cookie_is_ours", False):
                request.headers.pop(b"Cookie", None)
            if b"Cookie" not in request.headers and (cookies := self._run.cookies.header_for(request.url)):
                request.headers[b"Cookie"] = cookies.encode("latin-1", "replace")
                request.meta["cookie_is_ours"] = True

    def process_response(self, request: Request, response: Response) -> Response:
        if (headers := header_values(response.headers, b"Set-Cookie")) and self._is_in_scope(request):
            self._receive(request, [header.decode("latin-1") for header in headers])
        return response

    def _receive(self, request: Request, headers: list[str]) -> None:
        changes = self._run.cookies.receive(request.url, headers)
        self._run.news += [("cookie", name, value) for name, value in changes.items()]

    def _is_in_scope(self, request: Request) -> bool:
        """A start's redirects may pass through a host that sets a cookie and wants it back."""
        if request.meta.get("dont_merge_cookies") or not request.url.startswith("http"):
            return False
        visit = request.meta.get("visit")
        return (visit is not None and visit.role == START) or self._run.scope.has_host(
            urls.host_of(request.url + "/")
        )


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
