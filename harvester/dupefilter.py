"""The two-set URL manager: the one place that decides whether a URL is new.

`new_urls` are found and not finished; `old_urls` are finished. The job holds both, behind a bounded
cache of the links that it has been told about.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Set
from pathlib import Path
from typing import Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.http import Response

from harvester.job import frontier
from harvester.job.model import DONE, LEASED, LINK, PENDING, UNREACHED, Claim, Offer
from harvester.job.sqlite import Sqlite
from harvester.job.store import Job
from harvester.run import Run
from harvester.web import urls

_UNCLAIMED: Claim = (UNREACHED, 0, 0)
_MOST_LINKS = 150_000


class Link:
    __slots__ = ("claim", "key", "reason", "role", "url")

    def __init__(self, url: str, role: int, reason: str | None) -> None:
        self.url = url
        self.key = urls.key_of(url)
        self.role = role
        self.reason = reason
        #: The best that this worker has offered it with.
        self.claim = _UNCLAIMED

    def offer(self, claim: Claim) -> Offer:
        return Offer(self.key, self.url, urls.host_of(self.url), self.role, self.reason, *claim, claim[0])


class UrlSet(Set[str]):
    """A live view of the job."""

    def __init__(self, job: Callable[[], Job], states: str) -> None:
        self._job = job
        self._from = f"FROM urls WHERE state {states}"

    def __contains__(self, url: object) -> bool:
        normal = _normal(url) if isinstance(url, str) else None
        return normal is not None and bool(
            self._job().db.value(f"SELECT 1 {self._from} AND key = ?", urls.key_of(normal))
        )

    def __iter__(self) -> Iterator[str]:
        return (row[0] for row in self._job().db.rows(f"SELECT url {self._from} ORDER BY id"))

    def __len__(self) -> int:
        return int(self._job().db.value(f"SELECT count(*) {self._from}"))

    @classmethod
    def _from_iterable(cls, members: Iterable[str]) -> set[str]:  # type: ignore[override]
        return set(members)


class UrlManager(BaseDupeFilter):
    def __init__(
        self, job: Job | None = None, judge: Callable[[str], tuple[int, str | None]] | None = None
    ) -> None:
        """Without a job, it makes a temporary one."""
        self._temporary = None if job else tempfile.mkdtemp(prefix="harvester-urls-")
        self._job = job or _own_job(Path(self._temporary or ""))
        self._judge = judge or (lambda url: (LINK, None))
        self._links: dict[str, Link] = {}
        #: Links that the job has yet to be told about.
        self.offers: list[Offer] = []
        self.new_urls = UrlSet(self._told, f"< {DONE}")
        self.old_urls = UrlSet(self._told, f"= {DONE}")
        # Under another scheduler only: its queue is on disk only after a clean stop, so the sets must
        # not get there sooner, or a crash would leave URLs that are known and never fetched.
        self._commits_at_close = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if isinstance(run := getattr(crawler.spider, "run", None), Run):
            return cls(run.job, run.judge)
        folder = crawler.settings["JOBDIR"]
        manager = cls(_own_job(Path(folder, "urls")) if folder else None)
        manager._job.db.begin_session()
        manager._commits_at_close = True
        crawler.signals.connect(manager._answered, signals.response_received)
        return manager

    def add_new_url(self, url: str | None) -> bool:
        """True if it was in neither set."""
        normal = _normal(url) if url else None
        return normal is not None and self._add(self.links([normal])[0])

    def add_new_urls(self, new: Iterable[str] | None) -> None:
        self.offer(self.links(filter(None, map(_normal, new or ()))), (0, 0, 0))
        self._told()

    def has_new_url(self) -> bool:
        """Whether `get_new_url` has one to give."""
        return bool(self._told().db.value(f"SELECT 1 FROM urls WHERE state = {PENDING} LIMIT 1"))

    def get_new_url(self) -> str | None:
        """Hand out the next URL. It stays new until `finish_url`."""
        sql = f"""UPDATE urls SET state = {LEASED} WHERE id = (
                      SELECT id FROM urls WHERE state < {DONE} AND state + 0 = {PENDING}
                      ORDER BY depth, id LIMIT 1
                  ) RETURNING url"""
        db = self._told().db
        url: str | None = db.write(lambda: db.value(sql))
        return url

    def finish_url(self, url: str) -> None:
        if normal := _normal(url):
            self._finish(self.links([normal])[0])

    def new_url_size(self) -> int:
        return len(self.new_urls)

    def old_url_size(self) -> int:
        return len(self.old_urls)

    def links(self, found: Iterable[str]) -> list[Link]:
        """Takes URLs that `harvester.web.urls` has resolved."""
        if len(self._links) > _MOST_LINKS:
            self.forget()
        known = self._links.get
        return [known(url) or self._meet(url) for url in found]

    def unclaimed(self, links: list[Link]) -> list[Link]:
        """Those that are to be followed, and that this worker has not met lately."""
        return [link for link in links if link.claim is _UNCLAIMED and link.reason is None]

    def offer(self, links: list[Link], claim: Claim) -> None:
        for link in links:
            if claim < link.claim:
                link.claim = claim
                self.offers.append(link.offer(claim))

    def forget(self) -> None:
        self._links.clear()

    def request_seen(self, request: Request) -> bool:
        link = self._link_of(request)
        if link is None or self._add(link):
            return False
        # A redirect may pass through its own URL again: to set a cookie, or to reorder the query.
        chain = filter(None, map(_normal, request.meta.get("redirect_urls", ())))
        return all(urls.key_of(url) != link.key for url in chain)

    def log(self, request: Request, spider: Spider) -> None:
        spider.crawler.stats.inc_value("dupefilter/filtered")

    def close(self, reason: str) -> None:
        if self._commits_at_close:
            self._told().db.end_session()
        if self._commits_at_close or self._temporary:
            self._job.db.close()
        if self._temporary:
            shutil.rmtree(self._temporary, ignore_errors=True)

    def _meet(self, url: str) -> Link:
        link = self._links[url] = Link(url, *self._judge(url))
        return link

    def _link_of(self, request: Request) -> Link | None:
        """Requests other than a plain GET differ by their method and body too."""
        if (url := _normal(request.url)) is None:
            return None
        if request.method == "GET" and not request.body:
            return self.links([url])[0]
        link = Link(url, LINK, None)
        link.key = urls.key_of(f"{request.method} {request.body.hex()} {url}")
        return link

    def _add(self, link: Link) -> bool:
        if link.claim is not _UNCLAIMED or self._told().db.value(
            "SELECT 1 FROM urls WHERE key = ?", link.key
        ):
            return False
        self.offer([link], (0, 0, 0))
        self._told()
        return True

    def _finish(self, link: Link) -> None:
        self._add(link)
        db = self._job.db
        db.write(lambda: db.run(f"UPDATE urls SET state = {DONE} WHERE key = ?", link.key))

    def _answered(self, request: Request, response: Response) -> None:
        for url in request.meta.get("redirect_urls", ()):
            self.finish_url(url)
        if link := self._link_of(request):
            self._finish(link)

    def _told(self) -> Job:
        if self.offers:
            self._job.db.write(lambda: frontier.add(self._job.db, self.offers))
            self.offers = []
        return self._job


def _normal(url: str) -> str | None:
    parsed = urls.parse(url)
    return urls.bare(parsed) if parsed and parsed.href.count("/") > 2 else None


def _own_job(folder: Path) -> Job:
    job = Job(Sqlite(folder))
    if not job.exists():
        job.db.write(lambda: job.create({}))
    return job
