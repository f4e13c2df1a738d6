"""What a worker holds in memory: hosts, and the visits that wait for them."""

import asyncio
from collections import deque

from scrapy import Request
from scrapy.http import Response

from harvester.job.model import LINK, Claim, Lease
from harvester.job.seats import Report
from harvester.web.pace import Pace
from harvester.web.robots import Robots

#: Statuses that say "not now", of the host rather than the page.
REFUSALS = frozenset({429, 503})
OUTAGES = REFUSALS | {502, 504, 520, 521, 522, 523, 524}


class Visit:
    """One lease on its way through redirects and retries. It rides in `request.meta["visit"]`."""

    def __init__(self, lease: Lease | None, home: "Host", url: str) -> None:
        #: None for a request that some other component made.
        self.lease = lease
        self.url = url
        self.key = lease.key if lease else 0
        self.role = lease.role if lease else LINK
        self.validators = (lease.etag, lease.modified) if lease else (None, None)
        #: The host of its lease, and that of its present URL.
        self.home = self.host = home
        #: The next request, if that is not the first.
        self.request: Request | None = None
        self.hops: list[tuple[int, str]] = []
        self.tries = self.timeouts = 0
        self.outages = home.outages
        self.not_before = 0.0
        #: The longest of its cut answers, and the reason of the cut.
        self.best: tuple[Response, str] | None = None
        self.is_suspect = bool(lease and lease.deaths)
        self.has_slot = self.is_parsed = self.is_over = False


class Host:
    def __init__(self, name: str, pace: Pace) -> None:
        self.name = name
        self.pace = pace
        self.queue: deque[Visit] = deque()
        #: Requests under way; leases not yet ended; requests at once that the job allows this worker.
        self.active = self.held = 0
        self.slots = pace.limit
        self.is_seated = False
        self.is_welcome = True
        #: Whether the job had no more for it when we last asked, and whether it had plenty.
        self.is_dry = self.has_backlog = False
        self.lease_size = 0
        self.leased_at = 0.0
        #: By origin: the rules, or the reason why there are none to be had.
        self.robots: dict[str, Robots | str] = {}
        #: While it runs, for robots.txt or to see whether the host is up, nothing else is sent.
        self.inquiry: asyncio.Task[None] | None = None
        self.asked_at = 0.0
        #: What its robots.txt names, and their claim, until the host turns out to be in scope.
        self.sitemaps: tuple[list[str], Claim] | None = None
        self.is_ready = False
        self.timer: asyncio.TimerHandle | None = None
        #: A URL that it has answered in this job.
        self.good_url: str | None = None
        self.failures = self.outages = self.answers = 0
        #: It answered a probe in the midst of failures, so those are the pages' own.
        self.is_vouched_for = False
        #: Why this run has given up on it.
        self.down: str | None = None
        # What the job has yet to hear.
        self.pause: float | None = None
        self.pages = self.bytes = 0

    @property
    def has_room(self) -> bool:
        return self.inquiry is None and self.active < min(self.pace.concurrency, self.slots)

    def report(self) -> Report:
        pace = self.pace
        shareable = self.has_backlog and self.answers >= 20 and not self.failures
        report = Report(
            *(self.name, int(shareable), self.down, self.good_url, self.pause, pace.spacing),
            *(pace.concurrency, pace.latency, self.pages, self.bytes),
        )
        self.pause, self.pages, self.bytes = None, 0, 0
        return report
