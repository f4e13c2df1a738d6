import random

import pytest

from harvester.web import urls
from harvester.web.scope import Scope


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("/n", "/%6e?utm_source=x&fbclid=1", True),
        ("/n?a=1&b=2", "/n?b=2&a=1", True),
        ("/n", "/n;jsessionid=0A1B?PHPSESSID=abc&sid=" + "a1" * 16, True),
        ("/n", "/N", False),
        ("/n?a=1&a=2", "/n?a=2&a=1", False),
        ("/a/b", "/a%2Fb", False),
        ("/n?sid=17", "/n?sid=18", False),
        ("/n", "/n?ref=main", False),
    ],
)
def test_the_key_drops_only_what_cannot_select_content(a, b, same):
    assert (urls.key_of("http://h" + a) == urls.key_of("http://h" + b)) == same


def test_the_cache_never_changes_where_a_link_leads():
    chance, resolver = random.Random(0), urls.Resolver()
    parts = ["", "a", "/", "..", ".", "?", "?q=é", "#f", "http:", "https:", "//o", "\\", " ", "\t", "é"]
    for _ in range(20_000):
        base = "http://h/" + "".join(chance.choices(["a", "b", "/", "?x=/y"], k=3))
        href, encoding = (
            "".join(chance.choices(parts, k=chance.randint(0, 2))),
            chance.choice(["utf-8", "cp1252"]),
        )
        expected = urls.resolve(href, base, encoding)
        assert resolver.resolve_all([href], base, encoding) == ([expected] if expected else []), (base, href)


@pytest.mark.parametrize(
    ("mode", "inside", "outside"),
    [
        (
            "site",
            ["http://www.shop.example.co.uk/x"],
            ["https://shop.example.co.uk:8443/", "https://example.co.uk/"],
        ),
        (
            "domain",
            ["https://example.co.uk/", "http://a.b.example.co.uk/"],
            ["https://other.co.uk/", "https://notexample.co.uk/"],
        ),
        (
            "path",
            ["http://shop.example.co.uk/a/b/c"],
            ["https://shop.example.co.uk/ab", "https://shop.example.co.uk/?/a/"],
        ),
    ],
)
def test_scopes(mode, inside, outside):
    scope = Scope(mode, None, None, 0)
    scope.add(scope.entry("https://shop.example.co.uk/a/index.html", answered=False), named=True)
    assert [url for url in inside + outside if scope.holds(url)] == inside
