"""Time and memory as the input grows tenfold."""

import subprocess
import time
from functools import cache
from itertools import starmap

from benchmarks.timing import ENV, crawl, generated_site, once, print_table, scrapy
from harvester.job import frontier
from harvester.job.model import LINK, Offer
from harvester.job.store import open_job
from harvester.web.urls import host_of, key_of
from tests.support.command import wait_for
from tests.support.sites import Site, html

CELLS = '[[rule]]\nlayers = [{ css = "table tr:nth-child(odd) td + td, tr:nth-child(even) > :last-child" }]'


def run(folder):
    @cache
    def site(pages):
        with generated_site(pages) as [start]:
            return once(crawl(start, JOBDIR=f"site{pages}"), folder)

    def on_job(*command):
        return lambda pages: site(pages) and once(scrapy(command[0], f"site{pages}", *command[1:]), folder)

    def page(piece, **arguments):
        def work(size):
            (folder / "page.html").write_text(
                "<title>t</title><table>" + "".join(map(piece.format, range(size)))
            )
            return once(crawl("page.html", depth=0, **arguments), folder)

        return work

    def start_file(size):
        with generated_site(size) as [start]:
            (folder / "starts.txt").write_text("".join(f"{start[:-1]}{n}\n" for n in range(size)))
            return once(crawl(None, start_file="starts.txt", max_pages=100), folder)

    record = "<tr><td>name {0}<td>{0}.50</tr>"
    kilobyte = "<p><a href='/{0}'>link</a>" + "some text " * 97
    works = [
        ("a generated site, pages", site, 50_000),
        ("export, pages", on_job("export", "-O", "rows.csv"), 10_000),
        ("export --pages, pages", on_job("export", "--pages", "-O", "rows.csv"), 10_000),
        ("report, pages", on_job("report"), 10_000),
        ("one page, records by regex", page(record, layers="<tr>.*?</tr> <td>(.*?)<td>(.*)"), 5000),
        ("one page, records by CSS", page(record, rules=CELLS), 5000),
        ("one page, records by `tables`", page(record, rules="tables"), 5000),
        ("one page, kB, with `links`", page(kilobyte, rules="links"), 2000),
        ("start_file, URLs (100 fetched)", start_file, 100_000),
    ]
    header = ["work", "size", "at that size", "at ten times", "time for each, large to small"]
    print_table(header, starmap(row, works))
    backlog(folder)


def row(title, work, size):
    small, large = work(size), work(10 * size)
    return title, f"{size:,}", small, large, f"{large.seconds / small.seconds / 10:.2f}"


def backlog(folder):
    site = Site({"*": html()})
    once(crawl(site.url, JOBDIR="backlog", max_pages=1), folder)
    job = open_job(None, str(folder / "backlog"))
    for first in range(0, 5_000_000, 250_000):
        urls = (f"{site.url}/catalogue/item-{n}.html" for n in range(first, first + 250_000))
        offers = [Offer(key_of(url), url, host_of(url), LINK, None, 1, 0, 0, 1) for url in urls]
        job.db.write(lambda offers=offers: frontier.add(job.db, offers))
    job.db.close()
    site.hits.clear()
    began = time.monotonic()
    process = subprocess.Popen(
        crawl(site.url, JOBDIR="backlog", max_pages=2), cwd=folder, env=ENV, stderr=subprocess.DEVNULL
    )
    wait_for(lambda: site.paths)
    process.wait()
    timing = once(crawl(site.url, JOBDIR="backlog", max_pages=20_000), folder)
    size = (folder / "backlog/job.sqlite").stat().st_size / 5e6
    print(
        f"5 million pending URLs: first page asked for after {site.hits[1].at - began:.2f} s; "
        f"20,000 pages in {timing}; {size:.0f} bytes a URL"
    )
