"""Which URLs belong to the crawl.

A scope is a set of entries, which the job stores: a site (`example.com:8080`), a folder of a site
(`example.com/docs/`) or a local folder (`/srv/site/`).
"""

from collections.abc import Callable

from harvester.web.domains import registered_domain
from harvester.web.urls import folder_of, host_of

OUT_OF_SCOPE = "out of scope"
DENIED = "matches deny"
NOT_ALLOWED = "does not match allow"
TOO_LONG = "URL is longer than URLLENGTH_LIMIT"

Test = Callable[[str], bool]


def site_of(host: str) -> str:
    return host.removeprefix("www.")


def _place(url: str) -> str:
    """The URL without scheme and `www.`."""
    return site_of(url.partition("://")[2])


class Scope:
    def __init__(self, mode: str, allow: Test | None, deny: Test | None, longest_url: int) -> None:
        self._mode = mode
        self._prefix = _place(mode) if "://" in mode else None
        self._allow = allow
        self._deny = deny
        self._longest_url = longest_url
        self._entries: set[str] = set()
        self._sites: set[str] = set()
        self._named_sites: set[str] = set()

    def entry(self, url: str, *, answered: bool) -> str:
        """The entry that a start adds. Until `/docs` has answered, it may turn out to be a folder."""
        if url.startswith("file:"):
            return _place(folder_of(url))
        if self._mode != "path":
            return self._domain(host_of(url)) if self._mode == "domain" else site_of(host_of(url))
        path = url.partition("?")[0]
        name = path.rpartition("/")[2]
        return _place(folder_of(path) if answered or not name or "." in name else path + "/")

    def add(self, entry: str, *, named: bool) -> bool:
        """`named`: the user gave it, rather than a redirect. True if the entry is new."""
        site = entry.partition("/")[0]
        self._sites.add(site)
        if named:
            self._named_sites.add(site)
        new = entry not in self._entries
        self._entries.add(entry)
        return new

    def names(self, host: str) -> bool:
        """Whether the user pointed at this host, and so trusts it with credentials."""
        return self._among(host, self._named_sites)

    def has_host(self, host: str) -> bool:
        return self._among(host, self._sites)

    def holds(self, url: str) -> bool:
        host = host_of(url)
        if host and self._prefix is not None:
            place = _place(url)
            return place.startswith(self._prefix)
        if host and self._mode != "path":
            return self._among(host, self._entries)
        folder = _place(folder_of(url))
        while folder and folder not in self._entries:
            folder = folder[: folder.rfind("/", 0, -1) + 1]
        return bool(folder)

    def local_root(self, url: str) -> str:
        """The folder that a local page's `/…` links start from."""
        place = _place(url)
        roots = [entry for entry in self._entries if entry.startswith("/") and place.startswith(entry)]
        return "file://" + min(roots, key=len) if roots else folder_of(url)

    def forbids(self, url: str) -> str | None:
        """What holds for every URL, however it was reached."""
        if 0 < self._longest_url < len(url):
            return TOO_LONG
        return DENIED if self._deny and self._deny(url) else None

    def refusal(self, url: str) -> str | None:
        """Why a link is not followed, or None."""
        if reason := self.forbids(url):
            return reason
        if not self.holds(url):
            return OUT_OF_SCOPE
        return NOT_ALLOWED if self._allow and not self._allow(url) else None

    def _among(self, host: str, sites: set[str]) -> bool:
        if self._mode != "domain":
            return site_of(host) in sites
        while host and host not in sites:
            host = host.partition(".")[2]
        return bool(host)

    @staticmethod
    def _domain(host: str) -> str:
        name, colon, port = host.partition(":")
        domain = registered_domain(name)
        return domain + colon + port if domain else site_of(host)
