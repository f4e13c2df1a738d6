"""The spiders."""

from typing import TYPE_CHECKING, cast

from scrapy.crawler import Crawler

if TYPE_CHECKING:
    from harvester.spiders.site import SiteSpider


def site_spider(crawler: Crawler) -> "SiteSpider":
    """For the components that only the site spider installs."""
    return cast("SiteSpider", crawler.spider)
