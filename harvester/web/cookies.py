"""Cookies: from the user's file, from answers, and as text for the job's other workers."""

import re
from collections import defaultdict
from contextlib import suppress
from email.message import Message
from http.cookiejar import Cookie, CookieJar
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

import msgspec

from harvester.errors import BadInput
from harvester.web.domains import is_public_suffix
from harvester.web.urls import host_of


def read_cookies(text: str, name: str) -> list[Cookie]:
    """A cookies.txt file. `MozillaCookieJar` wants a first line that browsers' exporters leave out."""
    cookies = []
    for number, line in enumerate(text.split("\n"), 1):
        line = line.removeprefix("#HttpOnly_")
        if not line.strip() or line.startswith("#"):
            continue
        cells = line.split("\t") if "\t" in line else line.split(None, 6)
        if len(cells) not in (6, 7) or not re.fullmatch(r"-?[\d.]*", cells[4]):
            raise BadInput(f"{name}, line {number}, is not a cookie in the cookies.txt format.")
        domain, subdomains, path, secure, expires, key, value = [*cells, ""][:7]
        wide = subdomains.upper() == "TRUE"
        domain = domain.lstrip(".")
        # The cookie jar files a host without a dot under `host.local`.
        domain = f"{domain}.local" if "." not in domain else f".{domain}" if wide else domain
        lasts = max(0, int(expires.partition(".")[0] or 0)) or None
        is_secure = secure.upper() == "TRUE"
        cookies.append(
            Cookie(
                0,
                key,
                value,
                None,
                False,
                domain,
                wide,
                wide,
                path,
                True,
                is_secure,
                lasts,
                False,
                None,
                None,
                {},
            )
        )
    return cookies


class Cookies:
    def __init__(self) -> None:
        # A jar reads all its cookies for each request, so each family of hosts has its own.
        self._jars: defaultdict[str, CookieJar] = defaultdict(CookieJar)

    def add(self, cookie: Cookie) -> None:
        self._jars[_family(cookie.domain)].set_cookie(cookie)

    def header_for(self, url: str) -> str | None:
        if jar := self._jars.get(_family(host_of(url))):
            request = Request(url)
            jar.add_cookie_header(request)
            return request.get_header("Cookie")
        return None

    def receive(self, url: str, headers: list[str]) -> dict[str, str]:
        """Take `Set-Cookie` headers. What changed comes back in the form that `learn` takes."""
        jar, request, message = self._jars[_family(host_of(url))], Request(url), Message()
        for header in headers:
            message["Set-Cookie"] = header
        before = {_name(cookie): cookie.value for cookie in jar}
        response: Any = SimpleNamespace(info=lambda: message)
        for cookie in jar.make_cookies(response, request):
            domain = cookie.domain.lstrip(".")
            if cookie.domain_specified and domain != request.origin_req_host and is_public_suffix(domain):
                continue
            jar.set_cookie_if_ok(cookie, request)
        after = {_name(cookie): cookie for cookie in jar}
        changed = {
            name: _text(new) for name, new in after.items() if name not in before or before[name] != new.value
        }
        return dict.fromkeys(before.keys() - after.keys(), "") | changed

    def learn(self, name: str, text: str) -> None:
        """An empty text removes the cookie."""
        if text:
            self.add(Cookie(**msgspec.json.decode(text), rest={}))
            return
        domain, path, key = msgspec.json.decode(name)
        with suppress(KeyError):
            self._jars[_family(domain)].clear(domain, path, key)


def _family(host: str) -> str:
    return ".".join(host.partition(":")[0].removesuffix(".local").lstrip(".").split(".")[-2:])


def _name(cookie: Cookie) -> str:
    return msgspec.json.encode([cookie.domain, cookie.path, cookie.name]).decode()


def _text(cookie: Cookie) -> str:
    return msgspec.json.encode({key: value for key, value in vars(cookie).items() if key != "_rest"}).decode()
