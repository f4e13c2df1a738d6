"""Three scrapyd nodes in network namespaces share one job, and come to harm.

Run as root, `python -m tests.support.fleet` is the whole drill; tests/test_fleet.py runs a shorter one.
Everything happens in a new network namespace, which reaches nothing outside.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.command import Scrapy, in_order, wait_for
from tests.support.programs import Postgres
from tests.support.scrapyd import Scrapyd
from tests.support.sites import Site, tree

HUB = "10.77.0.1"
LAYERS = "<li>(?P<item>.*?)</li>"


def ip(command, *prefix):
    subprocess.run([*prefix, "ip", *command.split()], check=True)


@contextmanager
def machine(number):
    """Gives the words that run a command on it. Its own /tmp hides the other workers' lock files."""
    holder = subprocess.Popen(["unshare", "--net", "sleep", "3600"])
    try:
        wait_for(
            lambda: Path(f"/proc/{holder.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        )
        inside = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        ip(f"link add node{number} type veth peer name eth0 netns {holder.pid}")
        ip(f"link set node{number} master hub up")
        for command in (
            f"address add 10.77.0.{10 + number}/24 dev eth0",
            "link set eth0 up",
            "link set lo up",
        ):
            ip(command, *inside)
        yield inside
    finally:
        holder.kill()
        holder.wait()


def drill(folder, pages, cut_for):
    for command in (
        "link set lo up",
        "link add hub type bridge",
        f"address add {HUB}/24 dev hub",
        "link set hub up",
    ):
        ip(command)
    site = Site(tree(pages, lambda n: f"<li>{n}a</li><li>{n}b</li>"), HUB)
    command = Scrapy(folder)
    calm = command.crawl(site, layers=LAYERS).rows
    site.latency = 0.2
    with ExitStack() as stack:
        database = stack.enter_context(Postgres(HUB))
        nodes = []
        for number in range(3):
            (own := folder / f"tmp{number}").mkdir()
            env = {"HARVESTER_DATABASE": database.url, "TMPDIR": str(own)}
            nodes.append(
                stack.enter_context(
                    Scrapyd(
                        folder, f"10.77.0.{10 + number}", prefix=stack.enter_context(machine(number)), env=env
                    )
                )
            )
        jobs = [node.schedule(start=site.url, layers=LAYERS, HARVESTER_JOB="drill") for node in nodes]
        job = {"HARVESTER_DATABASE": database.url, "HARVESTER_JOB": "drill"}
        wait_for(
            lambda: (
                all("Spider opened" in path.read_text() for path in folder.glob("*/logs/*/*/*.log"))
                and len(site.hits) > pages + 5
            )
        )
        wait_for(lambda: sum(worker["pages"] > 0 for worker in command.status(job)["workers"]) == 3)

        os.kill(nodes[0].call("listjobs.json?project=harvester")["running"][0]["pid"], signal.SIGKILL)
        ip("link set node1 down")
        cut_at = time.monotonic()
        wait_for(lambda: len(command.status(job)["workers"]) == 1 and command.status(job)["new_urls"] > 0)
        print(f"One node killed, one cut off; both given up after {time.monotonic() - cut_at:.0f} s.")
        database.stop()
        database.start()
        print("Database restarted.")
        time.sleep(max(0, cut_at + cut_for - time.monotonic()))
        ip("link set node1 up")
        for node, name in zip(nodes[1:], jobs[1:], strict=True):
            node.wait(name)
            assert "Exit status 0" in node.log(name), node.log(name)
            assert database.PASSWORD not in node.log(name)
            assert in_order(node.rows(name)) == in_order(calm)
    print(f"Both living nodes wrote the {len(calm):,} records of an undisturbed crawl.")


if __name__ == "__main__":
    if "--inside" not in sys.argv:
        os.execvp(
            "unshare", ["unshare", "--net", sys.executable, "-m", __spec__.name, *sys.argv[1:], "--inside"]
        )
    with tempfile.TemporaryDirectory() as temporary:
        drill(Path(temporary), *((1200, 12) if "--short" in sys.argv else (6000, 60)))
