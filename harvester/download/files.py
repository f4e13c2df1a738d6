"""Local files, for a start that is a file or folder. Nothing outside that folder is read."""

import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from harvester.download.errors import Hopeless
from harvester.download.transfer import Transfer
from harvester.run import Run
from harvester.spiders import site_spider
from harvester.web import local


class FileHandler:
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        spider = site_spider(crawler)
        self._run: Run = spider.run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        url, scope = request.url, self._run.scope
        if not (
            url.startswith("file:///") and scope.holds(url) and local.is_confined(url, scope.local_root(url))
        ):
            raise Hopeless("outside the folder: the file is not inside the start's folder")
        path = local.path_of(url)
        transfer = Transfer(request, self._run.options, time.monotonic())
        try:
            if path.is_dir():
                transfer.lines.append(b"Content-Type: text/html")
                transfer.write(local.listing(path))
            elif not path.is_file():
                return transfer.response(404)
            else:
                head = f"Content-Type: {local.media_type_of(path)}\nContent-Length: {path.stat().st_size}"
                transfer.lines += head.encode().splitlines()
                with path.open("rb") as file:
                    while (chunk := file.read(1 << 16)) and transfer.write(chunk) is None:
                        pass
        except OSError as error:
            transfer.discard()
            raise Hopeless(f"cannot read the file: {error.strerror}") from None
        return transfer.response(200)

    async def close(self) -> None:
        """It holds nothing open."""
