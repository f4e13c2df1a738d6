"""Debian's PostgreSQL manual, served by nginx."""

import re
from pathlib import Path

import pytest

from tests.support import programs

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
INDEX = r"""
[[rule]]
name = "entry"
url = 'bookindex'
layers = [{ css = "dt a.indexterm" }]
fields = { section = { xpath = "." }, link = { xpath = "@href", detail = "page" } }

[[rule]]
name = "page"
fields = { title = { css = "title" } }
"""


@pytest.fixture
def manual(need, tmp_path):
    need("nginx", **{"postgresql-doc-15": MANUAL.exists()})
    with programs.nginx(tmp_path, f"root {MANUAL};") as port:
        yield f"http://127.0.0.1:{port}/"


def test_every_page_gets_a_row(scrapy, manual):
    assert {f"/{page.name}" for page in MANUAL.glob("*.html")} - {"/legalnotice.html"} <= set(
        scrapy.crawl(manual).paths
    )


def test_the_index_joined_to_its_pages_loses_no_entry(scrapy, manual):
    entries = re.findall(
        r'<a class="indexterm" href="([^"]*)"', (MANUAL / "bookindex.html").read_text("utf-8")
    )
    done = scrapy.crawl(manual + "bookindex.html", rules=INDEX, depth=0)
    assert [row["link"] for row in done.rows] == [manual + entry for entry in entries]
    assert len(entries) > 3000
    assert all(done.column("title"))
