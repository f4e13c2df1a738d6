"""HTTP/1.1, HTTP/2, TLS and proxies, through libcurl, which accepts most of what browsers do."""

import asyncio
import socket
import time
from functools import lru_cache
from typing import Any, Self
from urllib.request import getproxies, proxy_bypass

import pycurl
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from harvester.download.errors import Hopeless, Interrupted, from_curl
from harvester.download.transfer import Transfer
from harvester.errors import HarvesterError
from harvester.responses import CUT, REFUSED, UNREAD
from harvester.run import Run
from harvester.spiders import site_spider
from harvester.web import urls
from harvester.web.addresses import is_private, looks_private

_WATCH_EVERY = 0.25
#: Seconds that requests under way get once the run is ending.
_LAST_CALL = 2.0
_KEPT_CONNECTIONS = 1024
_PROTOCOLS = {pycurl.CURL_HTTP_VERSION_1_0: "HTTP/1.0", pycurl.CURL_HTTP_VERSION_1_1: "HTTP/1.1"}
_PRIVATE = "private address: {} is not on the public web, where this crawl began"


class _Line(pycurl.Curl):  # type: ignore[misc]
    """A reusable handle, and what its present transfer has come to."""

    transfer: Transfer
    host: str
    proxy: str
    refusal: Exception | None


