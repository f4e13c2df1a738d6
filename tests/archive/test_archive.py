import csv
import gzip
import random
import shutil
import subprocess

import pytest
from warcio.archiveiterator import ArchiveIterator

from harvester.archive.paths import folded
from tests.support.command import BIN, in_order, wait_for
from tests.support.sites import answer, html, tree


def saved(folder):
    with (folder / "index.csv").open(encoding="utf-8") as index:
        return {"/" + row["url"].split("/", 3)[3]: row["path"] for row in csv.DictReader(index)}


def archived(folder):
    subprocess.run([BIN / "warcio", "check", *folder.glob("*.warc.gz")], check=True)
    found = []
    for path in folder.glob("*.warc.gz"):
        with path.open("rb") as file:
            responses = (record for record in ArchiveIterator(file) if record.rec_type == "response")
            found += [
                ("/" + one.rec_headers["WARC-Target-URI"].split("/", 3)[3], one.content_stream().read())
                for one in responses
            ]
    return sorted(found)


def test_saved_paths_never_collide_or_leave_their_folder(scrapy, serve, job, tmp_path):
    paths = [
        *(
            "/a",
            "/a/",
            "/a.html",
            "/a.html/b",
            "/A",
            "/a?x=1",
            "/a?x=2",
            "/index.html",
            "/con",
            "/NUL.txt/x",
            "/dot./x",
        ),
        *(
            "/..%2F..%2Fout",
            "/%5C..%5Cout",
            "/a:b*c",
            "/%00",
            "/%E5%9B%BE%E4%B9%A6",
            "/%C3%A9",
            "/e%CC%81",
            "//x",
        ),
        *("/" + "x" * 300, "/" + "x" * 301, "/" + "deep/" * 400),
    ]
    site = serve({"*": lambda hit: html(hit.path)})
    site.routes["/"] = html("/", *(site.url + path for path in paths))
    scrapy.crawl(site, save="copy", **job)
    index = saved(tmp_path / "copy")
    assert sorted(index) == sorted(["/", *paths])
    assert len({folded(path) for path in index.values()}) == len(index)
    for url, path in index.items():
        assert (tmp_path / "copy" / path).read_text().startswith(f"<html><head><title>{url}<")
        assert not set(path) & set('<>:"\\|?*')
        assert not any(
            part.endswith(".") or part.lower().partition(".")[0] in ("con", "nul") for part in path.split("/")
        )
    assert index["/%E5%9B%BE%E4%B9%A6"] == f"{site.host.replace(':', '_')}/图书.html"


def test_pages_are_saved_decompressed_and_documents_as_they_are(scrapy, serve, tmp_path):
    large, archive = b"%PDF-" + random.Random(0).randbytes(40 << 20), gzip.compress(b"tar" * 99)
    content = {"/big.pdf": large, "/a.tar.gz": archive, "/b.tgz": archive, "/data.csv": b"a,b", "/empty": b""}
    content["/"] = html("", *content).encode()
    routes = {
        "/": answer(gzip.compress(content["/"]), Content_Encoding="gzip", Set_Cookie="session=secret"),
        "/big.pdf": answer(large, kind="application/pdf"),
        "/a.tar.gz": answer(archive, kind="application/x-tar", Content_Encoding="gzip"),
        "/b.tgz": answer(archive, kind="text/plain"),
        "/data.csv": answer(gzip.compress(b"a,b"), kind="text/csv", Content_Encoding="gzip"),
        "/empty": "",
    }
    scrapy.crawl(serve(routes), save="copy", warc="warc")
    assert {
        url: (tmp_path / "copy" / path).read_bytes() for url, path in saved(tmp_path / "copy").items()
    } == content
    assert dict(archived(tmp_path / "warc")) == content
    assert b"secret" not in gzip.decompress(next((tmp_path / "warc").iterdir()).read_bytes())


def test_both_archives_are_whole_after_kill_9(scrapy, serve, job, tmp_path):
    pages = tree(500, lambda n: f"<p>{n}" * 2000)
    site = serve(pages, latency=0.02)
    arguments = {"save": "copy", "warc": "warc", **job}
    for hits in (5, 100, 200, 330):
        crawl = scrapy.start_crawl(site, **arguments)
        wait_for(lambda hits=hits: len(site.hits) > hits)
        crawl.kill()
        crawl.wait()
    for path in (tmp_path / "warc").iterdir():
        path.write_bytes(path.read_bytes() + b"\x1f\x8b half a record")
    scrapy.crawl(site, **arguments)
    assert archived(tmp_path / "warc") == sorted((path, page.encode()) for path, page in pages.items())
    assert {
        url: (tmp_path / "copy" / path).read_text() for url, path in saved(tmp_path / "copy").items()
    } == pages
    assert sum(path.is_file() for path in (tmp_path / "copy").rglob("*")) == 501


RULES = """
[[rule]]
name = "link"
layers = [{ css = "a" }]
fields = { to = { xpath = "@href", detail = "page" } }

[[rule]]
name = "page"
fields = { heading = { css = "h1" } }
"""


@pytest.mark.parametrize("archive", ["save", "warc"])
def test_new_rules_over_saved_pages_give_the_rows_of_a_new_crawl(scrapy, serve, job, tmp_path, archive):
    site = serve(
        tree(60) | {"/p9": answer(html("图书馆", "/gone").encode("gbk"), kind="text/html; charset=gbk")}
    )
    expected = scrapy.crawl(site, rules=RULES).rows
    own = scrapy.crawl(site, **{archive: "copy"}, **job).rows
    site.hits.clear()
    assert in_order(scrapy.on_job("export", job, rules=RULES).rows) == in_order(expected)
    shutil.move(tmp_path / "copy", tmp_path / "moved")
    assert "has moved" in scrapy.on_job("export", job, rules=RULES, status=1).err
    assert len(scrapy.on_job("export", job, rules=RULES, **{archive: "moved"}).rows) == len(expected)
    assert (scrapy.on_job("export", job).rows, site.hits) == (own, [])


def test_new_rules_without_saved_pages_say_so(scrapy, serve):
    scrapy.crawl(serve(tree(2)), JOBDIR="job")
    assert "saved no pages" in scrapy.on_job("export", {"JOBDIR": "job"}, rules="links", status=2).err
