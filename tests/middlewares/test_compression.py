import gzip
import zlib

import brotli

from tests.support.sites import answer, html

PAGE = html("whole", body="".join(f"<p>{n * 7919 % 1009}" for n in range(400))).encode()
PACKED = gzip.compress(PAGE)


def test_the_bytes_decide_whatever_the_label_says(scrapy, serve):
    routes = {
        "/plain-as-gzip": answer(PAGE, Content_Encoding="gzip"),
        "/unlabelled": answer(PACKED),
        "/untyped": answer(PACKED, kind=None),
        "/brotli-as-gzip": answer(brotli.compress(PAGE), Content_Encoding="gzip"),
        "/brotli-unlabelled": answer(brotli.compress(PAGE)),
        "/deflate-in-gzip": answer(gzip.compress(zlib.compress(PAGE)), Content_Encoding="utf-8"),
        "/warning-first": answer(b"<b>Warning</b>: deprecated\n" + PACKED, Content_Encoding="gzip"),
        "/wrong-length": answer(PACKED, length=len(PAGE), Content_Encoding="gzip"),
    }
    site = serve({"/": html("whole", *routes), **routes})
    done = scrapy.crawl(site)
    assert [(row["title"], row["error"]) for row in done.rows] == [("whole", None)] * 9
    assert len(site.paths) == 9


def test_a_damaged_stream_is_fetched_again_without_compression(scrapy, serve):
    def unless_identity(damaged):
        return lambda hit: answer(PAGE) if hit.headers["accept-encoding"] == "identity" else damaged

    site = serve(
        {
            "/": html("", "/cut", "/bad-sum", "/always"),
            "/cut": unless_identity(answer(PACKED[:300], Content_Encoding="gzip")),
            "/bad-sum": unless_identity(answer(PACKED[:-8] + bytes(8), Content_Encoding="gzip")),
            "/always": answer(PACKED[:500], Content_Encoding="gzip"),
        }
    )
    done = scrapy.crawl(site)
    assert [(done.row(path)["size"], done.row(path)["error"]) for path in ("/cut", "/bad-sum")] == [
        (len(PAGE), None)
    ] * 2
    assert done.row("/always")["title"] == "whole"
    assert done.row("/always")["error"].startswith("cut short")


def test_a_bomb_is_refused_and_the_crawl_goes_on(scrapy, serve):
    site = serve(
        {
            "/": html("", "/bomb", "/ok"),
            "/ok": html(),
            "/bomb": answer(gzip.compress(b"<p>" + bytes(3 << 20)), Content_Encoding="gzip"),
        }
    )
    done = scrapy.crawl(site, DOWNLOAD_MAXSIZE=1 << 20)
    assert done.row("/bomb")["error"].startswith("too large")
    assert sorted(site.paths) == done.paths == ["/", "/bomb", "/ok"]
