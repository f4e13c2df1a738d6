"""A made-up site of any size, on any number of loopback addresses. Each page has 20 links, most known."""

import asyncio
import sys

import uvloop

port, pages, latency, hosts, crawl_delay, stalling = (
    float(word) if "." in word else int(word) for word in sys.argv[1:]
)
ADDRESSES = [f"127.0.{host // 250}.{host % 250 + 1}" for host in range(hosts)]


def page(n):
    targets = [*range(4 * n + 1, 4 * n + 5), *range(12), n // 4, n - 1, n // 2, n * 7919 % (n + 1)]
    links = "".join(
        f'<li><a href="/{target}">item {target}</a></li>' for target in targets if 0 <= target < pages
    )
    text = f"text {n} " * 200
    return f"<html><head><title>page {n}</title></head><body><p>{text}<ul>{links}</ul></body></html>"


class Server(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport
        self.stalls = transport.get_extra_info("sockname")[0] in ADDRESSES[:stalling]

    def data_received(self, request):
        path = request.split(b" ", 2)[1][1:]
        if self.stalls and path not in (b"robots.txt", b"0"):
            return
        body = (page(int(path)) if path.isdigit() else f"User-agent: *\nCrawl-delay: {crawl_delay}").encode()
        answer = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s" % (
            len(body),
            body,
        )
        if latency:
            asyncio.get_running_loop().call_later(
                latency, lambda: self.transport.is_closing() or self.transport.write(answer)
            )
        else:
            self.transport.write(answer)


async def main():
    for address in reversed(ADDRESSES):
        await asyncio.get_running_loop().create_server(Server, address, port)
    await asyncio.Event().wait()


uvloop.run(main())
