"""Notices when one family of URLs makes up most of a crawl that keeps growing."""

from collections import Counter

from harvester.web.urls import pattern_of

_WATCH_EVERY, _WATCH_WINDOW = 8, 125


class Takeover:
    def __init__(self) -> None:
        self._pages = self._found = 0
        self._patterns: Counter[str] = Counter()
        self._named: set[str] = set()

    def watch(self, url: str, new_links: int) -> str | None:
        """A pattern, the first time that it takes over."""
        self._pages += 1
        self._found += new_links
        if self._pages % _WATCH_EVERY:
            return None
        self._patterns[pattern_of(url)] += 1
        if self._pages % (_WATCH_EVERY * _WATCH_WINDOW):
            return None
        [(pattern, count)] = self._patterns.most_common(1)
        growing = self._found >= 0.9 * _WATCH_EVERY * _WATCH_WINDOW
        self._patterns.clear()
        self._found = 0
        if not growing or 2 * count <= _WATCH_WINDOW or pattern in self._named:
            return None
        self._named.add(pattern)
        return pattern
