import random
import time

import pytest

from tests.support.command import in_order
from tests.support.sites import answer, html, redirect, text, tree


def test_each_page_gets_one_row_with_the_designed_columns(scrapy, serve):
    site = serve(
        {
            "/": html("Home &amp; more", "/a", "/old", "/gone"),
            "/a": html("A", "/"),
            "/old": redirect("/new", 301),
            "/new": html("New"),
        }
    )
    done = scrapy.crawl(site)
    assert done.paths == ["/", "/a", "/gone", "/new"]
    assert done.row("/new") == {
        "url": f"{site.url}/new",
        "status": 200,
        "title": "New",
        "depth": 1,
        "referrer": f"{site.url}/",
        "redirected_from": f"{site.url}/old",
        "content_type": "text/html",
        "size": len(html("New")),
        "error": None,
    }
    assert (done.row("/")["title"], done.row("/gone")["status"]) == ("Home & more", 404)
    assert "1 × HTTP 404" in done.err
    assert site.hits[0].headers["user-agent"].startswith("harvester/")


def test_every_kind_of_link_is_followed_and_junk_costs_nothing(scrapy, serve):
    junk = ["javascript:go()", "mailto:a@b.c", "http://[x", "file:///etc/passwd", "data:text/html,x", "#top"]
    site = serve(
        {
            "/": html(
                "",
                *junk,
                "/frames",
                "/meta",
                "/header",
                "/based",
                body="<map><area href=/area></map><iframe src=/iframe></iframe>",
            ),
            "/frames": "<frameset><frame src=/frame></frameset>",
            "/meta": '<meta http-equiv=refresh content="0; url=/after-meta">',
            "/header": answer("wait", Refresh="3;URL='/after-header'"),
            "/based": '<base href="file:///etc/"><a href="passwd">x</a>',
            "*": html("leaf"),
        }
    )
    done = scrapy.crawl(site)
    leaves = ["/after-header", "/after-meta", "/area", "/frame", "/iframe", "/passwd"]
    assert done.paths == sorted(site.paths) == sorted(["/", "/based", "/frames", "/header", "/meta", *leaves])
    assert done.row("/after-meta")["depth"] == done.row("/meta")["depth"] == 1


def test_pages_come_breadth_first(scrapy, serve):
    done = scrapy.crawl(serve(tree(40)), CONCURRENT_REQUESTS_PER_DOMAIN=1)
    depths = [row["depth"] for row in done.rows]
    assert len(depths) == 40
    assert depths == sorted(depths)


def test_a_slow_short_cut_still_decides_the_depth(scrapy, serve, job):
    routes = {
        "/": html("", "/slow", "/a"),
        "/a": html("", "/b"),
        "/b": html("", "/x"),
        "/x": html("", "/y"),
        "/y": html("", "/z"),
    }
    routes["/slow"] = lambda hit: time.sleep(0.7) or html("", "/x")
    done = scrapy.crawl(serve(routes), depth=3, **job)
    assert done.paths == ["/", "/a", "/b", "/slow", "/x", "/y"]
    assert (done.row("/x")["depth"], done.row("/y")["depth"]) == (2, 3)
    assert done.row("/x")["referrer"].endswith("/slow")


def test_rows_do_not_depend_on_the_order_of_answers(scrapy, serve):
    chance = random.Random(1)
    site = serve(
        {
            path: lambda hit, page=page: time.sleep(chance.random() ** 4 / 5) or page
            for path, page in tree(150).items()
        }
    )
    assert in_order(scrapy.crawl(site, depth=4).rows) == in_order(scrapy.crawl(site, depth=4).rows)


def test_max_pages_is_exact_and_depth_0_is_the_starts(scrapy, serve):
    site = serve(tree(100))
    assert len(scrapy.crawl(site, max_pages=37).rows) == len(site.paths) == 37
    assert scrapy.crawl(f"{site.host}/p1 {site.url}/p2", depth=0).paths == ["/p1", "/p2"]


@pytest.mark.parametrize(
    ("start", "arguments", "paths"),
    [
        ("/docs/", {"scope": "path"}, ["/docs/", "/docs/a", "/docs/b.html"]),
        ("/docs", {"scope": "path"}, ["/docs/", "/docs/a", "/docs/b.html"]),
        ("/", {"scope": "{}/docs/b"}, ["/", "/docs/b.html"]),
        ("/", {"allow": r"docs/\w"}, ["/", "/docs/a", "/docs/b.html"]),
        ("/", {"deny": "docs"}, ["/", "/other"]),
    ],
)
def test_scope_allow_and_deny_choose_the_links(scrapy, serve, start, arguments, paths):
    outside = serve({"*": html()})
    site = serve(
        {"/docs": redirect("/docs/"), "*": html("", "/docs/a", "/docs/b.html", "/other", outside.url)}
    )
    done = scrapy.crawl(
        site.url + start, **{name: value.format(site.url) for name, value in arguments.items()}
    )
    assert (done.paths, outside.hits) == (paths, [])


