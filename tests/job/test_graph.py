import networkx
import pytest

from tests.support.sites import html, redirect, text, tree


def test_pagerank_and_link_counts_agree_with_networkx(scrapy, serve, job):
    site = serve(
        tree(120) | {"/p119": html("", "/old", "/p1", "/gone"), "/old": redirect("/p1"), "/p118": html()}
    )
    scrapy.crawl(site, **job)
    pages, links = (scrapy.on_job("export", job, view).rows for view in ("--pages", "--links"))
    graph = networkx.DiGraph((link["source"], link["target"]) for link in links)
    assert sorted(graph[f"{site.url}/p119"]) == [f"{site.url}/gone", f"{site.url}/p1"]
    ranks = networkx.pagerank(graph, tol=1e-13, max_iter=1000)
    assert {page["url"]: page["pagerank"] for page in pages} == pytest.approx(ranks, abs=1e-8)
    for page in pages:
        assert (page["inlinks"], page["outlinks"]) == (
            graph.in_degree(page["url"]),
            graph.out_degree(page["url"]),
        )


def test_order_rank_takes_the_page_that_many_point_to_first(scrapy, serve, job):
    site = serve({"/": html("", *(f"/{n}" for n in range(100))), "*": html("", "/popular")})
    assert "/popular" not in scrapy.crawl(site, max_pages=30).paths
    assert "/popular" in scrapy.crawl(site, max_pages=30, order="rank", **job).paths


def test_the_job_says_why_each_url_was_fetched_or_not(scrapy, serve, job):
    links = ("/a", "/old", "/private", "/denied", "http://127.0.0.2:9/")
    site = serve(
        {
            "/": html("", *links),
            "/a": html("", "/deep"),
            "/old": redirect("/a"),
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
        }
    )
    scrapy.crawl(site, depth=1, deny="denied", **job)
    fates = {
        row["url"].removeprefix(site.url): (row["outcome"], row["reason"])
        for row in scrapy.on_job("export", job, "--urls").rows
    }
    assert fates == {
        "/": ("fetched", "a start; HTTP 200"),
        "/a": ("fetched", "a link; HTTP 200"),
        "/old": ("redirected", f"a link; HTTP 302 to {site.url}/a"),
        "/private": ("skipped", "disallowed by robots.txt"),
        "/denied": ("skipped", "matches deny"),
        "/deep": ("skipped", "deeper than depth"),
        "http://127.0.0.2:9/": ("skipped", "out of scope"),
    }
