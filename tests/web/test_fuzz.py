"""Seeded fuzzing of the code that reads what servers send. FUZZ_ROUNDS=100 makes it a long run."""

import gzip
import os
import random
import sys
import zlib
from contextlib import suppress

import brotli
import pytest

from harvester.rules.extract import extract
from harvester.rules.loader import load_rules
from harvester.web import compression, urls
from harvester.web.cookies import Cookies
from harvester.web.markup import Markup
from harvester.web.robots import Robots
from harvester.web.sitemaps import read_sitemap
from harvester.web.text import text_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SEEDS = range(2 * int(os.environ.get("FUZZ_ROUNDS", 1)))
LIMIT = 1 << 20
MARKED = [gzip.compress, zstd.compress]
PACKERS = [*MARKED, zlib.compress, lambda data: zlib.compress(data, wbits=-15), brotli.compress]
LABELS = ["gzip", "x-gzip", "deflate", "br", "zstd", "gzip, br", "", "none", "UTF-8"]
PIECES = b"""<title> </title> <a href=" ' " > < </ <!-- --> <li> <table> <tr> <td colspan=9 rowspan=0> <th>
    <svg> <script> <base href= <meta http-equiv=refresh content=0;url= <meta charset=utf-16> charset=gbk
    &#1114112; &# &amp http:// // [ %zz <urlset> <loc> </loc> <![CDATA[ ]]> <!ENTITY \xff \x00 \xe4\xb8
    \xef\xbb\xbf \x0c <b> </p> <template> <frameset> x ? file: <select> <math> <plaintext> {a} xmlns:a= <a:b
    User-agent:* Crawl-delay: nan Disallow: Max-Age= ; Domain=.""".split()


def some_page(chance):
    return b"<html><body>" + b"".join(
        b"<p>%d" % chance.randrange(10**6) for _ in range(chance.choice([0, 3, 900]))
    )


def mangle(chance, data):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        data = (
            data[:at]
            + chance.randbytes(chance.randint(0, 3))
            + chance.choice([data[at + 1 :], data[at:], b""])
        )
    return data


@pytest.mark.parametrize("seed", SEEDS)
def test_any_wrapping_under_any_label_gives_the_page(seed):
    chance = random.Random(seed)
    for _ in range(300):
        body = page = some_page(chance)
        for _ in range(chance.randint(0, 2)):
            packer, at = chance.choice(PACKERS), chance.randrange(len(body))
            body = packer(body[:at]) + packer(body[at:]) if packer in MARKED and at % 2 else packer(body)
        if body is not page:
            before = [b"", b"\r\n", b"\xef\xbb\xbf", *[b"<b>Notice</b>: x\n"] * (packer in MARKED)]
            body = chance.choice(before) + body + chance.choice([b"", b"\n", b"<!-- cached -->"])
        assert compression.unpack(body, chance.choice(LABELS), LIMIT) == page, body[:80]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cut_stream_is_never_passed_as_whole_and_damage_never_crashes(seed):
    chance = random.Random(seed)
    for _ in range(300):
        page = some_page(chance) + b"<p>%r" % chance.randbytes(200).hex()
        body = chance.choice(PACKERS)(page)
        with pytest.raises(compression.Damaged) as damage:
            compression.unpack(body[: chance.randrange(60, len(body) - 12)], "gzip", LIMIT)
        assert page.startswith(damage.value.part)
        with suppress(compression.Damaged, compression.TooLarge):
            assert len(compression.unpack(mangle(chance, body), chance.choice(LABELS), LIMIT)) <= LIMIT


@pytest.mark.parametrize("packer", PACKERS)
def test_a_bomb_stops_at_the_limit(packer):
    with pytest.raises(compression.TooLarge):
        compression.unpack(packer(bytes(8 * LIMIT)), "gzip", LIMIT)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_markup_crashes_the_scan_the_rules_or_the_other_readers(seed):
    chance = random.Random(seed)
    rule_sets = [load_rules(name, None) for name in ("lists", "tables", "links", "meta")]
    rule_sets.append(load_rules("[[rule]]\nlayers = ['<.{1,30}', { css = '*' }]", None))
    assert Markup("http://a.test/", b"<a href=x></a><META").scan.hrefs == ["x"]
    for _ in range(400):
        body = b"".join(
            chance.choice(PIECES) + chance.choice([b"", b" ", b"\n"]) for _ in range(chance.randint(0, 40))
        )
        markup = Markup("http://a.test/b", mangle(chance, body) if chance.random() < 0.3 else body)
        listed = read_sitemap(markup.text)
        hrefs = markup.scan.hrefs + (listed.urls if listed else [])
        for url in urls.Resolver().resolve_all(hrefs, markup.scan.base, markup.encoding):
            assert url.startswith(("http://", "https://"))
            assert urls.key_of(url) >= 0 < len(urls.pattern_of(url))
        for rules in rule_sets:
            extract(rules, markup, 1)
        assert Robots(body, "harvester").delay >= 0
        Cookies().receive(markup.url, body.decode("latin-1").split("\n"))


@pytest.mark.parametrize(
    "piece",
    [b"<title>", b"<title ", b"<a x='", b"<a ", b"<!--", b"<script ", b"<loc><![CDATA[", b"&#1", b"<", b"<x"],
)
def test_a_megabyte_of_one_unfinished_thing_ends(piece):
    markup = Markup("http://a.test/", b"<urlset>" + piece * (LIMIT // len(piece)))
    assert read_sitemap(markup.text).urls == []
    assert len(text_of(markup.text)) <= LIMIT


def test_a_sitemap_expands_no_entity_and_skips_images():
    sitemap = """<!DOCTYPE urlset [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "file:///etc/passwd">]><urlset>
        <url><loc>http://a.test/&a;&b;</loc><image:loc>http://a.test/i.png</image:loc></url>
        <!-- <loc>http://a.test/old</loc> -->
        <url><loc> <![CDATA[http://a.test/?a&b]]> </loc></url></urlset>"""
    assert read_sitemap(sitemap).urls == ["http://a.test/&a;&b;", "http://a.test/?a&b"]
