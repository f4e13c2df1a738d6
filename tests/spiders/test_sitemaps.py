import gzip

from tests.support.sites import answer, html, text


def urlset(*urls, root="urlset"):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    )


def test_robots_txt_leads_to_sitemaps_of_every_form(scrapy, serve):
    outside = serve({})
    site = serve({"*": html("leaf")})
    packed = gzip.compress(urlset(f"{site.url}/b").encode())
    names = ("/a.xml", "/b.xml.gz", "/c.txt", "/cut.xml", "/index.xml")
    site.routes |= {
        "/robots.txt": text(f"Sitemap: {site.url}/index.xml\nSitemap: {outside.url}/s.xml"),
        "/index.xml": urlset(*(site.url + name for name in names), root="sitemapindex"),
        "/a.xml": answer(
            urlset(f"{site.url}/a?x=1&amp;y=2", f"{outside.url}/no", "file:///etc/passwd"), kind="text/xml"
        ),
        "/b.xml.gz": answer(packed, kind="application/gzip"),
        "/c.txt": text(f"\ufeff{site.url}/c\r\n\r\n"),
        "/cut.xml": lambda hit: (
            answer(packed[:40], Content_Encoding="gzip")
            if "gzip" in hit.headers["accept-encoding"]
            else urlset(f"{site.url}/d")
        ),
    }
    done = scrapy.crawl(site, sitemaps="true")
    assert (done.paths, outside.hits) == (["/", "/a?x=1&y=2", "/b", "/c", "/d"], [])


def test_sitemap_xml_is_the_default_and_may_be_missing(scrapy, serve):
    site, bare = serve({"*": html()}), serve({"/": html()})
    site.routes["/sitemap.xml"] = urlset(f"{site.url}/hidden")
    done = scrapy.crawl(f"{site.url} {bare.url}", sitemaps="true")
    assert done.paths == ["/", "/", "/hidden"]
    assert "Failed" not in done.err


def test_a_sitemap_as_start_gives_its_pages_at_depth_0(scrapy, serve):
    site = serve({"*": html("", "/further")})
    site.routes["/map.gz"] = answer(
        gzip.compress(urlset(f"{site.url}/a").encode()), kind="application/x-gzip"
    )
    assert scrapy.crawl(f"{site.url}/map.gz", depth=0).paths == ["/a"]