def test_a_start_that_redirects_brings_the_other_host_into_scope(scrapy, serve):
    new = serve({"/": html("", "/a"), "/a": html(), "/early": html()})
    other = serve({"/": html("", f"{new.url}/early")})
    old = serve({"/": lambda hit: time.sleep(0.5) or redirect(new.url)})
    done = scrapy.crawl(f"{old.url} {other.url}")
    assert done.column("url") == sorted([f"{other.url}/", f"{new.url}/", f"{new.url}/a", f"{new.url}/early"])


def test_a_document_gets_its_row_from_its_headers(scrapy, serve):
    def large(kind):
        return lambda hit: iter([answer(b"%PDF-", kind=kind, length=300 << 20), *[bytes(1 << 20)] * 299])

    site = serve(
        {
            "/": html("", "/a.pdf", "/lying", "/b.txt"),
            "/a.pdf": large("application/pdf"),
            "/lying": large("text/html"),
            "/b.txt": text("<a href=/no>"),
        }
    )
    done = scrapy.crawl(site)
    assert done.paths == ["/", "/a.pdf", "/b.txt", "/lying"]
    assert [(done.row(path)["size"], done.row(path)["error"]) for path in ("/a.pdf", "/lying")] == [
        (300 << 20, None)
    ] * 2
    assert max(hit.sent for hit in site.hits) < 30 << 20


def test_a_local_folder_is_a_site_and_nothing_leads_out_of_it(scrapy, tmp_path):
    folder = tmp_path / "my site"
    (folder / "sub").mkdir(parents=True)
    (tmp_path / "secret.html").write_text("<title>secret</title>")
    (folder / "leak.html").symlink_to(tmp_path / "secret.html")
    (folder / "index.html").write_text(
        html("home", "sub/", "../secret.html", "leak.html", "sub/..%2f..%2fsecret.html")
    )
    (folder / "sub/index.html").write_text(html("sub", "/top.html"))
    (folder / "top.html").write_text(html("top"))
    done = scrapy.crawl("my site")
    assert sorted(filter(None, done.column("title"))) == ["home", "sub", "top"]
    assert "outside the folder" in done.err


def test_charsets_are_read_counted_and_overridden(scrapy, serve):
    site = serve(
        {
            "/": answer(
                html("图书馆", "/t?q=图书", "/wrong").encode("gbk"), kind="text/html; charset=gb2312"
            ),
            "/t?q=%CD%BC%CA%E9": html("found"),
            "/wrong": answer(html("café").encode("cp1252"), kind="text/html; charset=utf-8"),
        }
    )
    done = scrapy.crawl(site)
    assert done.column("title") == ["caf\ufffd", "found", "图书馆"]
    assert "1 page had undecodable bytes" in done.err
    assert scrapy.crawl(f"{site.url}/wrong", encoding="latin1").column("title") == ["café"]


def test_external_check_asks_each_outside_link_once_and_goes_no_further(scrapy, serve):
    outside = serve(
        {
            "/ok": html("", "/deeper"),
            "/moved": redirect("/ok2"),
            "/ok2": html(),
            "/robots.txt": text("User-agent: *\nDisallow: /no"),
        }
    )
    site = serve({"/": html("", *(outside.url + path for path in ("/ok", "/moved", "/gone", "/no")))})
    done = scrapy.crawl(site, external="check", headers="X-Token: secret")
    assert {row["url"]: row["status"] for row in done.rows[1:]} == {
        f"{outside.url}/ok": 200,
        f"{outside.url}/ok2": 200,
        f"{outside.url}/gone": 404,
    }
    assert sorted(outside.paths) == ["/gone", "/moved", "/ok", "/ok2"]
    assert not any("x-token" in hit.headers for hit in outside.hits)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_page": 3}, "Did you mean 'max_pages'?"),
        ({"depth": "two"}, "depth must be a whole number"),
        ({"scope": "sight"}, "Did you mean 'site'?"),
        ({"deny": "("}, "In deny: '(' is not a valid regex"),
        ({"layers": "<li> (a"}, "rule 'layers', layer 2"),
        ({"rules": "list"}, "Did you mean 'lists'?"),
        ({"start_file": "nowhere.txt"}, "Cannot read start_file nowhere.txt"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"HARVESTER_REGEX_TIMES": 1}, "Did you mean 'HARVESTER_REGEX_TIME'?"),
    ],
)
def test_a_wrong_call_is_refused_before_any_request(scrapy, serve, arguments, message):
    site = serve({})
    assert message in scrapy.crawl(site, status=2, **arguments).err
    assert site.hits == []
