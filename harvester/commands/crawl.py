"""`scrapy crawl`, with our exit statuses, and errors as sentences."""

import argparse

from scrapy.commands import crawl
from scrapy.exceptions import UsageError


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        # A terminal gets the progress line; a log file gets Scrapy's account and statistics too.
        if self.settings["LOG_FILE"] and self.settings["LOG_LEVEL"] == "WARNING":
            self.settings.set("LOG_LEVEL", "INFO", "project")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from harvester.worker.process import run_spider

        assert self.crawler_process is not None
        spiders = self.crawler_process.spider_loader.list()
        if len(args) != 1 or args[0] not in spiders:
            raise UsageError("name one spider, as in: scrapy crawl site -a start=https://example.com")
        self.exitcode, _ = run_spider(self.crawler_process, args[0], opts.spargs)
