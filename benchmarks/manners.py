"""How close a polite crawl comes to the rate that it is allowed."""

import subprocess
import time
from collections import Counter

from benchmarks.setup import SITES
from benchmarks.timing import ENV, crawl, generated_site, once, print_table
from harvester.job.store import open_job
from tests.support import programs
from tests.support.command import read_rows


def run(folder):
    rows = [
        many_hosts(folder),
        one_slow_host(folder),
        *(rate_limit(folder, limit) for limit in ("", "burst=20 nodelay")),
    ]
    print_table(["work", "pages/s", "allowed", "share", "notes"], rows)


def row(work, rate, allowed, notes):
    return work, f"{rate:.1f}", allowed, f"{rate / allowed:.0%}", notes


def many_hosts(folder):
    """Over the first 40 s, start-up and robots.txt included. The stalling hosts would outlast the others."""
    with generated_site(1000, latency=0.1, hosts=300, crawl_delay=1, stalling=30) as starts:
        process = subprocess.Popen(
            crawl(" ".join(starts), JOBDIR="many"), cwd=folder, env=ENV, stderr=subprocess.DEVNULL
        )
        time.sleep(40)
        pages = open_job(None, str(folder / "many")).standing().pages
        process.terminate()
        process.wait()
    return row("300 hosts, Crawl-delay: 1, 30 of them stalling", (pages - 30) / 40, 270, "the first 40 s")


def one_slow_host(folder):
    with generated_site(5000, latency=0.1) as [start]:
        timing = once(crawl(start), folder)
    return row(
        "one host, 100 ms latency",
        len(read_rows(folder / "rows.jsonl")) / timing.seconds,
        160,
        "whole process",
    )


def rate_limit(folder, burst):
    (folder / "access.log").unlink(missing_ok=True)
    server = f"root {SITES['postgresql-doc-15']}; limit_req zone=one {burst};"
    with programs.nginx(folder, server, http="limit_req_zone $server_port zone=one:1m rate=50r/s;") as port:
        timing = once(crawl(f"http://127.0.0.1:{port}/"), folder)
    asked = Counter(line.split()[0] for line in (folder / "access.log").read_text().splitlines())
    rows = read_rows(folder / "rows.jsonl")
    notes = (
        f"{asked['503'] / asked.total():.1%} refused, {sum(one['status'] != 200 for one in rows)} pages lost"
    )
    return row(f"nginx limit_req 50 r/s {burst}", len(rows) / timing.seconds, 50, notes)
