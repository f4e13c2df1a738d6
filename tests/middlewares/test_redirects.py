from tests.support.sites import html, redirect, text


def has_cookie(hit):
    return "k=1" in hit.headers.get("cookie", "")


def test_a_chain_may_come_back_to_its_own_url(scrapy, serve):
    site = serve(
        {
            "/": html("home", "/self", "/bounce", "/q?b=2&a=1"),
            "/self": lambda hit: (
                html("self")
                if "s=1" in hit.headers.get("cookie", "")
                else redirect("/self", Set_Cookie="s=1")
            ),
            "/bounce": lambda hit: html("bounce") if has_cookie(hit) else redirect("/gate"),
            "/gate": redirect("/bounce", Set_Cookie="k=1"),
            "/q?b=2&a=1": redirect("/q?a=1&b=2"),
            "/q?a=1&b=2": html("query"),
        }
    )
    done = scrapy.crawl(site)
    assert done.column("title") == ["bounce", "home", "query", "self"]
    assert done.row("/q?a=1&b=2")["redirected_from"] == f"{site.url}/q?b=2&a=1"


def test_many_ways_to_one_page_give_one_row(scrapy, serve, job):
    ways = [f"/way{n}" for n in range(60)]
    site = serve(
        {"/": html("", *ways, "/end"), "/end": html("end", "/after"), "/after": html(), "*": redirect("/end")}
    )
    done = scrapy.crawl(site, **job)
    assert done.paths == ["/", "/after", "/end"]
    assert done.row("/end")["redirected_from"] is None


def test_a_redirect_that_cannot_be_followed_gets_a_row_that_says_why(scrapy, serve):
    outside = serve({})
    routes = {
        "/loop": (redirect("/loop2"), "redirect loop"),
        "/endless": (redirect("/1"), "too many redirects"),
        "/out": (redirect(outside.url), "redirect not followed: out of scope"),
        "/to-private": (redirect("/private"), "redirect not followed: disallowed by robots.txt"),
        "/to-file": (redirect("file:///etc/passwd"), "bad redirect"),
    }
    site = serve(
        {
            "/": html("", *routes),
            "/loop2": redirect("/loop"),
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "*": lambda hit: redirect(hit.path + "1"),
            **{path: route for path, (route, _) in routes.items()},
        }
    )
    done = scrapy.crawl(site)
    assert done.paths == sorted(["/", *routes])
    for path, (_, error) in routes.items():
        assert (done.row(path)["status"], done.row(path)["error"][: len(error)]) == (302, error)
    assert outside.hits == []
    assert "/private" not in site.paths