class HttpHandler:
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = site_spider(crawler)
        self._run: Run = self._spider.run
        options = self._options = self._run.options
        self._defaults = {**options.default_headers, "User-Agent": options.user_agent}
        self._proxies = getproxies() if options.use_proxies else {}
        self._bypasses = lru_cache(4096)(proxy_bypass)
        self._multi = pycurl.AsyncCurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, _KEPT_CONNECTIONS)
        self._spare: list[_Line] = []
        self._busy: dict[_Line, asyncio.Future[Any]] = {}
        self._watchdog = asyncio.create_task(self._watch())

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        line = self._spare.pop() if self._spare else self._new_line()
        began = time.monotonic()
        transfer = line.transfer = Transfer(request, self._options, began)
        self._prepare(line, request)
        done = self._busy[line] = self._multi.add_handle(line)
        try:
            await done
        except pycurl.error as error:
            if not (
                REFUSED in transfer.flags
                or (UNREAD in transfer.flags and error.args[0] == pycurl.E_WRITE_ERROR)
            ):
                self._break_off(line, line.refusal or from_curl(*error.args))
        except asyncio.CancelledError:
            if line.refusal is None:
                transfer.discard()
                raise
            self._break_off(line, line.refusal)
        finally:
            del self._busy[line]
        sent = line.getinfo(pycurl.PRETRANSFER_TIME)
        request.meta["sent_at"] = began + sent
        request.meta["download_latency"] = max(0.0, line.getinfo(pycurl.STARTTRANSFER_TIME) - sent)
        protocol = _PROTOCOLS.get(line.getinfo(pycurl.INFO_HTTP_VERSION), "h2")
        response = transfer.response(line.getinfo(pycurl.RESPONSE_CODE), protocol)
        if request.method == "GET" and not request.body and line.refusal is None:
            self._spare.append(line)
        return response

    async def close(self) -> None:
        self._watchdog.cancel()
        await self._multi.aclose()

    def _break_off(self, line: _Line, error: Exception) -> None:
        """With some of the body in hand, the answer is a cut one; else there is none."""
        transfer = line.transfer
        if not transfer.size or isinstance(error, Interrupted):
            transfer.discard()
            raise error from None
        if not isinstance(error, Hopeless):
            transfer.flags.append(CUT)
        transfer.trouble = str(error) if isinstance(error, Hopeless) else f"cut short: {error}"

    def _new_line(self) -> _Line:
        import certifi

        line, options = _Line(), self._options
        line.proxy = ""
        for option, value in {
            pycurl.PROXY: "",
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.PATH_AS_IS: 1,
            pycurl.NOSIGNAL: 1,
            pycurl.BUFFERSIZE: 128 << 10,
            pycurl.NOPROXY: "",
            pycurl.CAINFO: options.ca_file or certifi.where(),
            pycurl.PROXY_CAINFO: options.ca_file or certifi.where(),
            pycurl.SSL_VERIFYPEER: int(options.verify_certificates),
            pycurl.SSL_VERIFYHOST: 2 * options.verify_certificates,
            pycurl.OPENSOCKETFUNCTION: lambda purpose, address: self._open_socket(line, address),
            pycurl.WRITEFUNCTION: lambda chunk: self._write(line, chunk),
        }.items():
            line.setopt(option, value)
        if options.bind_address:
            line.setopt(pycurl.INTERFACE, options.bind_address)
        return line

    def _write(self, line: _Line, chunk: bytes) -> int | None:
        try:
            return line.transfer.write(chunk)
        except OSError as error:
            self._spider.fail(HarvesterError(f"Cannot save {line.transfer.request.url}: {error.strerror}."))
            line.refusal = Interrupted()
            line.transfer.flags.clear()
            return -1

    def _prepare(self, line: _Line, request: Request) -> None:
        url = request.url
        line.host, line.refusal = urls.host_of(url + "/"), None
        proxy = self._proxy_for(request, line.host)
        if proxy and not self._run.guard.allows(line.host, looks_private(line.host)):
            raise Hopeless(_PRIVATE.format(line.host))
        if proxy != line.proxy:
            line.proxy = proxy
            line.setopt(pycurl.PROXY, proxy)
        # Credentials join a request only here, so no redirect, cache or log can carry them off.
        secret = self._run.credentials.headers_for(url)
        own = {
            name.decode().title(): b", ".join(values).decode("latin-1")
            for name, values in dict.items(request.headers)
        }
        headers = self._defaults | secret | own
        if "Cookie" in secret and "Cookie" in own:
            headers["Cookie"] = f"{secret['Cookie']}; {own['Cookie']}"
        if for_proxy := headers.pop("Proxy-Authorization", None):
            line.setopt(pycurl.PROXYHEADER, [f"Proxy-Authorization: {for_proxy}"])
        elif proxy:
            line.setopt(pycurl.PROXYHEADER, [])
        line.setopt(pycurl.URL, url.encode())
        line.setopt(
            pycurl.HTTPHEADER,
            [
                f"{name}: {value}".encode("latin-1" if name in own else "utf-8", "replace")
                for name, value in headers.items()
            ],
        )
        line.setopt(pycurl.HEADERFUNCTION, line.transfer.lines.append)
        if request.method == "HEAD":
            line.setopt(pycurl.NOBODY, 1)
        elif request.method != "GET" or request.body:
            line.setopt(pycurl.POSTFIELDS, request.body)
            line.setopt(pycurl.CUSTOMREQUEST, request.method)

    def _proxy_for(self, request: Request, host: str) -> str:
        if "proxy" in request.meta:
            return request.meta["proxy"] or ""
        proxy = self._proxies and (
            self._proxies.get(request.url.partition(":")[0]) or self._proxies.get("all")
        )
        return proxy if proxy and not self._bypasses(host) else ""

    def _open_socket(self, line: _Line, address: Any) -> Any:
        """Every connection passes here, with the address that it is really made to."""
        if not line.proxy and not self._run.guard.allows(line.host, is_private(address.addr[0])):
            line.refusal = Hopeless(_PRIVATE.format(address.addr[0]))
            return pycurl.SOCKET_BAD
        line.refusal = None
        try:
            return socket.socket(address.family, address.socktype, address.protocol)
        except OSError:
            return pycurl.SOCKET_BAD

    async def _watch(self) -> None:
        """libcurl's own low-speed limit averages over seconds, and cannot know when we were the slow ones."""
        running_at = checked_at = time.monotonic()
        while True:
            await asyncio.sleep(_WATCH_EVERY)
            now = time.monotonic()
            stalled, checked_at = max(0.0, now - checked_at - 2 * _WATCH_EVERY), now
            running_at = now if self._crawler.engine.running else running_at
            for line, done in self._busy.items():
                if done.done():
                    continue
                if now - running_at > _LAST_CALL:
                    line.refusal = Interrupted()
                elif reason := line.transfer.check_time(now, stalled):
                    line.refusal = (
                        DownloadTimeoutError(reason) if reason.startswith("timeout") else Hopeless(reason)
                    )
                else:
                    continue
                done.cancel()
