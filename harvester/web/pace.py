"""How hard one host may be asked: how many requests at once, how far apart, and how long to wait."""

import math
import random
import time
from collections import deque
from email.utils import mktime_tz, parsedate_tz

_FIRST_WINDOW = 2.0
#: Latency this far above twice the host's best is its queue, not our own busy event loop.
_LATENCY_SLACK = 0.1
_FIRST_GAP, _LONGEST_GAP = 0.01, 30.0
#: After a refusal we stay this far below the rate that was refused, and creep back.
_HEADROOM = 1.2
_SHORTEST_PATIENCE, _FIRST_PATIENCE = 5.0, 10.0


class Pace:
    """Times are `time.monotonic()`."""

    def __init__(self, limit: int, delay: float = 0.0, jitter: float = 0.0) -> None:
        #: The most requests at once that the user allows.
        self.limit = limit
        self.delay = delay
        self.jitter = jitter
        self.crawl_delay = 0.0
        #: The spacing that refusals have taught us.
        self.gap = 0.0
        self.window = _FIRST_WINDOW
        self.latency: float | None = None
        self.next_at = 0.0
        self._best = math.inf
        self._cautious = False
        self._slowed_at = 0.0
        #: The last gap that was refused, and the last at which most requests were.
        self._refused_gap = self._proven_gap = 0.0
        self._since_refusal = 0
        self._recent: deque[bool] = deque(maxlen=24)

    @property
    def concurrency(self) -> int:
        return 1 if self.crawl_delay else min(int(self.window), self.limit)

    @property
    def spacing(self) -> float:
        return max(self.delay, self.crawl_delay, self.gap)

    def patience(self, timeouts: int) -> float:
        """How long a request may stay silent, after it has timed out so many times."""
        first = _FIRST_PATIENCE if self.latency is None else max(_SHORTEST_PATIENCE, 10 * self.latency)
        return first * 3.0 ** min(timeouts, 5)

    def sent(self, at: float) -> None:
        """Called when a request leaves us, and again with the time that it reached the wire."""
        if self.spacing:
            # The margin is for the network, which may bring two requests closer together.
            asked = self.crawl_delay and self.crawl_delay + min(0.015, self.crawl_delay / 10)
            self.wait_until(at + max(asked, self.gap, self.delay * (1 - self.jitter)))

    def leave(self, now: float) -> None:
        self.sent(now)
        if self.jitter and self.delay:
            self.wait_until(now + self.delay * random.uniform(1 - self.jitter, 1 + self.jitter))

    def wait_until(self, at: float) -> None:
        self.next_at = max(self.next_at, at)

    def answered(self, sent_at: float, latency: float) -> None:
        self.latency = latency if self.latency is None else 0.8 * self.latency + 0.2 * latency
        self._best = min(self._best, self.latency)
        if self.latency <= 2 * self._best + _LATENCY_SLACK:
            self.window = min(self.limit, self.window + (1 / self.window if self._cautious else 1))
        elif self.window < 2:
            self._best *= 1.2  # It is slow for one request at a time, so that is not our doing.
        elif self.is_news(sent_at):
            self._narrow(0.7, sent_at + latency)
        if self.gap:
            self._recover()

    def timed_out(self, sent_at: float, now: float) -> None:
        if self.is_news(sent_at):
            self._narrow(0.5, now)

    def refused(self, sent_at: float, now: float) -> None:
        """The host answered 429 or 503."""
        if not self.is_news(sent_at):
            return
        self._narrow(0.7, now)
        self._recent.append(True)
        if not self.gap:
            self._refused_gap = self._proven_gap = _FIRST_GAP / _HEADROOM
        elif 2 * sum(self._recent) >= len(self._recent):
            self._refused_gap = self._proven_gap = self.gap * 1.15
        else:
            # A lone refusal may be chance, and must not slow a crawl down without end.
            self._refused_gap = min(self.gap, self._refused_gap * 1.08, 2 * self._proven_gap)
            self._proven_gap = min(self._proven_gap, self._refused_gap)
        self.gap = min(_LONGEST_GAP, self._refused_gap * _HEADROOM)
        self._since_refusal = 0
        self.wait_until(now + self.gap)

    def _recover(self) -> None:
        """Slowly near the rate that was refused, then faster; and faster from a long gap."""
        self._recent.append(False)
        self._since_refusal += 1
        self.gap *= 1 - min(0.1, self._since_refusal / 10_000 + self.gap / 400)
        if self.gap < 0.001:
            self.gap = 0.0
            self._recent.clear()

    def is_news(self, sent_at: float) -> bool:
        """A request that left before we last slowed down says nothing of the new pace."""
        return sent_at >= self._slowed_at

    def _narrow(self, factor: float, now: float) -> None:
        self.window = max(1.0, min(self.window, self.limit) * factor)
        self._cautious = True
        self._slowed_at = now


def retry_after(header: str, date: str = "") -> float:
    """Seconds to wait. A date counts from the server's own clock, which may be wrong."""
    try:
        seconds = float(header)
    except ValueError:
        then, now = parsedate_tz(header), parsedate_tz(date)
        try:
            seconds = mktime_tz(then) - (mktime_tz(now) if now else time.time()) if then else 0.0
        except (OverflowError, ValueError):
            return 0.0
    return seconds if math.isfinite(seconds) and seconds > 0 else 0.0
