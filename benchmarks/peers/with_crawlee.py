"""Crawlee's ParselCrawler with storage in memory, at 16 requests at a time."""

import asyncio
import json
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.http_clients import ImpitHttpClient
from crawlee.storage_clients import MemoryStorageClient


async def main(rows):
    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(
            min_concurrency=16, desired_concurrency=16, max_concurrency=16
        ),
        http_client=ImpitHttpClient(verify=False),
        storage_client=MemoryStorageClient(),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def handle(context):
        if context.selector.type == "html":
            title = context.selector.css("title::text").get()
            print(json.dumps({"url": context.request.loaded_url, "title": title}), file=rows)
            await context.enqueue_links(strategy="same-origin")

    await crawler.run([sys.argv[1]])


with open("rows.jsonl", "w") as file:  # noqa: PTH123
    asyncio.run(main(file))
