import csv
import gzip
import io
import json
from datetime import datetime
from html import escape
from xml.etree import ElementTree

import openpyxl
import pytest

from harvester.feeds import xlsx
from tests.support.sites import tree

RULES = """
[[rule]]
name = "text"
layers = ['<li>(?P<text>.*?)</li>']

[[rule]]
name = "typed"
fields.number = { css = "b", type = "number" }
fields.day = { css = "i", type = "date" }
fields.tags = { css = "u", all = true }
"""
TEXTS = ["=SUM(A1)", "+cmd|x", "@here", "-2+3", "-3.5", "中文\x01", "<r>&</r>"]


@pytest.fixture
def written(scrapy, serve, tmp_path):
    page = (
        "".join(f"<li>{escape(text)}</li>" for text in TEXTS)
        + '<b>-3</b><i>5 March 2024</i><u>a,b</u><u>"c"</u>'
    )

    def write(name):
        scrapy.crawl(serve({"/": page}), "-O", name, rules=RULES)
        return tmp_path / name

    return write


def test_csv_has_every_column_keeps_formulas_text_and_lists_apart(written):
    rows = list(csv.DictReader(written("r.csv").read_text("utf-8").splitlines()))
    assert list(rows[0]) == ["text", "number", "day", "tags", "source_url", "source_rule", "source_index"]
    assert [row["text"] for row in rows[:-1]] == ["'=SUM(A1)", "'+cmd|x", "'@here", "'-2+3", *TEXTS[4:]]
    assert (rows[-1]["number"], json.loads(rows[-1]["tags"])) == ("-3", ["a,b", '"c"'])


def test_json_is_readable_and_xml_is_well_formed(written):
    content = written("r.json").read_text("utf-8")
    assert "中文" in content
    assert [row.get("text") for row in json.loads(content)] == [*TEXTS, None]
    assert ElementTree.parse(written("r.xml")).findtext("item/text") == TEXTS[0]


def test_xlsx_has_typed_cells_a_frozen_header_and_no_formula(written):
    sheet = openpyxl.load_workbook(written("r.xlsx")).active
    assert sheet.freeze_panes == "A2"
    assert [cell.data_type for cell in sheet["A"][1:-1]] == ["s"] * len(TEXTS)
    assert (sheet["A2"].value, sheet["A8"].value) == (TEXTS[0], TEXTS[-1])
    assert [cell.value for cell in sheet[9][1:3]] == [-3, datetime(2024, 3, 5)]


def test_xlsx_cuts_nothing_off_at_excels_limits(monkeypatch):
    monkeypatch.setattr(xlsx, "MOST_ROWS", 3)
    file, long = io.BytesIO(), "😀x" * 20_000
    exporter = xlsx.XlsxExporter(file)
    exporter.start_exporting()
    for value in (1, 12345678901234567, long):
        exporter.export_item({"value": value})
    exporter.finish_exporting()
    book = openpyxl.load_workbook(file)
    assert list(book["rows"].values) == [("value",), (1,), ("12345678901234567",)]
    assert book["rows 2"]["A2"].value.endswith("[whole in the sheet 'overflow', row 2]")
    assert "".join(list(book["overflow"].values)[1][3:]) == long


def test_appending_never_repeats_a_row_or_a_header(scrapy, serve, tmp_path):
    site = serve(tree(3))
    scrapy.crawl(site, "-o", "r.csv", JOBDIR="job")
    assert "Use -O" in scrapy.crawl(site, "-o", "r.csv", JOBDIR="job", status=2).err
    scrapy.crawl(serve(tree(2)), "-o", "r.csv")
    assert "other columns" in scrapy.crawl(site, "-o", "r.csv", rules="links", status=2).err
    lines = (tmp_path / "r.csv").read_text().splitlines()
    assert (len(lines), sum(line.startswith("url,") for line in lines)) == (6, 1)
    (tmp_path / "r.json").write_text("[]")
    assert "would break it" in scrapy.crawl(site, "-o", "r.json", status=2).err


def test_output_that_cannot_be_written_is_status_1(scrapy, serve, tmp_path):
    site = serve(tree(3))
    (tmp_path / "file").touch()
    assert "Cannot write file/r.csv" in scrapy.crawl(site, "-O", "file/r.csv", status=1).err
    assert site.hits == []
    assert "No space left" in scrapy.crawl(site, "-O", "/dev/full:csv", status=None).err


def test_scrapys_feed_options_work(scrapy, serve, tmp_path):
    feeds = {
        "stdout:": {"format": "csv", "fields": {"title": "Title"}},
        "part%(batch_id)d.jsonl": {"format": "jsonl", "batch_item_count": 2},
        "r.csv.gz": {"format": "csv", "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]},
    }
    done = scrapy.crawl(serve(tree(3)), "-s", f"FEEDS={json.dumps(feeds)}")
    assert sorted(done.out.split("\n")) == ["", "Title", "page 0", "page 1", "page 2"]
    assert [len(path.read_text().splitlines()) for path in sorted(tmp_path.glob("part*"))] == [2, 1]
    assert len(gzip.decompress((tmp_path / "r.csv.gz").read_bytes()).splitlines()) == 4
