"""Holds a worker's copies until its next commit, and writes them just before it."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harvester.archive.copies import Copy
from harvester.archive.mirror import Mirror
from harvester.errors import HarvesterError
from harvester.job.store import Job

_MOST_HELD = 16 << 20
_SPOOL = ".spool"


class Keeper:
    def __init__(self, job: Job, save: Path | None, warc: Path | None) -> None:
        self._folders = [folder for folder in (save, warc) if folder]
        self._copies: list[Copy] = []
        self._held = 0
        self._mirror = Mirror(job, save) if save else None
        self._warc = None
        if warc:
            from harvester.archive.warc import Warc

            self._warc = Warc(job, warc)
        with self._writing():
            for folder in self._folders:
                folder.mkdir(parents=True, exist_ok=True)

    @property
    def is_full(self) -> bool:
        return self._held > _MOST_HELD

    def spool_file(self) -> Path:
        """Where a large document goes while it downloads."""
        folder = self._folders[0] / _SPOOL
        folder.mkdir(exist_ok=True)
        return folder / uuid.uuid4().hex

    def hold(self, copy: Copy) -> None:
        self._copies.append(copy)
        self._held += copy.size

    def write(self, worker: int) -> None:
        copies, self._copies, self._held = self._copies, [], 0
        if not copies:
            return
        with self._writing():
            if self._warc:
                self._warc.write(copies, worker)
            if self._mirror:
                self._mirror.write([copy for copy in copies if copy.is_whole or copy.is_html])
            for copy in copies:
                copy.discard()

    def commit(self) -> None:
        if self._warc:
            self._warc.commit()

    def close(self, *, is_last: bool) -> None:
        """After the worker has left the job."""
        with self._writing():
            if self._warc:
                self._warc.close()
                self._warc.mend()
            if self._mirror:
                self._mirror.write_index()
            if is_last:
                shutil.rmtree(self._folders[0] / _SPOOL, ignore_errors=True)
                for part in self._folders[0].glob(".*.part"):
                    part.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            folders = " or ".join(map(str, self._folders))
            raise HarvesterError(f"Cannot write pages to {folders}: {error.strerror}.") from None
