import time

from tests.support.command import wait_for
from tests.support.sites import tree


def test_a_running_job_is_watched_paused_slowed_and_exported(scrapy, serve, job):
    site = serve(tree(3000), latency=0.1)
    crawl = scrapy.start_crawl(site, "-O", "rows.json", **job)
    wait_for(lambda: len(site.hits) > 20)
    scrapy.on_job("steer", job, "pause")
    time.sleep(1)
    asked, status = len(site.hits), scrapy.status(job)
    assert (status["state"], status["old_urls"], len(status["workers"])) == ("paused", len(site.paths), 1)
    assert min(status["new_urls"], status["bytes"]) > 0
    assert status["hosts"][0]["latency"] >= 0.1
    assert len(scrapy.on_job("export", job).rows) == status["rows"]

    scrapy.on_job("steer", job, "--host", site.host, "--concurrency", "3")
    assert len(site.hits) == asked
    for change, most in (
        (["resume"], 3),
        (["--worker", status["workers"][0]["id"], "--concurrency", "2"], 2),
        (["--host", site.host, "--delay", "0.3"], 1),
    ):
        scrapy.on_job("steer", job, *change)
        time.sleep(0.6)
        site.most_active, asked = 0, len(site.hits)
        wait_for(lambda asked=asked, most=most: len(site.hits) > asked + 4 * most)
        assert site.most_active == most
    assert site.host in scrapy.on_job("status", job).out
    assert "has no host" in scrapy.on_job("steer", job, "--host", "nowhere", "--delay", "1", status=2).err
    crawl.terminate()
    scrapy.finish(crawl, status=3)
    assert '"unfinished"' in scrapy.on_job("status", job, "--watch", "--json").out


def test_a_job_that_does_not_exist_is_named_and_not_made(scrapy, tmp_path):
    assert "There is no job 'nothing'" in scrapy.run("status", "nothing", status=2).err
    assert not (tmp_path / "nothing").exists()
