"""The gzip fallback: ask for compression, decide by the bytes, and ask again without it if they are bad.

It works in any Scrapy project.
"""

import re
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DecompressionError, IgnoreRequest
from scrapy.http import Response

from harvester.responses import CUT, REFUSED, UNREAD, header, header_values, with_body
from harvester.web import compression, media

_ARCHIVE_NAME = re.compile(r"[^?]*\.(?:t?gz|zst|svgz)(?:\?|$)", re.I)
_ARCHIVE_TYPE = re.compile(r"gzip|zstd|tar\b|tgz|compressed")


class GzipFallbackMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._limit = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._fails_on_loss = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        self._offer = (
            b"gzip, deflate, br, zstd" if crawler.settings.getbool("COMPRESSION_ENABLED") else b"identity"
        )

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        request.headers.setdefault(b"Accept-Encoding", self._offer)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        label = b",".join(header_values(response.headers, b"Content-Encoding")).decode("latin-1")
        body, flags = response.body, response.flags
        if "spooled" in request.meta and compression.is_labelled(label) and (again := self._plain(request)):
            request.meta["spooled"].unlink()  # Too large to unpack in memory.
            return again
        if (not label and body[:1] == b"<" and body.find(b"\x1f\x8b", 0, 2048) < 0) or not body:
            return response
        if UNREAD in flags or REFUSED in flags or 300 <= response.status < 400:
            return response
        limit = request.meta.get("download_maxsize", self._limit) or 1 << 40
        try:
            content = self._unpack(request, response, label, limit)
        except compression.TooLarge:
            return self._broken(
                request, response, b"", REFUSED, f"too large: over {limit:,} bytes when decompressed"
            )
        except compression.Damaged as damage:
            trouble = "cut short: the compressed stream is corrupt or cut"
            return self._plain(request) or self._broken(request, response, damage.part, CUT, trouble)
        response.headers.pop(b"Content-Encoding", None)
        if content is body:
            return response
        self._crawler.stats.inc_value("gzip_fallback/decompressed")
        # A stream that has its end is whole, whatever Content-Length promised.
        request.meta.pop("trouble", None)
        return with_body(response, content, [flag for flag in flags if flag != CUT])

    def _unpack(self, request: Request, response: Response, label: str, limit: int) -> bytes:
        if request.meta.get("unpack"):
            return compression.unpack(response.body, label, limit)
        kind = media.media_type(header(response.headers, b"Content-Type") or "")
        is_archive = bool(
            _ARCHIVE_TYPE.search(kind) or (not media.says_html(kind) and _ARCHIVE_NAME.match(request.url))
        )
        if not is_archive and (media.may_be_html(kind) or media.is_text_type(kind)):
            content = compression.unpack(response.body, label, limit)
            if not media.is_known_file(content):
                return content
            is_archive = bool(_ARCHIVE_NAME.match(request.url))
        return compression.unpack_document(response.body, label, limit, is_archive=is_archive)

    def _plain(self, request: Request) -> Request | None:
        """The request again without compression, unless that is what it was."""
        if request.headers.get(b"Accept-Encoding") == b"identity":
            return None
        self._crawler.stats.inc_value("gzip_fallback/fetched_again")
        again = request.replace(dont_filter=True)
        again.headers[b"Accept-Encoding"] = b"identity"
        return again

    def _broken(self, request: Request, response: Response, part: bytes, flag: str, trouble: str) -> Response:
        if request.meta.get("download_fail_on_dataloss", self._fails_on_loss):
            raise (IgnoreRequest if flag == REFUSED else DecompressionError)(f"{request.url} is {trouble}")
        request.meta["trouble"] = trouble
        response.headers.pop(b"Content-Encoding", None)
        return with_body(response, part, [*{*response.flags} - {CUT}, flag])
