"""A feed file that appears whole or not at all."""

import csv
import glob
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from scrapy import Spider
from w3lib.url import file_uri_to_path

from harvester.errors import BadInput, HarvesterError

if TYPE_CHECKING:
    from harvester.feeds.delivery import Delivery

_WHOLE_DOCUMENTS = ("json", "xml", "xlsx")


class FileStorage:
    supported_modes = frozenset({"append", "create", "overwrite"})

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        self._name = file_uri_to_path(uri) if uri.startswith("file:") else uri
        self._options = feed_options or {}
        self._mode = self._options.get("mode") or "append"
        self._delivery: Delivery | None = None
        self._file: IO[bytes] | None = None
        # Such as /dev/stdout, or a named pipe.
        self._is_stream = Path(self._name).exists() and not Path(self._name).is_file()
        self.path = Path(self._name) if self._is_stream else Path(self._name).resolve()
        self._part = self.path.with_name(f".{self.path.name}.{os.getpid()}.part")
        self.error: OSError | None = None

    def check(self, delivery: "Delivery", *, is_scrapyd: bool) -> None:
        """Before the first request."""
        self._delivery = delivery
        if self.path.is_dir():
            raise HarvesterError(f"Cannot write {self._name}: it is a folder.")
        if self._is_stream:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._part.touch()
            self._part.unlink()
            if self.path.exists():
                self.path.open("ab").close()
        except OSError as error:
            raise HarvesterError(f"Cannot write {self._name}: {error.strerror}.") from None
        self._sweep()
        if self._mode == "create" and self.path.exists():
            raise BadInput(f"{self._name} exists already. Use -O to replace it.")
        if not self._is_appending:
            return
        if delivery.job.fact("feed", str(self.path)):
            if is_scrapyd:  # It offers no way to say -O.
                self._mode = "overwrite"
                return
            raise BadInput(
                f"{self._name} has rows of this job already. Use -O, which writes the whole job anew."
            )
        if self._options.get("format") in _WHOLE_DOCUMENTS:
            raise BadInput(
                f"Appending to {self._name} would break it. Use -O to replace it, or a .jsonl file."
            )
        if self._options.get("format") == "csv":
            self._check_header(list(self._options.get("fields") or delivery.columns))

    def open(self, spider: Spider) -> IO[bytes]:
        if self._is_stream:
            return self.path.open("wb")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._part.open("w+b", buffering=1 << 16)
        if self._is_appending:
            with self.path.open("rb") as before:
                shutil.copyfileobj(before, self._file)
                before.seek(-1, os.SEEK_END)
                if before.read() != b"\n" and self._options.get("format") in (
                    "csv",
                    "jsonl",
                    "jsonlines",
                    "jl",
                ):
                    self._file.write(b"\n")
        return self._file

    def store(self, file: IO[bytes]) -> None:
        try:
            file.flush()
            if self._is_stream:
                return
            os.fsync(file.fileno())
            file.close()
            if self.path.exists():
                shutil.copymode(self.path, self._part)
            if self._delivery:
                job = self._delivery.job
                job.db.write(lambda: job.tell([("feed", str(self.path), "written")]))
            self._part.replace(self.path)
        except OSError as error:
            self.error = error
            raise

    def discard(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
            self._part.unlink(missing_ok=True)

    @property
    def _is_appending(self) -> bool:
        return self._mode == "append" and self.path.exists() and self.path.stat().st_size > 0

    def _check_header(self, columns: list[str]) -> None:
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            if next(csv.reader(file), [])[: len(columns)] != columns:
                raise BadInput(
                    f"{self._name} has other columns than this job. Use -O to replace it, or another file."
                )

    def _sweep(self) -> None:
        """Remove what killed runs left of this feed."""
        for part in self.path.parent.glob(f".{glob.escape(self.path.name)}.*.part"):
            pid = part.suffixes[-2][1:]
            if pid.isdecimal() and sys.platform != "win32":
                try:
                    os.kill(int(pid), 0)
                except ProcessLookupError:
                    part.unlink(missing_ok=True)
                except (OSError, OverflowError):
                    pass
