import os
import pty
from pathlib import Path

import pytest

from tests.support.command import wait_for
from tests.support.sites import answer, html, tree


def test_without_a_feed_it_shows_the_first_rows_and_how_to_save_them(scrapy, serve):
    shown = scrapy.finish(scrapy.start_crawl(serve(tree(9)))).err
    assert "page 0" in shown
    assert "-O rows.csv" in shown
    assert len(shown.splitlines()) < 15


def test_a_terminal_gets_a_live_line_and_a_log_gets_periodic_ones(scrapy, serve, tmp_path):
    site = serve(tree(40), latency=0.2)
    ours, theirs = pty.openpty()
    crawl = scrapy.start(
        "crawl",
        "site",
        "-a",
        f"start={site.url}",
        "--logfile",
        "log",
        "-s",
        "LOGSTATS_INTERVAL=0.5",
        "-O",
        "r.csv",
        stderr=theirs,
    )
    assert crawl.wait(60) == 0
    assert os.read(ours, 1 << 16).decode().count(" pages/s\x1b[K\r") > 2
    log = (tmp_path / "log").read_text()
    for part in (" pending, ", "'item_scraped_count': 40", "Wrote 40 rows to r.csv", "Exit status 0"):
        assert part in log
    assert "item_dropped" not in log


def test_a_run_that_harvests_nothing_says_why_and_leaves_the_output(scrapy, serve, tmp_path):
    site = serve({"/": html("", body="<li class=g>x</li>"), "/closed": answer(status=403)})
    (tmp_path / "rows.csv").write_text("precious")
    error = scrapy.crawl(site, "-O", "rows.csv", layers="<li class=z>.*?</li>", status=1).err
    assert "layer 2 (class=z>.*?</li>) found no match inside the 1 of layer 1" in error
    assert "Spaces split it into 2 layers" in error
    assert "HTTP 403" in scrapy.crawl(f"{site.url}/closed", "-O", "rows.csv", status=1).err
    assert (tmp_path / "rows.csv").read_text() == "precious"


def test_the_summary_gives_fill_rates_and_what_could_not_be_read(scrapy, serve):
    site = serve({"/": html("", "/error", body="<li>1<li>2<li>1.234<li>4"), "/error": answer("<li>5", 500)})
    rules = '[[rule]]\nname="n"\nlayers=[{css="li"}]\nfields={value={xpath=".", type="number"}}'
    done = scrapy.crawl(site, rules=rules, RETRY_TIMES=0)
    assert [row["value"] for row in done.rows] == [1, 2, None, 4]
    for part in ("value 75%", "field 'value' is ambiguous", f"'1.234' on {site.url}/"):
        assert part in done.err


def test_a_runaway_regex_is_recorded_with_rule_layer_and_url(scrapy, serve):
    site = serve({"/": f"<p>aab</p><p>{'a' * 60}</p><p>ab</p>"})
    done = scrapy.crawl(
        site, layers=r"<p>.*?</p> (?<=>)(?P<run>(?:a|a|aa)+)(?=b)(?!\1\1\1)", HARVESTER_REGEX_TIME=0.1
    )
    assert done.column("run") == ["a", "aa"]
    assert "rule 'layers', layer 2 reached the regex time limit" in done.err
    assert f"on {site.url}/" in done.err


def test_a_crawl_listens_on_no_port(scrapy, serve, need):
    need(proc=Path("/proc/net/tcp").exists())
    site = serve(tree(200), latency=0.1)
    crawl = scrapy.start_crawl(site)
    wait_for(lambda: site.paths)
    lines = [
        line.split()
        for name in ("tcp", "tcp6")
        if (table := Path("/proc/net", name)).exists()
        for line in table.read_text().splitlines()
    ]
    listening = {f"socket:[{line[9]}]" for line in lines if line[3] == "0A"}
    assert listening
    assert not listening & {entry.resolve().name for entry in Path(f"/proc/{crawl.pid}/fd").iterdir()}


@pytest.mark.parametrize(
    ("setting", "remedy"), [("DEPTH_LIMIT", "-a depth=1"), ("AUTOTHROTTLE_ENABLED", "paces each host")]
)
def test_a_setting_that_would_have_no_effect_is_refused(scrapy, serve, setting, remedy):
    site = serve(tree(3))
    assert remedy in scrapy.crawl(site, status=2, **{setting: 1}).err
    assert not site.hits
