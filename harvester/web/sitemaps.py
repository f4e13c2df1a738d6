"""Sitemaps, judged by content. No XML parser runs, so no entity is ever expanded or fetched."""

import re
from typing import NamedTuple

from harvester.web.text import attribute_value

#: The sitemap protocol allows this much, which is more than a page may have.
LARGEST_SITEMAP = 50 << 20

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_ROOT = re.compile(r"<([\w.-]++:)?([a-zA-Z]++)")
_BEGINNING = re.compile(
    rb"[<:](?:urlset|sitemapindex)\b|<!DOCTYPE (?:urlset|sitemap)|\A\W{0,8}https?://", re.I
)
_LISTED = re.compile(r"\s*https?://\S+\s*\Z", re.I)


class Sitemap(NamedTuple):
    urls: list[str]
    #: Whether the URLs are further sitemaps.
    is_index: bool = False


def begins_sitemap(start: bytes) -> bool:
    return _BEGINNING.search(start.replace(b"\x00", b"")) is not None


def read_sitemap(text: str) -> Sitemap | None:
    if not text.lstrip().startswith("<"):
        lines = [line for line in text.splitlines() if line.strip()]
        urls = [line.strip() for line in lines if _LISTED.match(line)]
        if 2 * len(urls) > len(lines):
            return Sitemap(urls)
    text = _COMMENT.sub("", text)
    root = _ROOT.search(text)
    if root is None or root[2].lower() not in ("urlset", "sitemapindex"):
        return None
    # The root's prefix keeps <image:loc> out.
    location = re.compile(
        rf"<{re.escape(root[1] or '')}loc\s*+>\s*+(?:<!\[CDATA\[([^<>]*)\]\]>|([^<]++)<)", re.I
    )
    urls = [(raw or attribute_value(escaped)).strip() for raw, escaped in location.findall(text)]
    return Sitemap(urls, root[2].lower() == "sitemapindex")
