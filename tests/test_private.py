import asyncio

from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerRunner

from harvester import private

SETTINGS = {"TWISTED_REACTOR_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}


def test_wake_makes_the_engine_ask_the_scheduler_and_receivers_are_found():
    asked, found, heard = [], [], []

    def on_empty():
        asked.append(True)

    def on_item(item, spider):
        pass

    class Probe(Spider):
        name = "probe"

        async def start(self):
            self.crawler.signals.connect(on_empty, signals.scheduler_empty)
            self.crawler.signals.connect(on_item, signals.item_scraped)
            found.extend(
                private.receivers(self.crawler, signals.item_scraped, {"item", "response", "spider"})
            )
            heard.extend(
                private.is_heard(self.crawler, one) for one in (signals.item_scraped, signals.item_error)
            )
            await asyncio.sleep(0.05)
            asked.clear()
            private.wake(self.crawler)
            await asyncio.sleep(0.05)
            found.append(len(asked))
            yield {}

    async def crawl():
        await AsyncCrawlerRunner(SETTINGS).crawl(Probe)

    asyncio.run(crawl())
    assert found[-2:] == [(on_item, {"item", "spider"}), 1]
    assert heard == [True, False]
