"""URLs as browsers resolve them, and the key that says when two are the same page.

Outside this module a URL is a string in the URL standard's form, without fragment or credentials.
"""

import re
from collections.abc import Iterable
from hashlib import blake2b
from urllib.parse import quote

import can_ada

_TRACKING = re.compile(
    r"(?:utm_\w+|[gfd]b?clid|msclkid|yclid|twclid|ttclid|[gw]braid|gad_source|srsltid|igshid"
    r"|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok)(?:=|$)"
    r"|(?:jsessionid|phpsessid|aspsessionid\w*|asp\.net_sessionid|oscsid|zenid|cftoken)="
    # These names also select content (a story, a talk), so the value must look like a session too.
    r"|(?:sid|sessid|session_?id)=(?=\d*[a-z])[0-9a-z]{26,}$",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*|/\(S\([0-9a-z]{24}\)\)", re.IGNORECASE)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[\w.~-]", re.ASCII)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_VARIABLE = re.compile(r"[^/.]*\d[^/.]*")

#: Stands for a page's own name, so that we can see whether an href depends on it.
_ANY_PAGE = "harvester-any-page"
_MOST_HREFS = 150_000


def parse(text: str, base: str | None = None) -> can_ada.URL | None:
    try:
        return can_ada.parse(base) + text if base else can_ada.parse(text)
    except (ValueError, TypeError):
        return None


def bare(url: can_ada.URL) -> str:
    if url.has_credentials():
        url.username = url.password = ""
    return url.href.partition("#")[0]


def resolve(href: str, base: str, encoding: str = "utf-8") -> str | None:
    """Where a link leads, or None if that is nowhere that we may go. Only files lead to files."""
    url = parse(encode_query(href, encoding), base)
    if url is None:
        return None
    if url.protocol in ("http:", "https:") or (url.href.startswith("file:///") and base.startswith("file:")):
        return bare(url)
    return None


def encode_query(href: str, encoding: str) -> str:
    """Browsers write a link's path in UTF-8, but its query in the page's charset."""
    if href.isascii() or encoding.startswith("utf"):
        return href

    def escape(match: re.Match[str]) -> str:
        return quote(match[0].encode(encoding, "xmlcharrefreplace"), safe="")

    address, hash_mark, fragment = href.partition("#")
    path, mark, query = address.partition("?")
    return path + mark + _NOT_ASCII.sub(escape, query) + hash_mark + fragment


class Resolver:
    """Resolves the links of many pages. Pages in one folder mostly repeat each other's hrefs."""

    def __init__(self) -> None:
        self._folders: dict[tuple[str, str], dict[str, str | None]] = {}
        self._size = 0

    def resolve_all(self, hrefs: Iterable[str], base: str, encoding: str) -> list[str]:
        if self._size > _MOST_HREFS:
            self._folders.clear()
            self._size = 0
        folder = folder_of(base)
        known = self._folders.setdefault((folder, encoding), {})
        self._size -= len(known) - 1
        urls = []
        for href in dict.fromkeys([href.partition("#")[0] for href in hrefs]):
            if href in known:
                url = known[href]
            else:
                url = resolve(href, folder + _ANY_PAGE, encoding)
                if url and _ANY_PAGE in url:
                    url = resolve(href, base, encoding)
                else:
                    known[href] = url
            if url:
                urls.append(url)
        self._size += len(known)
        return urls


def host_of(url: str) -> str:
    """Host and port; empty for a file."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    return url[: url.index("/", url.index("//") + 2)]


def folder_of(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0] + "/"


def canonical(url: str) -> str:
    """Drop what cannot select content. Parameters of one name keep their order, which can."""
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    path, _, query = url.partition("?")
    if ";" in path or "(" in path:
        path = _PATH_SESSION.sub("", path)
    if not query:
        return path
    kept = [pair for pair in query.split("&") if pair and not _TRACKING.match(pair)]
    kept.sort(key=lambda pair: pair.partition("=")[0])
    return f"{path}?{'&'.join(kept)}" if kept else path


def _normal_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()


def key_of(url: str) -> int:
    """63 bits, so that it fits a database integer. Stored in jobs: a change needs a migration."""
    return int.from_bytes(blake2b(canonical(url).encode(), digest_size=8).digest()) >> 1


def pattern_of(url: str) -> str:
    """The family of a URL: `example.com/cal/*?day=*`."""
    path, _, query = url.partition("?")
    _, _, host, path = path.split("/", 3)
    names = sorted({_VARIABLE.sub("*", pair.partition("=")[0]) for pair in query.split("&") if pair})
    pattern = f"{host}/{_VARIABLE.sub('*', path)}"
    return f"{pattern}?{'&'.join(f'{name}=*' for name in names)}" if names else pattern


def without_credentials(text: str) -> str:
    """For messages that quote what the user typed."""
    return _CREDENTIALS.sub("***@", text)
