"""`scrapy report`: one self-contained HTML page about a crawl."""

import argparse
from pathlib import Path

from scrapy.commands import ScrapyCommand

from harvester.commands._base import Sentences
from harvester.errors import HarvesterError


class Command(Sentences, ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "JOB -o FILE"

    def short_desc(self) -> str:
        return "Write one HTML page about a crawl"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-o", "-O", dest="output", default="report.html", metavar="FILE", help="default: report.html"
        )

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from harvester.report.render import render

        page, path = render(self.open_job(args)), Path(opts.output)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(page, encoding="utf-8")
        except OSError as error:
            raise HarvesterError(f"Cannot write {path}: {error.strerror}.") from None
        print(f"Wrote {path}.")
