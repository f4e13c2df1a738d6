"""What our commands share."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy.exceptions import UsageError
from scrapy.utils.conf import arglist_to_dict

from harvester.errors import HarvesterError
from harvester.web.text import printable
from harvester.web.urls import without_credentials

if TYPE_CHECKING:
    from harvester.job.store import Job
    from harvester.spiders.one_page import OnePage


class Sentences:
    """Ends a command with its error as a sentence. Not a command itself, or Scrapy would list it."""

    settings: Any
    crawler_process: Any
    exitcode: int

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        for word in args:
            if word.startswith("-"):
                raise UsageError(f"there is no option {word}")
        try:
            self.perform(args, opts)
        except HarvesterError as error:
            print(*map(printable, str(error).splitlines()), sep="\n", file=sys.stderr)
            self.exitcode = error.status
        except KeyboardInterrupt:
            self.exitcode = 130

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        raise NotImplementedError

    def open_job(self, args: list[str]) -> "Job":
        """A folder that holds a job comes before a database that only the environment names."""
        from harvester.job.store import open_job
        from harvester.options import database_of

        name = args[0] if args else self.settings["HARVESTER_JOB"] or self.settings["JOBDIR"]
        if not name:
            raise UsageError("name the job: its JOBDIR, or its name in HARVESTER_DATABASE")
        is_local = Path(name).is_dir() and not self.settings["HARVESTER_DATABASE"]
        return open_job(None if is_local else database_of(self.settings), name)

    def fetch_one(self, url: str, opts: argparse.Namespace, rows: int = 0) -> "OnePage | None":
        from harvester.spiders import one_page
        from harvester.worker.process import run_spider

        self.settings.setdict(one_page.SETTINGS, "cmdline")
        self.exitcode, spider = run_spider(
            self.crawler_process, one_page.OnePage, arguments_of(opts) | {"start": url, "_rows": rows}
        )
        if spider and not spider.markup and not self.exitcode:
            raise HarvesterError(f"{without_credentials(url)} is not a page, so there is no text to read.")
        return spider if spider and spider.markup else None


def add_arguments_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-a", dest="spargs", action="append", default=[], metavar="NAME=VALUE", help="as for crawl"
    )


def arguments_of(opts: argparse.Namespace) -> dict[str, Any]:
    try:
        return arglist_to_dict(opts.spargs)
    except ValueError:
        raise UsageError("write an argument as -a NAME=VALUE") from None
