"""`scrapy export`: a job's rows, pages, links or changes, without a request."""

import argparse
from typing import TYPE_CHECKING

from scrapy import commands
from scrapy.exceptions import UsageError

from harvester.commands._base import Sentences
from harvester.errors import BadInput, Exit, HarvesterError

if TYPE_CHECKING:
    from harvester.job.rows import Cursor
    from harvester.job.store import Job
    from harvester.rules.model import RuleSet
    from harvester.spiders.replay import Table

_VIEWS = {
    "pages": "each page, with its inlinks, outlinks and PageRank",
    "links": "each link, with how its target ended",
    "urls": "each URL that the job met, and why it was fetched or not",
    "changes": "the rows that differ from the crawl before a refresh",
}


class Command(Sentences, commands.BaseRunSpiderCommand):
    def syntax(self) -> str:
        return "JOB -O FILE [--pages | --links | --urls | --changes | -a rules=RULES]"

    def short_desc(self) -> str:
        return "Write a job's rows again, or new ones from its saved pages, without a request"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        views = parser.add_mutually_exclusive_group()
        for name, text in _VIEWS.items():
            views.add_argument(f"--{name}", dest="view", action="store_const", const=name, help=text)

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from harvester.extensions import summary
        from harvester.extensions.voice import Voice
        from harvester.job import frontier
        from harvester.spiders.replay import Replay
        from harvester.worker.process import run_spider

        if len(args) > 1:
            raise UsageError("name one job")
        job = self.open_job(args)
        self._cursor: Cursor | None = None
        rules, table = self._table(job, opts)
        self.exitcode, spider = run_spider(self.crawler_process, Replay, {"job": job, "table": table})
        if spider is None:
            return
        if spider.delivery.error:
            raise spider.delivery.error
        lines: list[str] = []
        if rules and self._cursor:
            if not spider.delivery.is_worth_keeping:
                raise HarvesterError(
                    summary.why_no_rows(rules, self._cursor.tally, one_line="layers" in opts.spargs)
                )
            lines += summary.of_rules(rules, self._cursor.tally)
        lines += summary.of_output(spider.delivery, bool(self.settings.getdict("FEEDS")))
        if frontier.has_pending(job):
            lines.append("The job is unfinished; these are its rows so far.")
        Voice(self.settings).conclude(lines, Exit.FINISHED, None)

    def _table(self, job: "Job", opts: argparse.Namespace) -> tuple["RuleSet | None", "Table"]:
        from harvester.archive.reread import reread
        from harvester.arguments import refuse_unknown
        from harvester.job import census, changes, frontier, graph
        from harvester.job.rows import PAGE_ROW, Cursor, rules_of
        from harvester.options import read_options
        from harvester.rules.loader import load_rules
        from harvester.spiders.replay import Table

        given = opts.spargs
        refuse_unknown(given, ("rules", "layers", "save", "warc"))
        if given and opts.view:
            raise BadInput(f"--{opts.view} takes no -a argument.")
        if opts.view == "pages":
            return None, Table(graph.ranked_pages(job), [*PAGE_ROW, *graph.GRAPH_COLUMNS])
        if opts.view == "links":
            return None, Table(graph.links(job), list(graph.LINK_COLUMNS))
        if opts.view == "urls":
            return None, Table(census.url_fates(job), list(census.URL_COLUMNS))
        new_rules = load_rules(given.get("rules"), given.get("layers"))
        rules = new_rules or rules_of(job)
        columns, dates = (rules.columns, rules.date_columns) if rules else (list(PAGE_ROW), frozenset[str]())
        if opts.view == "changes":
            return None, Table(changes.changes(job, rules), ["change", *columns], dates)
        seconds = read_options(self.settings).regex_time
        records_of = (
            reread(job, new_rules, seconds, given.get("save"), given.get("warc")) if new_rules else None
        )
        self._cursor = Cursor(job, rules, records_of=records_of)
        is_unfinished = frontier.has_pending(job)
        pages = self._cursor.read(to_end=True, with_gaps=bool(new_rules) or not is_unfinished)
        return rules, Table(
            (row for _, rows in pages for row in rows), columns, dates, not rules or is_unfinished
        )
