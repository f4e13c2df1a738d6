"""One page's markup: decoded once, repaired once, and scanned without building a tree."""

import re
from collections import Counter
from functools import cached_property

import frostwork
from w3lib.encoding import html_encoding, html_to_unicode

from harvester.web.text import fold

#: Parsers take time by the square of the open elements; real pages stay in the low thousands.
MOST_OPEN_TAGS = 20_000

_SCAN = (
    frostwork.Page()
    .field_all("links", "a::attr(href), area::attr(href), frame::attr(src), iframe::attr(src)")
    .field_all("titles", "title::text")
)
_ICON_TITLES = frostwork.Page().field_all("titles", "svg title::text")
_TITLE = re.compile(rb"<title(?=[\s>])[^<>]*+>(?:[^<]++|<(?![a-z/!]))*+(</title)?", re.I)
_TITLE_TAG = re.compile(rb"<(/?)title[\s>]", re.I)
_TAG_NAME = re.compile(rb"<(/?[a-z][a-z0-9-]*)")
#: Void tags, tags that the next one closes, and formatting tags, which parsers take in linear time.
_CHEAP_TAGS = frozenset(
    b"""area base br col embed hr img input link meta param source track wbr p li dt dd tr td th tbody option
    a b big code em font i nobr s small strike strong tt u path circle rect line polygon polyline ellipse
    use stop""".split()
)
_SAMPLE, _STRIDE = 4096, 16


class TooDeep(Exception):
    def __init__(self) -> None:
        super().__init__(f"more than {MOST_OPEN_TAGS:,} tags are left open")


class Markup:
    def __init__(self, url: str, body: bytes, content_type: str = "", encoding: str | None = None) -> None:
        """`encoding` overrides what the page and its `content_type` declare."""
        label = f"charset={encoding}" if encoding else content_type
        self.url = url
        if body[-5:].lower() == b"<meta":
            body += b" "  # frostwork 0.2.2 panics on a page that is cut off just there.
        self.encoding = html_encoding(label, body, url=url)
        self.undecodable = False
        if self.encoding != "utf-8" or not body.isascii():
            text = html_to_unicode(f"charset={self.encoding}", body)[1]
            written = "\ufffd".encode(self.encoding, "ignore")
            self.undecodable = "\ufffd" in text and text.count("\ufffd") > (
                (written and body.count(written)) or 0
            )
            if self.encoding != "utf-8" or self.undecodable or body.startswith(b"\xef\xbb\xbf"):
                body = text.encode()
        #: UTF-8, with every <title> closed.
        self.body = close_titles(body)

    @cached_property
    def text(self) -> str:
        return self.body.decode()

    @cached_property
    def scan(self) -> "Scan":
        if len(self.body) > 400_000:
            check_nesting(self.body)
        return Scan(self.url, self.body)


class Scan:
    """What one pass over a page finds."""

    __slots__ = ("base", "hrefs", "refresh", "title")

    def __init__(self, url: str, body: bytes) -> None:
        found, navigation = _SCAN.extract_with_navigation(body, url, "utf-8")
        self.hrefs: list[str] = found.get_all("links")
        base = navigation.base_url or url
        self.base = (
            base.partition("#")[0] if base.startswith(("http://", "https://", url[:5] + "///")) else url
        )
        self.refresh = navigation.meta_refresh.url if navigation.meta_refresh else None
        titles = found.get_all("titles")
        if titles and (first := _TITLE.search(body)) and body.find(b"<svg", 0, first.start()) >= 0:
            icons = _ICON_TITLES.extract(body, "utf-8").get_all("titles")
            titles = list(Counter(titles) - Counter(icons))
        self.title = fold(titles[0]) or None if titles else None


def close_titles(body: bytes) -> bytes:
    """A <title> that is never closed ends at the next tag. Every parser lets it swallow the page."""
    first = _TITLE.search(body)
    if first is None or first[1]:
        return body

    def close(title: re.Match[bytes]) -> bytes:
        if title[1]:
            return title[0]
        following = _TITLE_TAG.search(body, title.end())
        return title[0] if following and following[1] else title[0] + b"</title>"

    return _TITLE.sub(close, body)


def check_nesting(body: bytes) -> None:
    """Counting every tag costs as much as the scan, so a sample decides whether that is needed."""
    sample = b"".join(body[at : at + _SAMPLE] for at in range(0, len(body), _SAMPLE * _STRIDE))
    if _open_tags(sample) * _STRIDE * 2 > MOST_OPEN_TAGS and _open_tags(body) > MOST_OPEN_TAGS:
        raise TooDeep


def _open_tags(body: bytes) -> int:
    counts = Counter(_TAG_NAME.findall(body.lower()))
    return sum(
        max(0, count - counts[b"/" + name])
        for name, count in counts.items()
        if name not in _CHEAP_TAGS and not name.startswith(b"/")
    )
