"""One answer, on its way to the archive."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from harvester.job.model import Page


@dataclass(slots=True)
class Copy:
    #: The archive notes here where it put the copy.
    page: Page
    key: int
    #: Decompressed. A large document is a temporary file.
    body: bytes | Path
    headers: list[tuple[str, str]]
    is_html: bool
    is_whole: bool = True

    def open(self) -> BinaryIO:
        return self.body.open("rb") if isinstance(self.body, Path) else BytesIO(self.body)

    @property
    def size(self) -> int:
        return self.body.stat().st_size if isinstance(self.body, Path) else len(self.body)

    def discard(self) -> None:
        if isinstance(self.body, Path):
            self.body.unlink(missing_ok=True)
