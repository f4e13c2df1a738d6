"""Sites on loopback that answer byte for byte as a test says."""

import contextlib
import socket
import struct
import threading
import time
from dataclasses import dataclass

#: As an answer, or a piece of one: reset the connection.
RESET = object()


@dataclass
class Hit:
    method: str
    path: str
    headers: dict
    at: float
    #: 1 for the first request of this path.
    nth: int
    sent: int = 0


def answer(body=b"", status=200, kind="text/html", length=True, **headers):
    """Header names take `_` for `-`. `length` may be False or a lie."""
    body = body.encode() if isinstance(body, str) else body
    if kind:
        headers["Content_Type"] = kind
    if length is not False:
        headers["Content_Length"] = len(body) if length is True else length
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([f"HTTP/1.1 {status} X", *lines, "Connection: close", "", ""]).encode() + body


def html(title="", *links, body=""):
    anchors = "".join(f'<a href="{link}">link</a>' for link in links)
    return f"<html><head><title>{title}</title></head><body><h1>{title}</h1>{body}{anchors}</body></html>"


def redirect(to, status=302, **headers):
    return answer(status=status, Location=to, **headers)


def text(body, **more):
    return answer(body, kind="text/plain", **more)


def tree(count, body=lambda n: ""):
    """Routes for so many pages, each linking to its children and to some others."""

    def path(n):
        return f"/p{n}" if n else "/"

    def page(n):
        links = [m for m in (3 * n + 1, 3 * n + 2, 3 * n + 3, n * 7 % count, n // 2) if m < count]
        return html(f"page {n}", *map(path, links), body=body(n))

    return {path(n): page(n) for n in range(count)}


class Site:
    """A route is HTML, a whole answer in bytes, or a function from the hit to either or to an iterator
    of pieces. The route "*" answers every other path but /robots.txt."""

    def __init__(self, routes, address="127.0.0.1", latency=0.0):
        self.routes = routes
        self.latency = latency
        self.hits = []
        self.active = self.most_active = 0
        self._counts = {}
        self._lock = threading.Lock()
        self._address = (address, 0)
        self.start()
        self.host = "{}:{}".format(*self._address)
        self.url = f"http://{self.host}"

    def start(self):
        self._listener = socket.create_server(self._address, backlog=256)
        self._address = self._listener.getsockname()
        threading.Thread(target=self._accept, args=(self._listener,), daemon=True).start()

    def stop(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    @property
    def paths(self):
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(listener.accept()[0],), daemon=True).start()

    def _serve(self, peer):
        with peer, contextlib.suppress(OSError, ValueError), peer.makefile("rb") as reader:
            method, path, _ = reader.readline().decode("latin-1").split()
            headers = {}
            while line := reader.readline().strip():
                name, _, value = line.decode("latin-1").partition(":")
                headers[name.lower()] = value.strip()
            hit = self._note(method, path, headers)
            try:
                time.sleep(self.latency)
                pieces = self._route(hit)
            finally:
                with self._lock:
                    self.active -= 1
            for piece in pieces:
                if piece is RESET:
                    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    return
                peer.sendall(piece)
                hit.sent += len(piece)

    def _note(self, method, path, headers):
        with self._lock:
            self._counts[path] = self._counts.get(path, 0) + 1
            self.hits.append(Hit(method, path, headers, time.monotonic(), self._counts[path]))
            self.active += 1
            self.most_active = max(self.most_active, self.active)
            return self.hits[-1]

    def _route(self, hit):
        route = self.routes.get(hit.path, None if hit.path == "/robots.txt" else self.routes.get("*"))
        route = route(hit) if callable(route) else route
        if route is None or isinstance(route, str):
            return [answer(route) if route is not None else answer("missing", 404)]
        return [route] if isinstance(route, bytes) or route is RESET else route
