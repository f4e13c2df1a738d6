import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import programs
from tests.support.sites import html, redirect, tree

HOSTILE = "&lt;/script>&lt;img src=x onerror=alert(1)>&lt;!--"
#: Chromium would otherwise call home.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture
def browser_page(need):
    need("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=programs.find("chromium"), args=QUIET)
        yield browser.new_page()
        browser.close()


def test_the_report_is_searched_and_sorted_and_shows_crawled_text_as_text(
    scrapy, serve, job, browser_page, tmp_path
):
    pages = {
        "/p38": html(HOSTILE, "/gone", "/old"),
        "/p39": html(HOSTILE, "/gone", "/denied"),
        "/old": redirect("/p1", 301),
    }
    site = serve(tree(40) | pages)
    scrapy.crawl(site, rules="meta", deny="denied", **job)
    scrapy.on_job("report", job, "-o", "report.html")
    page, events = browser_page, []
    for event in ("request", "pageerror", "dialog"):
        page.on(event, lambda one: events.append(getattr(one, "url", one)))
    page.goto((tmp_path / "report.html").as_uri())

    def section(title):
        return page.locator("section", has=page.get_by_role("heading", name=title))

    ranked = section("Pages by rank")
    expect(ranked.locator(".place")).to_have_text("1–10 of 41")
    ranked.get_by_role("button", name="status").dblclick()
    expect(ranked.locator("td").first).to_have_text(f"{site.url}/gone")
    ranked.get_by_role("searchbox").fill("ONERROR")
    expect(ranked.locator("tbody tr")).to_have_count(2)
    section("Broken links").get_by_text("2 pages").click()
    expect(section("Broken links").locator("details a")).to_have_count(2)
    expect(section("Duplicate titles")).to_contain_text("</script><img src=x onerror=alert(1)><!--")
    expect(section("Redirects")).to_contain_text(f"301 → {site.url}/p1")
    expect(section("Skipped URLs")).to_contain_text("matches deny")
    expect(section("Rule “meta”")).to_contain_text("100.0% filled")
    assert page.locator("figure").count() == 3
    assert (page.locator("img").count(), events) == (0, [(tmp_path / "report.html").as_uri()])
