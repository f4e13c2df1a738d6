"""The `site` spider: makes the request for each lease, and finds the links in each answer."""

from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import build_from_crawler, load_object

from harvester.arguments import read_arguments
from harvester.download.errors import Interrupted, describe
from harvester.dupefilter import UrlManager
from harvester.errors import BadInput, Exit, HarvesterError
from harvester.extensions import summary
from harvester.extensions.ending import Ending
from harvester.feeds.delivery import Delivery
from harvester.items import PageItem
from harvester.job.model import CHECK, SITEMAP, START
from harvester.options import read_options
from harvester.rules.extract import reads_text
from harvester.run import Run
from harvester.spiders import components
from harvester.spiders.answers import AnswerReader
from harvester.web import urls
from harvester.web.sitemaps import LARGEST_SITEMAP
from harvester.worker.children import Children
from harvester.worker.hosts import Visit
from harvester.worker.inquiries import Inquiries
from harvester.worker.worker import Worker

_ONLY_HTML: frozenset[str] = frozenset()


class SiteSpider(Spider):
    name = "site"

    #: Until the run has ended in good order.
    exit_status = Exit.UNFINISHED

    run: Run
    worker: Worker
    inquiries: Inquiries
    children: Children
    ending: Ending
    delivery: Delivery
    _reader: AnswerReader

    def __init__(self, **arguments: Any) -> None:
        # Scrapy would make attributes of them, and `start` would replace the method.
        super().__init__(**{name: value for name, value in arguments.items() if name == "_job"})
        self.arguments = read_arguments(arguments)
        self.is_child = bool(arguments.get("_child"))
        self._given = arguments

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        for name, value in components.for_crawls(settings).items():
            # The handlers include the user's own.
            settings.set(name, value, "cmdline" if name == "DOWNLOAD_HANDLERS" else "spider")
        super().update_settings(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = crawler.spider = super().from_crawler(crawler, *args, **kwargs)
        run = spider.run = Run(spider.arguments, read_options(crawler.settings))
        try:
            further = 0 if spider.is_child else spider.arguments.workers - 1
            manager = build_from_crawler(load_object(crawler.settings["DUPEFILTER_CLASS"]), crawler)
            if not isinstance(manager, UrlManager):
                raise BadInput("The site spider needs a DUPEFILTER_CLASS that is, or extends, UrlManager.")
            spider.worker = Worker(run, manager, spider.fail)
        except HarvesterError:
            run.close(keep=False)
            raise
        spider.children = Children(further, cls, spider._given, crawler.settings, run.place)
        spider._reader = AnswerReader(run)
        spider.inquiries = Inquiries(crawler, spider.worker)
        spider.ending = Ending(crawler, spider)
        spider.delivery = spider.ending.delivery
        return spider

    def fail(self, error: HarvesterError) -> None:
        self.delivery.fail(error)

    def describe(self, seconds: float) -> list[str]:
        """The summary."""
        job, rules = self.run.job, self.arguments.rules
        done = f"{summary.plural(job.standing().pages, 'page')}, {summary.plural(self.delivery.count, 'row')}"
        return [
            f"{done}, in {seconds:,.1f} s.",
            *summary.of_crawl(job),
            *(summary.of_rules(rules, self.ending.cursor.tally) if rules else ()),
            *summary.of_output(self.delivery, bool(self.settings.getdict("FEEDS"))),
        ]

    def request_for(self, visit: Visit, redirected: Request | None = None) -> Request:
        """The first request of a visit; or the one after a redirect, fitted to its new URL."""
        request = redirected or Request(
            visit.url,
            errback=self.failed,
            meta={"visit": visit, "verbatim_url": True, "download_fail_on_dataloss": False},
        )
        meta, headers, lease = request.meta, request.headers, visit.lease
        assert lease
        meta["depth"] = lease.depth
        if visit.role == SITEMAP:
            meta.update(unpack=True, download_maxsize=max(LARGEST_SITEMAP, self.run.options.page_size))
        else:
            meta["reads"] = self._reads(visit)
            if self.worker.keeper and visit.role != CHECK:
                meta["spool"] = self.worker.keeper.spool_file
        referrer = _referrer(lease.referrer, visit.url) if self.run.options.send_referrer else None
        etag, modified = visit.validators
        for name, value in (
            (b"Referer", referrer),
            (b"If-None-Match", etag),
            (b"If-Modified-Since", modified),
        ):
            if value:
                headers[name] = value.encode("latin-1", "replace")
            elif redirected:
                headers.pop(name, None)
        return request

    def parse(self, response: Response, **kwargs: Any) -> list[PageItem]:
        return [self._reader.read(response)]

    def failed(self, failure: Any) -> None:
        visit: Visit = failure.request.meta["visit"]
        if visit.is_over:
            return
        if isinstance(failure.value, Interrupted):
            self.worker.end(visit, None)
        elif isinstance(failure.value, IgnoreRequest):
            self.worker.intake.skip(visit, "ignored by a middleware")
        else:
            self.worker.intake.fail(visit, describe(failure.value))

    def _reads(self, visit: Visit) -> frozenset[str] | None:
        rules = self.arguments.rules
        if visit.role == CHECK:
            return None
        if visit.role == START:
            return frozenset({"sitemap", "text"} if rules else {"sitemap"})
        return frozenset({"text"}) if rules and reads_text(rules, visit.url) else _ONLY_HTML


def _referrer(referrer: str | None, url: str) -> str | None:
    """As browsers send it: whole to its own origin, only the origin to others, nothing from https to http."""
    if not referrer or not referrer.startswith("http") or (referrer[4] == "s" and url[4] != "s"):
        return None
    origin = urls.origin_of(referrer) + "/"
    return referrer if url.startswith(origin) else origin
