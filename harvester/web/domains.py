"""Public suffixes, from the list that tldextract bundles. It is never fetched."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any


@cache
def _splitter() -> Callable[[str], Any]:
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


@lru_cache(maxsize=10_000)
def registered_domain(name: str) -> str | None:
    """`example.co.uk` for `shop.example.co.uk`; None for an address or an unlisted suffix."""
    return _splitter()(name).top_domain_under_public_suffix or None


def is_public_suffix(name: str) -> bool:
    return "." not in name or not _splitter()(name).domain
