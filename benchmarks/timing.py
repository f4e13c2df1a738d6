"""Times whole processes."""

import shutil
import statistics
import subprocess
import sys
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from benchmarks.setup import SITES
from tests.support import programs
from tests.support.command import BIN, PLAIN_ENV, ROOT, words

ENV = PLAIN_ENV | {"PYTHONPATH": str(ROOT), "SCRAPY_SETTINGS_MODULE": "harvester.settings"}

#: A child starts with its parent's peak memory, so the parent must be a small one.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(pid, 0)
print(time.perf_counter() - began, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""
_MOST_RUNS, _SECONDS_EACH = 5, 30


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    runs: int = 1

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def once(command, folder, env=ENV, statuses=(0,)):
    folder.mkdir(exist_ok=True)
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
        cwd=folder,
        env=env,
        capture_output=True,
        text=True,
    )
    seconds, megabytes, status = map(float, done.stdout.split())
    assert status in statuses, f"{command} ended with {status}: {done.stderr[-2000:]}"
    return Timing(seconds, megabytes)


def in_turn(contestants, folder):
    """Medians of five runs each, or of as many as begin within 30 s. Each run gets an empty folder,
    `folder`/its name. A contestant is the arguments of `once`, without the folder."""
    timings = {name: [] for name in contestants}
    for _ in range(_MOST_RUNS):
        for name, (command, *more) in contestants.items():
            if sum(timing.seconds for timing in timings[name]) < _SECONDS_EACH:
                shutil.rmtree(folder / name, ignore_errors=True)
                timings[name].append(once(command, folder / name, *more))
    return {
        name: Timing(
            statistics.median(one.seconds for one in runs), max(one.megabytes for one in runs), len(runs)
        )
        for name, runs in timings.items()
    }


def scrapy(*command, **arguments):
    return [BIN / "scrapy", *command, *words(arguments)]


def crawl(start, feed="rows.jsonl", **arguments):
    return scrapy("crawl", "site", "-O", feed, **({"start": start} if start else {}), **arguments)


@contextmanager
def debian_site(name, folder):
    with programs.nginx(folder, f"root {SITES.get(name, name)}; access_log off;") as port:
        yield f"http://127.0.0.1:{port}/"


@contextmanager
def generated_site(pages, latency=0.0, hosts=1, crawl_delay=0, stalling=0):
    """Gives the start of each host."""
    port = programs.free_port()
    command = [
        sys.executable,
        "-m",
        "benchmarks.generated",
        port,
        pages,
        latency,
        hosts,
        crawl_delay,
        stalling,
    ]
    with programs.serving(command, port, cwd=ROOT):
        yield [f"http://127.0.{host // 250}.{host % 250 + 1}:{port}/0" for host in range(hosts)]


def print_table(header, rows):
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|")
    print()
