"""What a robots.txt allows, as RFC 9309 reads it."""

import math
import time

from protego import Protego
from w3lib.encoding import html_to_unicode

DISALLOWED = "disallowed by robots.txt"

#: The RFC asks for at least 500 KiB, and for a fresh copy after a day.
_LARGEST = 1 << 20
_LIFETIME = 24 * 3600


class Robots:
    def __init__(self, body: bytes, agent: str) -> None:
        text = html_to_unicode("charset=utf-8", body[:_LARGEST])[1]
        self._agent = agent
        self._rules = Protego.parse(text) if text else None
        self.expires = time.monotonic() + _LIFETIME
        self.sitemaps = list(self._rules.sitemaps) if self._rules else []
        delay = (self._rules.crawl_delay(agent) if self._rules else None) or 0.0
        self.delay = delay if math.isfinite(delay) and delay > 0 else 0.0

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, self._agent)
