"""`warc=DIR`: one standard `.warc.gz` file for each worker, and a new one after a gigabyte.

The job knows how much of each file holds committed pages. What a crash leaves beyond that is cut off.
"""

import os
import time
import uuid
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, BinaryIO

from isal import isal_zlib
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from harvester import __version__
from harvester.archive.copies import Copy
from harvester.job.store import Job

_LARGEST_FILE = 1 << 30
#: The stored body is decompressed and whole; and a session's cookie is as good as its password.
_LEFT_OUT = frozenset(
    {"content-encoding", "transfer-encoding", "content-length", "set-cookie", "set-cookie2"}
)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class _Members:
    """Makes a gzip member of each record. warcio's own, at zlib's level 9, would cost more than the crawl."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._packer = isal_zlib.compressobj(1, wbits=31)

    def write(self, data: bytes) -> None:
        self._file.write(self._packer.compress(data))

    def flush(self) -> None:
        self._file.write(self._packer.flush())
        self._packer = isal_zlib.compressobj(1, wbits=31)


class Warc:
    def __init__(self, job: Job, folder: Path) -> None:
        self._job = job
        self._folder = folder
        self._file: BinaryIO | None = None
        self._name = ""
        self._worker = 0
        self._writer: Any = None

    def write(self, copies: Sequence[Copy], worker: int) -> None:
        if self._file is None or worker != self._worker or self._file.tell() > _LARGEST_FILE:
            self._file = self._open(worker)
        for copy in copies:
            copy.page.warc, copy.page.warc_offset = self._name, self._file.tell()
            self._write_response(copy)
        self._file.flush()

    def commit(self) -> None:
        """In the transaction that commits the pages."""
        if self._file:
            self._job.db.run("UPDATE warcs SET size = ? WHERE name = ?", self._file.tell(), self._name)

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def mend(self) -> None:
        """Cut the files of workers that are gone back to their committed size."""
        for name, size in self._job.db.rows(
            "SELECT name, size FROM warcs WHERE worker NOT IN (SELECT id FROM workers)"
        ):
            path = self._folder / name
            if not size:
                path.unlink(missing_ok=True)
            elif path.exists() and path.stat().st_size > size:
                os.truncate(path, size)

    def _open(self, worker: int) -> BinaryIO:
        self.close()
        self._name = (
            f"harvester-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:8]}.warc.gz"
        )
        self._worker = worker
        sql = "INSERT INTO warcs VALUES (?, ?, 0) ON CONFLICT DO NOTHING"
        self._job.db.write(lambda: self._job.db.run(sql, self._name, worker))
        file = (self._folder / self._name).open("xb", buffering=1 << 20)
        self._writer = WARCWriter(_Members(file), gzip=False, warc_version="1.1")
        about = {"software": f"harvester/{__version__}", "format": "WARC File Format 1.1"}
        self._writer.write_record(self._writer.create_warcinfo_record(self._name, about))
        return file

    def _write_response(self, copy: Copy) -> None:
        status, size = copy.page.status or 0, copy.size
        headers = [header for header in copy.headers if header[0].lower() not in _LEFT_OUT]
        headers.append(("Content-Length", str(size)))
        with copy.open() as payload:
            record = self._writer.create_warc_record(
                copy.page.url,
                "response" if copy.page.url.startswith("http") else "resource",
                payload=payload,
                length=size,
                http_headers=StatusAndHeaders(f"{status} {_PHRASES.get(status, '')}", headers, "HTTP/1.1")
                if copy.page.url.startswith("http")
                else None,
                warc_headers_dict={} if copy.is_whole else {"WARC-Truncated": "unspecified"},
            )
            self._writer.write_record(record)


def read_body(path: Path, offset: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return bytes(next(iter(ArchiveIterator(file))).raw_stream.read())
