"""The crawl behind `scrapy try` and `scrapy learn`: one page, fetched as any crawl would fetch it."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.http import Response

from harvester.items import PageItem
from harvester.spiders import site
from harvester.web.markup import Markup

SETTINGS: dict[str, Any] = {"JOBDIR": None, "HARVESTER_JOB": None, "HARVESTER_DATABASE": None, "FEEDS": {}}


class OnePage(site.SiteSpider):
    # The spider loader passes over a class without a name.
    name = ""

    #: The last that came, which is the one that a browser would show after a refresh.
    markup: Markup | None = None
    _is_leaving = False

    def __init__(self, **arguments: Any) -> None:
        self.name = "page"
        super().__init__(**arguments | {"depth": 0})

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.delivery.preview_size = kwargs["_rows"]
        return spider

    def parse(self, response: Response, **kwargs: Any) -> list[PageItem]:
        items = super().parse(response)
        if response.meta["depth"] == 0 and (self.markup is None or self._is_leaving):
            self.markup, self._is_leaving = items[0].markup, items[0].onward is not None
        return items

    def describe(self, seconds: float) -> list[str]:
        return []
