"""`scrapy steer`: change a job while it runs."""

import argparse
import math

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from harvester.commands._base import Sentences


class Command(Sentences, ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "JOB pause | resume | [--host HOST | --worker ID] [--concurrency N] [--delay SECONDS]"

    def short_desc(self) -> str:
        return "Pause or resume a job, or change its concurrency or a host's delay"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        whom = parser.add_mutually_exclusive_group()
        whom.add_argument("--host", help="as `scrapy status` shows it")
        whom.add_argument("--worker", metavar="ID", help="as `scrapy status` shows it (default: all)")
        parser.add_argument("--concurrency", type=int, metavar="N", help="most requests at once")
        parser.add_argument("--delay", type=float, metavar="SECONDS", help="between requests to the host")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from harvester.job import steering

        verb = args.pop() if args and args[-1] in ("pause", "resume") else None
        if len(args) > 1 or bool(verb) == (opts.concurrency is not None or opts.delay is not None):
            raise UsageError("say pause or resume, or else give --concurrency or --delay")
        if verb and (opts.host or opts.worker):
            raise UsageError(f"{verb} is for the whole job")
        if opts.concurrency is not None and not 1 <= opts.concurrency <= 100_000:
            raise UsageError("--concurrency must be from 1 to 100,000; to stop all requests, say pause")
        if opts.delay is not None and not (opts.host and 0 <= opts.delay < math.inf):
            raise UsageError("--delay needs --host, and 0 or more seconds")
        job = self.open_job(args)
        if verb:
            steering.set_paused(job, verb == "pause")
        elif opts.host:
            steering.steer_host(job, opts.host, opts.concurrency, opts.delay)
        else:
            steering.steer_workers(job, opts.worker, opts.concurrency)
        print("Paused; requests under way finish first." if verb == "pause" else "Done.")
