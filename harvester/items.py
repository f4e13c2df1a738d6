"""What the spider hands to the extraction pipeline. Rows themselves are plain dicts."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from scrapy.exceptions import DropItem

from harvester.archive.copies import Copy
from harvester.job.model import Page
from harvester.web.markup import Markup

if TYPE_CHECKING:
    from harvester.worker.hosts import Visit


@dataclass(slots=True)
class PageItem:
    """The end of one visit. A spider middleware may change its links before they are followed."""

    page: Page
    visit: "Visit" = field(repr=False)
    links: list[str] = field(default_factory=list, repr=False)
    #: The target of a refresh.
    onward: str | None = None
    #: Whether the links are sitemaps.
    lists_sitemaps: bool = False
    #: None where there is nothing for rules to read.
    markup: Markup | None = field(default=None, repr=False)
    copy: Copy | None = field(default=None, repr=False)


class PageStored(DropItem):
    """A page has gone into the job. Its rows come through the pipelines once they are committed."""
