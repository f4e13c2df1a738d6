"""Scrapling's spider with its LinkExtractor and uvloop, at 16 requests at a time."""

import logging
import re
import sys

from scrapling.fetchers import FetcherSession
from scrapling.spiders import LinkExtractor, Spider

start = sys.argv[1]
LINKS = LinkExtractor(allow=f"^{re.escape(start)}")


class Titles(Spider):
    name = "titles"
    start_urls = (start,)
    concurrent_requests = 16
    logging_level = logging.ERROR

    def configure_sessions(self, manager):
        manager.add("default", FetcherSession(verify=False))

    async def parse(self, response):
        if response.status == 200:
            yield {"url": response.url, "title": response.css("title::text").get()}
            for url in LINKS.extract(response):
                yield response.follow(url)


Titles().start(use_uvloop=True).items.to_jsonl("rows.jsonl")
