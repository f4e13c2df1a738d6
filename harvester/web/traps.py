"""Find the parts of a site that never end, by what their pages bring.

A page is barren if we have seen its text, media and records before, dates aside. Only links on barren
pages are ever cut, and only those into a family of URLs that has long been barren itself.
"""

import re
from collections import Counter
from dataclasses import dataclass

from harvester.web.markup import Markup
from harvester.web.text import text_of
from harvester.web.urls import folder_of, host_of, pattern_of

#: A family is spent after so many barren pages in a row, and so many links followed from barren pages.
BARREN_PAGES, BARREN_LINKS = 20, 250

#: Reading a page's text costs more than crawling it, so a host is sampled until it repeats itself.
_SAMPLE_EVERY, _ALERT_PAGES = 16, 64
_ALWAYS_READ, _BYTES_A_TURN = 2000, 1000
_MOST_REMEMBERED = 100_000

_MONTH = (
    r"(?:jan(?:uary|uar|vier)?|feb(?:ruary|ruar|rero)?|mar(?:ch|s|zo)?|apr(?:il)?|ma[iy]|mayo|jun[ei]?|junio"
    r"|jul[iy]?|julio|aug(?:ust)?|sep(?:t|tember|tembre|tiembre)?|o[ck]t(?:ober|obre|ubre)?"
    r"|nov(?:ember|embre|iembre)?|de[cz](?:ember)?|février|märz|avril|juin|juillet|août|décembre"
    r"|enero|abril|agosto|diciembre)"
)
_DATE = re.compile(
    rf"\b(?:\d\d?(?:st|nd|rd|th|\.)? (?:de )?)?{_MONTH}\b\.?(?: \d\d?(?:st|nd|rd|th)?\b)?"
    r"(?:,?(?: de)? \d{1,4}\b)?"
    r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|\bweek \d\d?(?:(?:,| of)? \d{4})?\b"
    r"|\b\d{4}[-/.]\d\d?(?:[-/.]\d\d?)?(?!\d)|\b\d\d?[-/.](?:\d\d?[-/.])?\d{4}\b|\d\d:\d\d(?::\d\d)?"
    r"|\d{1,4} ?[年月日]",
)
_MEDIA = re.compile(r"""<(?:img|video|audio|source|embed|object)\b[^<>]*+""", re.I)


@dataclass(slots=True)
class _Family:
    barren_pages: int = 0
    links: int = 0


class Traps:
    def __init__(self) -> None:
        self._contents: set[int] = set()
        self._checksums: set[int] = set()
        #: For a content in a folder: how many of the folders above have it too.
        self._echoes: dict[tuple[int, str], int] = {}
        self._families: dict[str, _Family] = {}
        self._alerts: dict[str, int] = {}
        self._leads: Counter[str] = Counter()

    def judge(self, page: Markup, checksum: int, records: bytes, new_links: list[str]) -> dict[str, str]:
        """The new links of a page that are cut, each with its reason."""
        url, host = page.url, host_of(page.url)
        is_watched = bool(self._families) and pattern_of(url) in self._families
        if not is_watched and not (new_links and self._is_due(host, checksum, len(page.body))):
            return {}
        self._forget_some()
        content = hash((host, _DATE.sub("", text_of(page.text).lower()), *_MEDIA.findall(page.text), records))
        # Relative links on a page that answers at any path make paths that share no pattern.
        growing = f"{host}/**" if self._count_echoes(content, folder_of(url)) >= 2 else None
        if content not in self._contents:
            self._contents.add(content)
            self._families.pop(pattern_of(url), None)
            return {}
        self._alerts[host] = _ALERT_PAGES
        self._families.setdefault(growing or pattern_of(url), _Family()).barren_pages += 1
        cut = {}
        for link in new_links:
            name = growing or pattern_of(link)
            if family := self._families.get(name):
                family.links += 1
                if family.barren_pages >= BARREN_PAGES and family.links > BARREN_LINKS:
                    cut[link] = f"trap: {name} keeps returning the same content"
        return cut

    def _is_due(self, host: str, checksum: int, size: int) -> bool:
        if size < _ALWAYS_READ or checksum in self._checksums:
            return True
        self._checksums.add(checksum)
        if self._alerts.get(host):
            self._alerts[host] -= 1
            return True
        # One page in so many, and large ones less often.
        self._leads[host] += 1
        if self._leads[host] < _SAMPLE_EVERY + size // _BYTES_A_TURN:
            return False
        self._leads[host] = 0
        return True

    def _count_echoes(self, content: int, folder: str) -> int:
        above, echoes = folder, 0
        while above.count("/") > 3 and not echoes:
            above = folder_of(above[:-1])
            echoes = self._echoes.get((content, above), -1) + 1
        self._echoes[content, folder] = echoes
        return echoes

    def _forget_some(self) -> None:
        """A trap repeats itself soon enough to be found again."""
        for memory in (
            self._contents,
            self._checksums,
            self._echoes,
            self._families,
            self._alerts,
            self._leads,
        ):
            if len(memory) > _MOST_REMEMBERED:
                memory.clear()
