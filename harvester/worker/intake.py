"""Turns the end of a visit into what the job is told: a result, and offers of its links."""

import logging
from typing import TYPE_CHECKING

from harvester.dupefilter import Link
from harvester.items import PageItem
from harvester.job.model import (
    LISTING,
    PAGE,
    REDIRECT,
    SIDEWAYS,
    SITEMAP,
    START,
    UNREACHED,
    Claim,
    Page,
    Result,
    pack,
)
from harvester.web import urls
from harvester.web.scope import OUT_OF_SCOPE
from harvester.web.takeover import Takeover
from harvester.web.traps import Traps
from harvester.worker.hosts import Host, Visit

if TYPE_CHECKING:
    from harvester.worker.worker import Worker

logger = logging.getLogger(__name__)


class Intake:
    def __init__(self, worker: "Worker") -> None:
        self._worker = worker
        self._run = worker.run
        self._manager = worker.manager
        self._traps = Traps() if worker.run.arguments.cut_traps else None
        self._takeover = Takeover()

    def take(self, item: PageItem) -> None:
        visit, page, manager = item.visit, item.page, self._manager
        if visit.is_over or visit.lease is None:
            return
        depth = visit.lease.depth
        sideways = (depth, SIDEWAYS, visit.key)
        if page.status and page.status < 400:
            self._widen(visit)
        if item.lists_sitemaps:
            page.links = pack(self.offer_sitemaps(item.links, sideways))
        elif page.kind == LISTING:
            links = manager.links(item.links)
            page.links = pack(link.key for link in links)
            manager.offer(links, sideways)
        else:
            links = manager.links(item.links)
            page.links = pack([link.key for link in links])
            onward = manager.links([item.onward]) if item.onward else []
            cut = self._cut(item, manager.unclaimed(links + onward))
            manager.offer(
                [link for link in links if link.url not in cut] if cut else links, (depth + 1, 0, visit.key)
            )
            if onward and onward[0].key != visit.key:
                page.onward = onward[0].key
                manager.offer([] if item.onward in cut else onward, sideways)
        if item.copy and self._worker.keeper:
            self._worker.keeper.hold(item.copy)
        self._finish(visit, page)

    def fail(self, visit: Visit, error: str) -> None:
        kind = LISTING if visit.role == SITEMAP else PAGE
        self._finish(visit, Page(visit.url, kind, error=error))

    def skip(self, visit: Visit, reason: str) -> None:
        if visit.hops:
            self.refuse_redirect(visit, f"redirect not followed: {reason}, {visit.url}")
        else:
            self._worker.end(
                visit, Result(visit.lease, None, visit.key, skipped=reason) if visit.lease else None
            )

    def refuse_redirect(self, visit: Visit, error: str) -> None:
        """The row is that of the URL which was asked for."""
        if visit.lease:
            visit.key, visit.url = visit.lease.key, visit.lease.url
        kind = LISTING if visit.role == SITEMAP else PAGE
        self._finish(visit, Page(visit.url, kind, visit.hops[0][0], error))

    def hand_over(self, visit: Visit) -> None:
        """The redirect's target has its page already, or is another worker's to fetch."""
        self._widen(visit)
        self._finish(visit, None)

    def offer_sitemaps(self, found: list[str], claim: Claim) -> list[int]:
        """A sitemap may be anywhere on a host of the scope, whatever `allow` says."""
        scope = self._run.scope
        links = [
            Link(url, SITEMAP, scope.forbids(url) if scope.has_host(urls.host_of(url)) else OUT_OF_SCOPE)
            for url in found
        ]
        self._manager.offer(links, claim)
        return [link.key for link in links]

    def offer_host_sitemaps(self, host: Host) -> None:
        if host.sitemaps and self._run.scope.has_host(host.name):
            self.offer_sitemaps(*host.sitemaps)
            host.sitemaps = None

    def _widen(self, visit: Visit) -> None:
        if visit.role == START and self._run.widen(visit.url):
            self._manager.forget()
            self.offer_host_sitemaps(visit.host)

    def _cut(self, item: PageItem, new: list[Link]) -> dict[str, str]:
        page, markup = item.page, item.markup
        if pattern := self._takeover.watch(page.url, len(new)):
            logger.warning(
                "Most pages now are of the form %s. If you do not want them, use -a deny=.", pattern
            )
        if self._traps is None or markup is None:
            return {}
        records = page.records if page.record_count else None
        cut = self._traps.judge(markup, page.checksum or 0, records or b"", [link.url for link in new])
        self._manager.offers += [
            Link(url, new[0].role, reason).offer((UNREACHED, 0, item.visit.key))
            for url, reason in cut.items()
        ]
        return cut

    def _finish(self, visit: Visit, page: Page | None) -> None:
        if (lease := visit.lease) is None:
            self._worker.end(visit, None)
            return
        redirect = None
        hops = "\n".join(f"{status} {url}" for status, url in visit.hops) or None
        if visit.key != lease.key:
            redirect = Page(lease.url, REDIRECT, visit.hops[0][0], onward=visit.key, hops=hops)
            # The commit gives it the claim of the URL that redirects to it.
            offer = Link(visit.url, visit.role, None).offer((UNREACHED, 0, 0))
            self._manager.offers.append(offer._replace(turn=lease.turn))
        elif page:
            page.hops = hops
        self._worker.end(visit, Result(lease, page, visit.key, redirect))
