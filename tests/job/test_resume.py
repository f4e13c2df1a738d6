import csv
import random
import resource
import shlex
import signal
import sqlite3
import time

import pytest

from tests.support.command import in_order, wait_for, words
from tests.support.sites import html, tree

LAYERS = r"<li>(?P<item>.*?)</li>"


def items(n):
    return "".join(f"<li>item {n}.{k}</li>" for k in range(3))


def test_kill_9_at_many_moments_loses_and_repeats_no_record(scrapy, serve, job, tmp_path):
    site, chance = serve(tree(900, items), latency=0.02), random.Random(2)
    calm = scrapy.crawl(site, layers=LAYERS)
    site.hits.clear()
    for _ in range(14):
        crawl = scrapy.start_crawl(site, "-O", "rows.json", "-O", "rows.csv", layers=LAYERS, **job)
        more = len(site.hits) + chance.choice([0, 1, 5, 40, 120, 200])
        wait_for(lambda more=more, crawl=crawl: len(site.hits) >= more or crawl.poll() is not None)
        time.sleep(chance.random() / 10 if len(site.hits) > more - 1 else 0)
        crawl.kill()
        crawl.wait()
    done = scrapy.finish(
        scrapy.start_crawl(site, "-O", "rows.json", "-O", "rows.csv", layers=LAYERS, **job), "rows.json"
    )
    assert in_order(done.rows) == in_order(calm.rows)
    assert len(list(csv.reader((tmp_path / "rows.csv").read_text().splitlines()))) == 1 + 2700
    assert not list(tmp_path.glob(".*.part"))


def test_a_finished_job_writes_its_feed_again_without_a_request(scrapy, serve, job):
    site = serve(tree(20))
    first = scrapy.crawl(site, **job)
    site.hits.clear()
    assert (scrapy.crawl(site, **job).rows, site.hits) == (first.rows, [])


def test_raising_a_limit_continues_the_job(scrapy, serve, job):
    site = serve(tree(60))
    assert len(scrapy.crawl(site, depth=1, **job).rows) == 4
    assert len(scrapy.crawl(site, max_pages=25, **job).rows) == 25
    assert len(scrapy.crawl(site, **job).rows) == len(site.paths) == 60


@pytest.mark.parametrize(
    ("path", "arguments", "what"),
    [
        ("/p1", {}, "other starts"),
        ("/", {"rules": "lists"}, "other rules"),
        ("/", {"scope": "path"}, "another 'scope'"),
    ],
)
def test_another_job_is_refused_with_the_remedy(scrapy, serve, path, arguments, what):
    site = serve(tree(3))
    scrapy.crawl(site, JOBDIR="job")
    error = scrapy.crawl(site.url + path, JOBDIR="job", status=2, **arguments).err
    assert what in error
    assert "give a new JOBDIR" in error


def test_ctrl_c_without_jobdir_prints_the_command_that_continues(scrapy, serve, tmp_path):
    site = serve(tree(300), latency=0.05)
    crawl = scrapy.start_crawl(site, "-O", "rows.json")
    wait_for(lambda: len(site.hits) > 20)
    crawl.send_signal(signal.SIGINT)
    stopped = scrapy.finish(crawl, "rows.json", status=3)
    assert 0 < len(stopped.rows) < 300
    program, *command = shlex.split(stopped.err.splitlines()[-1])
    assert program == "scrapy"
    assert len(scrapy.finish(scrapy.start(*command), "rows.json").rows) == len(site.paths) == 300


def test_a_finished_temporary_job_leaves_nothing_behind(scrapy, serve, tmp_path):
    scrapy.crawl(serve(tree(3)))
    assert not list((tmp_path / "tmp").iterdir())


def test_a_full_disk_ends_the_run_and_the_same_command_finishes_it(scrapy, serve):
    site = serve(tree(500, items), latency=0.01)
    command = [
        "crawl",
        "site",
        *words({"start": site.url, "layers": LAYERS, "JOBDIR": "job"}),
        "-O",
        "rows.json",
    ]
    limit = (400_000, 400_000)
    full = scrapy.start(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    stopped = scrapy.finish(full, "rows.json", status=1)
    assert stopped.rows is None
    assert "Repeat the same command" in stopped.err
    done = scrapy.finish(scrapy.start(*command), "rows.json")
    assert len(done.rows) == len(set(done.column("item"))) == 1500


def test_a_job_whose_start_never_answered_tries_it_again(scrapy, serve, job):
    site = serve({"/": html("back")})
    site.stop()
    assert "cannot connect" in scrapy.crawl(site, status=1, **job).err
    site.start()
    assert scrapy.crawl(site, **job).column("title") == ["back"]


def test_a_job_of_a_later_format_is_refused(scrapy, serve, tmp_path):
    site = serve(tree(1))
    scrapy.crawl(site, JOBDIR="job")
    with sqlite3.connect(tmp_path / "job/job.sqlite") as database:
        database.execute("UPDATE job SET format = format + 1")
    assert "from a later harvester" in scrapy.crawl(site, JOBDIR="job", status=2).err
