"""A worker's dealings with the job: it commits results, takes leases, and meets the other workers."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from harvester.archive.keeper import Keeper
from harvester.dupefilter import UrlManager
from harvester.errors import HarvesterError
from harvester.job import crew, frontier, seats
from harvester.job.commit import commit
from harvester.job.liveness import Heartbeat, Lock
from harvester.job.model import Result
from harvester.job.store import Standing
from harvester.run import Run
from harvester.web.scope import OUT_OF_SCOPE
from harvester.worker.hosts import Host, Visit
from harvester.worker.intake import Intake
from harvester.worker.seating import Seating
from harvester.worker.suspects import Suspects

logger = logging.getLogger(__name__)

_T = TypeVar("_T")

#: Seconds between meetings, at which a worker hears of the others and of `scrapy steer`.
TICK = 0.1

_LARGEST_BATCH = 256
#: For so long, `workers=N` leaves hosts free for the workers that are still starting.
_STARTING = 3.0


class Worker:
    def __init__(self, run: Run, manager: UrlManager, on_error: Callable[[HarvesterError], None]) -> None:
        self.run = run
        self.manager = manager
        self.hosts = Seating(self)
        self.held = 0
        self.concurrency = run.options.concurrency
        self.standing: Standing = run.job.standing()
        self.is_alone = True
        self.met_at = self._began = time.monotonic()
        self.on_commit: Callable[[], None] = lambda: None
        arguments = run.arguments
        self.keeper = (
            Keeper(run.job, arguments.save, arguments.warc) if arguments.save or arguments.warc else None
        )
        self.intake = Intake(self)
        self.suspects = Suspects(self)
        self._on_error = on_error
        self.is_broken = False
        self._db = run.job.db
        self._results: list[Result] = []
        self._released: list[int] = []
        self._batch = 1 if run.options.counts_rows else _LARGEST_BATCH
        self._pages, self._rate, self._ranked_at = 0, 0.0, 0
        self._pages_at_meeting = 0
        self._lock = Lock(self._db.lock_folder())
        self.id = self._db.write(lambda: crew.join(self._db, self._lock.path.name))
        self._heartbeat = Heartbeat(self._db, self._lock.path.name)
        self._heartbeat.start()

    def end(self, visit: Visit, result: Result | None) -> None:
        """Without a result, the lease goes back to the job."""
        if visit.is_over:
            return
        visit.is_over = True
        self.held -= 1
        visit.home.held -= 1
        if result:
            self._results.append(result)
            self._pages += 1
            visit.home.pages += 1
            self.hosts.changed.add(visit.home)
        elif visit.lease:
            self._released.append(visit.lease.id)
        self.suspects.clear(visit)
        if len(self._results) >= self._batch or (self.keeper and self.keeper.is_full):
            self.commit()

    def hold(self, visit: Visit) -> None:
        self.held += 1
        visit.home.held += 1

    def replenish(self) -> bool:
        """Lease for the hungry hosts, if the job or our own new links can feed them."""
        offered = {offer.host for offer in self.manager.offers if offer.reason is None}
        hosts = [host for host in self.hosts.hungry if not host.is_dry or host.name in offered]
        if not hosts:
            return False
        if offered or self.standing.max_pages:
            self.commit()
        return self._lease(hosts)

    def guarded(self, action: Callable[[], _T]) -> _T | None:
        """Once the job or the archive cannot be written, nothing more is, and the run ends."""
        if self.is_broken:
            return None
        try:
            return action()
        except HarvesterError as error:
            self.is_broken = True
            self._on_error(error)
            return None

    def commit(self) -> None:
        if self.has_news:
            self.guarded(lambda: self._write(lambda: None))

    def meet(self) -> bool:
        """Commit, hear the news, and take this worker's share of the hosts. True if it got new leases."""
        now = time.monotonic()
        rate = (self._pages - self._pages_at_meeting) / max(now - self.met_at, 1e-3)
        self._rate += (rate - self._rate) * min(1.0, (now - self.met_at) / 2)
        self._pages_at_meeting = self._pages
        leaving = self.hosts.leaving()
        reports = [host.report() for host in self.hosts.changed]
        self.hosts.changed.clear()
        living: list[crew.Member] = []
        taken: dict[str, seats.Seat] = {}
        surplus = 0

        def attend() -> None:
            nonlocal living, taken, surplus
            living = (
                crew.bury(self._db, self.id)
                if crew.report(self._db, self.id, self._pages, self._rate)
                else []
            )
            if not living:
                return
            if not self.held:  # A broken connection can hide from us that a lease was granted.
                frontier.release(self._db, self.id)
            seats.publish(self._db, self.id, reports)
            seats.stand_up(self._db, self.id, leaving, self.standing.reach)
            expected = self.run.arguments.workers if now < self._began + _STARTING else 1
            surplus = seats.sit_down(self._db, self.id, living, expected, 4 * min(self.concurrency, 1024))
            active = {name: host.active for name, host in self.hosts.seated.items()}
            taken = seats.settle(self._db, self.id, self.run.options.limit_of, active)

        self._write(attend)
        self.met_at = time.monotonic()
        if not living:
            self._rejoin()
            return self.meet()
        self.is_alone = len(living) == 1
        me = next(member for member in living if member.id == self.id)
        self.concurrency = me.steered_concurrency or self.run.options.concurrency
        if self.run.learn():
            self.manager.forget()
        self.hosts.take_seats(taken, surplus)
        return self._lease(list(self.hosts.hungry))

    def leave(self) -> None:
        """If this fails, the lock file stays, so that the next worker sees at once that we are gone."""
        self._heartbeat.stopped.set()
        reports = [host.report() for host in self.hosts.changed]

        def go() -> None:
            seats.publish(self._db, self.id, reports)
            crew.leave(self._db, self.id)

        self._write(go)
        self._lock.release()
        others = self._db.write(lambda: crew.bury(self._db, None))
        if self.keeper:
            self.keeper.close(is_last=not others)

    @property
    def has_news(self) -> bool:
        return bool(self._results or self.manager.offers or self._released or self.run.news)

    def _write(self, more: Callable[[], None]) -> None:
        job, has_results = self.run.job, bool(self._results)
        if self.keeper:
            self.keeper.write(self.id)

        def work() -> None:
            if self.has_news:
                job.tell(self.run.news)
                commit(job, self.id, self._results, self.manager.offers)
                if self._released:
                    frontier.release(self._db, self.id, self._released)
                if any(fact[0] == "scope" for fact in self.run.news):
                    frontier.reconsider(self._db, OUT_OF_SCOPE, self.run.scope.refusal)
                if self.keeper:
                    self.keeper.commit()
            more()
            self.standing = job.standing()

        self._db.write(work)
        self._results, self._released, self.manager.offers, self.run.news = [], [], [], []
        if has_results or not self.is_alone:
            self.on_commit()

    def _lease(self, hosts: list[Host]) -> bool:
        hosts = [host for host in hosts if host.is_seated and host.is_welcome and not host.down]
        if not hosts or self.standing.paused:
            return False
        now = time.monotonic()
        wishes = {host.name: self._wish(host, now) for host in hosts}
        if self.run.arguments.by_rank:
            self._rank()
            wishes = {name: min(wish, max(4, self.standing.pages // 20)) for name, wish in wishes.items()}
        leases = frontier.lease(self.run.job, self.id, wishes)
        for host in hosts:
            host.is_dry = len(leases[host.name]) < wishes[host.name]
            host.has_backlog = not host.is_dry or (host.has_backlog and host.held > 0)
            for lease in leases[host.name]:
                visit = Visit(lease, host, lease.url)
                self.hold(visit)
                host.queue.append(visit)
            if host.queue:
                self.hosts.hungry.discard(host)
                self.hosts.on_ready(host)
        return any(leases.values())

    @staticmethod
    def _wish(host: Host, now: float) -> int:
        """About a quarter second of work: few transactions, and little for others to wait on."""
        quick = now - host.leased_at < 0.25
        size = host.lease_size * 2 if quick and not host.is_dry else host.lease_size // 2
        host.lease_size, host.leased_at = max(2 * host.pace.concurrency, min(size, _LARGEST_BATCH)), now
        return host.lease_size

    def _rank(self) -> None:
        """Each time that the job has grown by a fifth, which keeps the total cost linear."""
        if self.standing.pages > self._ranked_at * 1.2:
            from harvester.job.graph import order_by_rank

            self._ranked_at = self.standing.pages
            order_by_rank(self.run.job)

    def _rejoin(self) -> None:
        logger.warning("This worker was silent for too long and lost its leases. It joins the job again.")
        self.hosts.lose_seats()
        self.id = self._db.write(lambda: crew.join(self._db, self._lock.path.name))
