"""`scrapy try`: one page's records, and what each layer did."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from harvester.commands._base import Sentences, add_arguments_option, arguments_of
from harvester.web.text import fold, printable

if TYPE_CHECKING:
    from harvester.rules.extract import Step

_SHOWN_TEXT = 1200


class Command(Sentences, ScrapyCommand):
    def syntax(self) -> str:
        return "URL|FILE -a rules=RULES [--rows N]"

    def short_desc(self) -> str:
        return "Show one page's records, and how many matches each layer had"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_arguments_option(parser)
        parser.add_argument(
            "--rows", type=int, default=50, metavar="N", help="show so many records (default: 50)"
        )

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from harvester.extensions import summary
        from harvester.rules.extract import Step, extract

        if len(args) != 1 or not arguments_of(opts).keys() & {"rules", "layers"}:
            raise UsageError("give one URL or file, and -a rules=… or -a layers=…")
        if (page := self.fetch_one(args[0], opts, rows=opts.rows)) is None:
            return
        rules, tally = page.arguments.rules, page.ending.cursor.tally
        assert rules and page.markup
        trace: list[Step] = []
        extract(rules, page.markup, page.run.options.regex_time, trace)
        hidden = ("source_url", "source_index", *["source_rule"] * (len(rules.row_rules) == 1))
        rows, more = page.delivery.preview, page.delivery.count - len(page.delivery.preview)
        lines = (
            [*summary.table(rows, hidden), f"… and {more:,} more (--rows)" if more else ""] if rows else []
        )
        print(*map(printable, [*lines, *_steps(trace), *summary.of_rules(rules, tally)]), sep="\n")


def _steps(trace: list["Step"]) -> Iterator[str]:
    for step in trace:
        matches = f"{step.matches:,} match{'' if step.matches == 1 else 'es'}"
        yield f"{step.where}: {matches} in {step.seconds * 1000:.1f} ms   {step.source}"
        if step.given is not None:
            yield "  It was given:"
            shown = fold(step.given[: 4 * _SHOWN_TEXT])[:_SHOWN_TEXT]
            yield f"  {shown}{'…' * (len(step.given) > _SHOWN_TEXT)}"
