"""`scrapy status`: how a job stands, running or not."""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from typing import Any

from scrapy.commands import ScrapyCommand

from harvester.commands._base import Sentences
from harvester.web.text import printable

_WATCH_EVERY = 1.0


class Command(Sentences, ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "JOB [--watch] [--json]"

    def short_desc(self) -> str:
        return "Show the progress, hosts and workers of a job"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--watch", action="store_true", help="show it anew each second, while the job runs"
        )
        parser.add_argument("--json", action="store_true", help="one JSON object a line")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from harvester.job import census

        job = self.open_job(args)
        while True:
            status = census.status(job)
            if opts.watch and not opts.json and sys.stdout.isatty():
                print("\x1b[H\x1b[2J", end="")
            print(json.dumps(status) if opts.json else "\n".join(map(printable, _lines(status))), flush=True)
            if not opts.watch or not status["workers"]:
                return
            time.sleep(_WATCH_EVERY)


def _lines(status: dict[str, Any]) -> Iterator[str]:
    from harvester.extensions.summary import table

    yield f"The job is {status['state']}."
    yield "URLs: {new_urls:,} new, {old_urls:,} old, {skipped_urls:,} skipped".format(**status)
    yield "{pages:,} pages, {rows:,} rows, {pages_per_second:,} pages/s".format(**status)
    yield f"Traffic: {status['bytes'] / 1e6:,.1f} MB"
    yield "Errors: " + (
        ", ".join(f"{count:,} × {cause}" for cause, count in status["errors"].items()) or "none"
    )
    for host in status["hosts"]:
        host["latency"] = host["latency"] and f"{host['latency'] * 1000:.0f} ms"
        host["delay"] = f"{host['delay']:.3g} s"
    for rows in (status["hosts"], status["workers"]):
        if rows:
            yield ""
            yield from table(rows)
