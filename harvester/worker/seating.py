"""The hosts that a worker knows, and those of them at which the job has seated it."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from harvester.job import seats
from harvester.web.pace import Pace
from harvester.worker.hosts import Host

if TYPE_CHECKING:
    from harvester.worker.worker import Worker

logger = logging.getLogger(__name__)

#: Hosts without work whose robots.txt and pace we still remember.
_MOST_IDLE_HOSTS = 5000


class Seating:
    def __init__(self, worker: "Worker") -> None:
        self._worker = worker
        self._options = worker.run.options
        self._known: dict[str, Host] = {}
        self.seated: dict[str, Host] = {}
        #: Hosts that have room for a request and no lease to fill it.
        self.hungry: set[Host] = set()
        #: Hosts of which the job has not heard the latest.
        self.changed: set[Host] = set()
        self.on_ready: Callable[[Host], None] = lambda host: None

    def named(self, name: str) -> Host:
        if (host := self._known.get(name)) is None:
            options = self._options
            pace = Pace(options.limit_of(name), options.delay_of(name) if name else 0, options.jitter)
            host = self._known[name] = Host(name, pace)
        return host

    def give_up(self, host: Host, reason: str) -> None:
        """Its pages stay pending for a later run."""
        if host.down is None:
            logger.warning("Leaving %s for a later run: %s", host.name, reason)
        host.down = reason
        self.changed.add(host)
        self._release_queue(host)

    def leaving(self) -> list[tuple[str, bool]]:
        """The hosts that we have no more use for, each with whether another worker may own it."""
        offered = {offer.host for offer in self._worker.manager.offers}
        leaving = []
        for name, host in list(self.seated.items()):
            unwanted = host.down or not host.is_welcome
            if not host.held and not host.active and (unwanted or (host.is_dry and name not in offered)):
                leaving.append((name, not host.is_welcome))
                self.changed.add(host)
                self._unseat(host)
        if len(self._known) > len(self.seated) + _MOST_IDLE_HOSTS:
            idle = [
                host for host in self._known.values() if not (host.is_seated or host.queue or host.active)
            ]
            for host in idle[: len(idle) // 2]:
                del self._known[host.name]
        return leaving

    def lose_seats(self) -> None:
        for host in list(self.seated.values()):
            self._release_queue(host)
            self._unseat(host)

    def _unseat(self, host: Host) -> None:
        del self.seated[host.name]
        self.hungry.discard(host)
        host.is_seated, host.is_welcome, host.slots = False, True, host.pace.limit

    def take_seats(self, taken: dict[str, seats.Seat], surplus: int) -> None:
        now = time.monotonic()
        surplus -= sum(not host.is_welcome for host in self.seated.values())
        for name, seat in taken.items():
            host = self.named(name)
            if not host.is_seated:
                self.seated[name] = host
                host.is_seated, host.is_dry, host.down = True, False, None
                host.good_url = host.good_url or seat.good_url
                if seat.pause > self._options.longest_wait:
                    self.give_up(host, f"it asked us to wait another {seat.pause:.0f} s")
            elif surplus > 0 and host.is_welcome:
                surplus -= 1
                host.is_welcome = False
            host.is_welcome = host.is_welcome and seat.is_welcome
            host.slots = seat.slots
            host.pace.limit = max(seat.slots, host.pace.limit)
            if seat.steered_delay is not None:
                host.pace.delay, host.pace.jitter = seat.steered_delay, 0
            if seat.pause > 0:
                host.pace.wait_until(now + seat.pause)
            if not host.is_welcome:
                self._release_queue(host, keep_started=True)
                host.slots = max(host.slots, 1)
            if not host.queue:
                self.hungry.add(host)
            elif not host.timer:
                self.on_ready(host)

    def _release_queue(self, host: Host, *, keep_started: bool = False) -> None:
        visits, host.queue = host.queue, type(host.queue)()
        for visit in visits:
            if keep_started and visit.request:
                host.queue.append(visit)
            else:
                self._worker.end(visit, None)
