"""Keep a crawl of the public web out of private networks."""

import ipaddress
from collections.abc import Callable

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_private(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        ip = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour or ip
    return not ip.is_global or ip.is_multicast


def looks_private(host: str) -> bool:
    """As far as the name alone tells, for hosts that a proxy resolves."""
    name = host[1 : host.index("]")] if host.startswith("[") else host.partition(":")[0].rstrip(".")
    try:
        return is_private(name)
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")


class AddressGuard:
    """A start may be anywhere, but stays on the side where it was first seen. Other hosts may be
    private only if every start was."""

    def __init__(self, is_start: Callable[[str], bool], remember: Callable[[str, bool], None]) -> None:
        self._is_start = is_start
        self._remember = remember
        self._private_starts: dict[str, bool] = {}
        self._sides: set[bool] = set()

    def learn(self, host: str, private: bool) -> None:
        self._private_starts[host] = private
        self._sides.add(private)

    def allows(self, host: str, private: bool) -> bool:
        if host not in self._private_starts and self._is_start(host):
            self.learn(host, private)
            self._remember(host, private)
        return not private or self._private_starts.get(host, self._sides == {True})
