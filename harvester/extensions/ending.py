"""How a crawl ends: the last commit, the last rows, the exit status and the summary."""

import shlex
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler

from harvester.errors import BadInput, Exit, HarvesterError
from harvester.extensions import summary
from harvester.extensions.voice import Voice
from harvester.feeds.delivery import Delivery
from harvester.job import census, frontier
from harvester.job.rows import PAGE_ROW, Cursor
from harvester.rules.records import Values
from harvester.web.urls import without_credentials

if TYPE_CHECKING:
    from harvester.spiders.site import SiteSpider


class Ending:
    def __init__(self, crawler: Crawler, spider: "SiteSpider") -> None:
        self._crawler = crawler
        self._spider = spider
        run = self._run = spider.run
        rules = run.arguments.rules
        self._began = time.monotonic()
        self._reason = ""
        self._has_answers = self._is_unfinished = False
        self.cursor = Cursor(
            run.job, rules, exact_depth=not (run.arguments.by_rank or run.options.counts_rows)
        )
        columns, dates = (rules.columns, rules.date_columns) if rules else (list(PAGE_ROW), frozenset[str]())
        self.delivery = Delivery(crawler, run.job, self._rows, columns, dates)
        self.delivery.before_last_rows = self._leave
        self.delivery.after_last_rows = self._judge
        if not spider.is_child:
            spider.worker.on_commit = self.delivery.nudge
        crawler.signals.connect(self._started, signals.engine_started)
        crawler.signals.connect(self._closed, signals.spider_closed)

    def _rows(self, to_end: bool) -> Iterator[Values]:
        if self._spider.is_child:
            return
        with_gaps = to_end and not frontier.has_pending(self._run.job)
        for _, rows in self.cursor.read(to_end=to_end, with_gaps=with_gaps):
            yield from rows

    def _started(self) -> None:
        # While we wait for the database the event loop stands still, but Scrapy's handler of the first
        # Ctrl-C shows itself by putting another in its place.
        handler = signal.getsignal(signal.SIGINT)
        self._run.job.db.should_stop = lambda: signal.getsignal(signal.SIGINT) != handler

    def _leave(self) -> None:
        self._spider.children.stop()
        self._spider.worker.guarded(self._spider.worker.leave)

    def _judge(self) -> None:
        if self.delivery.error is None:
            self._has_answers = self._run.job.has_answers()
            self._is_unfinished = frontier.has_pending(self._run.job)
        self.delivery.is_worth_keeping = self._has_answers and self._has_rows

    @property
    def _has_rows(self) -> bool:
        return self._run.arguments.rules is None or bool(self.cursor.tally.rows)

    def _closed(self, reason: str) -> None:
        """The feeds close on this signal too, so the rest waits for the next one."""
        self._reason = reason
        engine_started = self._crawler.engine.start_time is not None
        signal = signals.engine_stopped if engine_started else signals.feed_exporter_closed
        self._crawler.signals.connect(self._conclude, signal)

    def _conclude(self) -> None:
        spider, delivery = self._spider, self.delivery
        lines: list[str] = []
        try:
            status, complaint = self._verdict()
            if delivery.error is None and not self._is_unfinished and not spider.is_child:
                self._run.job.mark_finished()
            if delivery.error is None and not spider.is_child:
                lines = spider.describe(time.monotonic() - self._began)
        except HarvesterError as error:
            status, complaint = error.status, str(error)
        has_stopped_early = delivery.error is not None and spider.worker.standing.pages > 0
        keep = status == Exit.UNFINISHED or (has_stopped_early and not isinstance(delivery.error, BadInput))
        if keep:
            complaint = f"{complaint} {self._how_to_continue()}"
        self._run.close(keep=keep)
        spider.exit_status = status
        self._crawler.stats.set_value("harvester/exit_status", int(status))
        if not spider.is_child or delivery.error:
            Voice(self._crawler.settings).conclude(lines, status, complaint)

    def _verdict(self) -> tuple[Exit, str | None]:
        job, arguments = self._run.job, self._run.arguments
        if error := self.delivery.error:
            return error.status, str(error)
        if self._spider.is_child:
            return Exit.FINISHED, None
        if self._is_unfinished and not self._reason.startswith("closespider"):
            down = [f"{host} is left for later: {why}." for host, why in census.down_hosts(job)[:5]]
            return Exit.UNFINISHED, " ".join([*down, "The job is unfinished."])
        if not self._has_answers:
            return Exit.FAILED, f"Nothing was harvested: {summary.why_no_answer(job)}"
        if not self._has_rows:
            assert arguments.rules
            return Exit.FAILED, summary.why_no_rows(
                arguments.rules, self.cursor.tally, one_line=arguments.one_line
            )
        return Exit.FINISHED, None

    def _how_to_continue(self) -> str:
        if not self._run.is_temporary:
            return "Repeat the same command to continue it."
        if hasattr(self._spider, "_job"):
            return f"To continue it, schedule it again with the setting JOBDIR={self._run.place}"
        program = Path(sys.argv[0]).stem
        words = [program] if program in ("scrapy", "harvester") else [sys.executable, "-m", "harvester"]
        # Scrapy has taken the command's name out of sys.argv.
        words += ["crawl", *map(_without_secrets, sys.argv[1:]), "-s", f"JOBDIR={self._run.place}"]
        return f"To continue it:\n  {shlex.join(words)}"


def _without_secrets(word: str) -> str:
    name, is_headers, _ = word.partition("headers=")
    return f"{name}headers=***" if is_headers and name in ("", "-a") else without_credentials(word)
