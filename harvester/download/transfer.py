"""One answer as it arrives: whether its body is wanted, where it goes, and when to give up on it.

Request meta that steers it:

- `reads`: besides HTML, which bodies are wanted: a set of "text" and "sitemap"; None for no body at
  all. Without the key, every body is.
- `spool`: gives a file for a large document, which is otherwise left unread.
- `patience`: seconds of silence to put up with.

It leaves `sent_at`, `received`, `download_latency`, and where they apply `trouble` (why the body is not
whole), `spooled` (the file) and `unpack` (it is a sitemap, even if it is called an archive).
"""

from pathlib import Path
from typing import BinaryIO

from scrapy import Request
from scrapy.http import Headers, Response

from harvester.options import Options
from harvester.responses import REFUSED, UNREAD, TitledHeaders, header, make_response
from harvester.web import compression, media
from harvester.web.sitemaps import LARGEST_SITEMAP, begins_sitemap

#: Reading this much of a document costs less than the new connection that cutting it off would.
_SMALL_DOCUMENT = 64 << 10
_SPOOL_FROM = 1 << 20
#: Bytes a second below which an answer is dripping.
_DRIP_RATE = 1000
_STOP = -1


class Transfer:
    def __init__(self, request: Request, options: Options, now: float) -> None:
        self.request = request
        self.lines: list[bytes] = []
        self.began = self._heard_at = now
        self.size = 0
        self.flags: list[str] = []
        self.trouble: str | None = None
        self.headers: Headers | None = None
        self._options = options
        self._chunks: list[bytes] = []
        self._room = 0
        self._declared = 0
        self._is_document = False
        self._file: BinaryIO | None = None
        self._progress = 0
        self._first_heard_at: float | None = None
        for name in ("trouble", "spooled"):
            request.meta.pop(name, None)

    def write(self, chunk: bytes) -> int | None:
        """Takes the next piece of the body. A result stops the transfer."""
        self.size += len(chunk)
        if self.size <= self._room:
            self._chunks.append(chunk)
            return None
        if not self._chunks and self._file is None:
            self._begin(chunk)
        if self._file:
            self._file.write(chunk)
        else:
            self._chunks.append(chunk)
        return self._overflow() if max(self.size, self._declared) > self._room else None

    def check_time(self, now: float, stalled: float) -> str | None:
        """Why to give up, if it is time. `stalled` seconds were our own event loop's fault."""
        self.began += stalled
        self._heard_at += stalled
        if (progress := self.size + len(self.lines)) != self._progress:
            self._progress, self._heard_at = progress, now
            self._first_heard_at = self._first_heard_at or now
        meta, options = self.request.meta, self._options
        limit = meta.get("download_timeout", options.timeout)
        if now - self._heard_at > (patience := min(meta.get("patience", limit), limit)):
            return f"timeout: silent for {patience:.0f} s"
        flowing = self._heard_at - (self._first_heard_at or now)
        if flowing > options.drip_time and self.size < flowing * _DRIP_RATE:
            return f"too slow: still dripping after {options.drip_time:.0f} s (HARVESTER_DRIP_TIME)"
        if now - self.began > limit and self._file is None:
            return f"too slow: not whole after {limit:.0f} s (DOWNLOAD_TIMEOUT)"
        return None

    def response(self, status: int, protocol: str | None = None) -> Response:
        meta = self.request.meta
        meta["received"] = self.size
        if self.trouble:
            meta["trouble"] = self.trouble
        if self._file:
            self._file.close()
            if self.trouble:
                self.discard()
            else:
                meta["spooled"] = Path(self._file.name)
        body = b"".join(self._chunks)
        self._chunks.clear()
        headers = self.headers if self.headers is not None else _parse_headers(self.lines)
        return make_response(self.request.url, status, headers, body, self.flags, protocol=protocol)

    def discard(self) -> None:
        if self._file:
            self._file.close()
            Path(self._file.name).unlink(missing_ok=True)

    def _begin(self, start: bytes) -> None:
        meta = self.request.meta
        if self.headers is None:
            self.headers = _parse_headers(self.lines)
        length = header(self.headers, b"Content-Length") or ""
        self._declared = int(length) if length.isdecimal() and len(length) < 19 else 0
        self._room = meta.get("download_maxsize") or self._options.page_size
        if "reads" in meta and not self._is_wanted(start, self.headers, meta["reads"]):
            self._is_document = True
            self._room = _SPOOL_FROM if "spool" in meta else _SMALL_DOCUMENT

    def _is_wanted(self, start: bytes, headers: Headers, reads: set[str] | None) -> bool:
        if reads is None or media.is_known_file(start):
            return False
        kind = media.media_type(header(headers, b"Content-Type") or "")
        if media.says_html(kind) or ("text" in reads and media.is_text_type(kind)):
            return True
        if "sitemap" not in reads and not media.may_be_html(kind) and not media.is_vague(kind):
            return False
        start = compression.peek(start, header(headers, b"Content-Encoding") or "")
        if "sitemap" in reads and begins_sitemap(start):
            self.request.meta["unpack"] = True
            self._room = self.request.meta["download_maxsize"] = max(self._room, LARGEST_SITEMAP)
            return True
        return media.is_html(kind, start)

    def _overflow(self) -> int | None:
        meta = self.request.meta
        if not self._is_document:
            return self._refuse(self._room, "DOWNLOAD_MAXSIZE")
        if "spool" not in meta:
            self.flags.append(UNREAD)
            return _STOP
        if max(self.size, self._declared) > self._options.document_size:
            return self._refuse(self._options.document_size, "HARVESTER_DOCUMENT_MAXSIZE")
        if self._file is None:
            self._file = meta["spool"]().open("wb")
            assert self._file
            self._file.writelines(self._chunks)
            self._chunks.clear()
            self._room = 0
            self.flags.append(UNREAD)
        return None

    def _refuse(self, limit: int, setting: str) -> int:
        self.trouble = f"too large: over {limit:,} bytes ({setting})"
        self.flags.append(REFUSED)
        return _STOP


def _parse_headers(lines: list[bytes]) -> Headers:
    """Those of the last answer: early hints and a proxy's own answer come before it."""
    found: dict[bytes, list[bytes]] = {}
    values = [b""]
    for line in lines:
        name, colon, value = line.partition(b":")
        if line.startswith(b"HTTP/"):
            found = {}
        elif line.startswith((b" ", b"\t")):
            values[-1] += b" " + line.strip()
        elif colon:
            values = found.setdefault(name.strip().title(), [])
            values.append(value.strip())
    headers = TitledHeaders()
    dict.update(headers, found)
    return headers
