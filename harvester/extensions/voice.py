"""Where our words go: to the person at the terminal, and into the log file if there is one."""

import logging
import sys
from collections.abc import Iterable

from scrapy.settings import BaseSettings

from harvester.web.text import printable

logger = logging.getLogger("harvester")


class Voice:
    def __init__(self, settings: BaseSettings) -> None:
        self._has_log = bool(settings["LOG_FILE"])
        self._is_quiet = not settings.getbool("LOG_ENABLED")
        self.is_live = sys.stderr.isatty() and not self._is_quiet

    def live(self, line: str) -> None:
        """The cursor goes back to the start, so whatever is written next replaces the line."""
        sys.stderr.write(f"{line}\x1b[K\r")
        sys.stderr.flush()

    def progress(self, line: str) -> None:
        if self._has_log:
            logger.info(line)
        elif not self.is_live and not self._is_quiet:
            print(line, file=sys.stderr)

    def conclude(self, lines: Iterable[str], status: int, complaint: str | None) -> None:
        """The complaint says why the status is not 0."""
        if self.is_live:
            self.live("")
        for line in map(printable, lines):
            if self._has_log:
                logger.info(line)
            if not self._is_quiet:
                print(line, file=sys.stderr)
        if complaint:
            complaint = "\n".join(map(printable, complaint.splitlines()))
            print(complaint, file=sys.stderr)
        if self._has_log:
            if complaint:
                logger.error(complaint)
            # scrapyd shows every job as finished, so this line is how to tell a good one.
            logger.log(logging.ERROR if status else logging.INFO, "Exit status %d", status)
