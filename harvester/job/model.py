"""What goes into a job and comes out of it. The numbers here are part of the job format."""

import sys
from array import array
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

# The state of a URL. The first two are the URL manager's new set, the others its old set.
PENDING, LEASED, DONE, SKIPPED = range(4)

# Why a URL is fetched: as a link, a start, a sitemap, or only for its status.
LINK, START, SITEMAP, CHECK = range(4)

# What it turned out to be. Only a page has a row.
PAGE, REDIRECT, LISTING = range(3)

#: The depth of a URL that nothing leads to, such as one from the crawl before a refresh.
UNREACHED = 1_000_000_000
#: The turn of pages that rows wait for. Other turns are the depth, or minus a place by rank.
FIRST_TURN = -2_000_000_000
#: In place of a redirect's key: reached at its referrer's own depth, by a refresh or a sitemap.
SIDEWAYS = 1
#: A page is set aside after one death that it may have caused and three that it did.
FATAL_DEATHS = 4
#: Begins the error of a page that failed in a refresh, and so stays as it was.
KEPT = "kept from the crawl before"

#: How a URL is reached: depth, the key of the URL that redirects to it, the key of its referrer.
#: The smallest claim wins, so the result does not depend on the order of answers.
Claim = tuple[int, int, int]


class Offer(NamedTuple):
    """A URL that was met."""

    key: int
    url: str
    host: str
    role: int
    #: Why it is not to be fetched.
    reason: str | None
    depth: int
    via: int
    referrer: int
    turn: int


class Lease(msgspec.Struct, gc=False):
    id: int
    key: int
    url: str
    role: int
    depth: int
    turn: int
    deaths: int
    referrer: str | None
    #: From the crawl before.
    etag: str | None
    modified: str | None


class Page(msgspec.Struct, gc=False):
    """How a URL ended. The fields are the columns of the table `pages`."""

    url: str
    kind: int = PAGE
    status: int | None = None
    #: `cause: detail`
    error: str | None = None
    title: str | None = None
    content_type: str | None = None
    size: int | None = None
    seconds: float | None = None
    undecodable: int = 0
    record_count: int = 0
    checksum: int | None = None
    etag: str | None = None
    modified: str | None = None
    #: The key of a redirect's or a refresh's target.
    onward: int | None = None
    #: One `status URL` line for each redirect that was followed.
    hops: str | None = None
    saved: str | None = None
    warc: str | None = None
    warc_offset: int | None = None
    #: Packed keys: of its links, and of the detail pages that its rows wait for.
    links: bytes = b""
    wants: bytes = b""
    records: bytes | None = None

    @property
    def is_uncertain(self) -> bool:
        """Whether the site may still have the page that it had before."""
        if self.status is None or self.status >= 500 or self.status in (408, 429):
            return True
        return self.status < 300 and self.error is not None


class Result(msgspec.Struct, gc=False):
    """The end of a lease."""

    lease: Lease
    #: None if the URL was skipped, or redirects to a page that is left to its own lease.
    page: Page | None
    #: The key of the final URL.
    key: int
    redirect: Page | None = None
    skipped: str | None = None


def pack(keys: Iterable[int]) -> bytes:
    return _little_endian(array("q", keys)).tobytes()


def unpack(packed: bytes) -> "array[int]":
    return _little_endian(array("q", packed))


def _little_endian(keys: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        keys.byteswap()
    return keys


def cause_of(reason: str) -> str:
    return reason.partition(": ")[0]
