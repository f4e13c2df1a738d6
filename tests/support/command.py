"""Runs the real `scrapy` command in a test's folder."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
#: Proxies of the machine must not carry a test's requests anywhere.
PLAIN_ENV = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}


@dataclass
class Done:
    status: int
    out: str
    err: str
    rows: list | None = None

    def column(self, name):
        return sorted((row[name] for row in self.rows), key=str)

    def row(self, path):
        [found] = [row for row in self.rows if "/" + row["url"].split("/", 3)[3] == path]
        return found

    @property
    def paths(self):
        return sorted("/" + row["url"].split("/", 3)[3] for row in self.rows)


def words(arguments):
    """Upper-case names are settings, the others arguments."""
    return [
        word
        for name, value in arguments.items()
        for word in ("-s" if name.isupper() else "-a", f"{name}={value}")
    ]


def read_rows(path):
    if not path.exists():
        return None
    content = path.read_text("utf-8")
    return (
        json.loads(content)
        if path.suffix == ".json"
        else [json.loads(line) for line in content.split("\n") if line]
    )


def in_order(rows):
    return sorted(rows, key=json.dumps)


def wait_for(condition, seconds=60, every=0.01):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(every)
    return result


class Scrapy:
    def __init__(self, folder):
        self.folder = folder
        (folder / "tmp").mkdir(exist_ok=True)
        self.env = PLAIN_ENV | {
            "PYTHONPATH": os.pathsep.join(map(str, (ROOT, folder))),
            "SCRAPY_SETTINGS_MODULE": "harvester.settings",
            "TMPDIR": str(folder / "tmp"),
            "COLUMNS": "200",
        }
        self.prefix = []
        self._processes = []
        self._feeds = 0

    def start(self, *command, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        command = [*self.prefix, BIN / "scrapy", *map(str, command)]
        self._processes.append(subprocess.Popen(command, cwd=self.folder, env=self.env, **options))
        return self._processes[-1]

    def finish(self, process, feed=None, status=0, seconds=60):
        out, err = process.communicate(timeout=seconds)
        assert status is None or process.returncode == status, err
        assert status is None or "Traceback" not in err, err
        return Done(process.returncode, out, err, feed and read_rows(self.folder / feed))

    def run(self, *command, status=0):
        return self.finish(self.start(*command), status=status)

    def start_crawl(self, start, *more, **arguments):
        starts = {"start": getattr(start, "url", start)} if start else {}
        return self.start("crawl", "site", *words(starts | arguments), *more)

    def crawl(self, start, *more, status=0, **arguments):
        feed = self._feed()
        return self.finish(self.start_crawl(start, *(more or ("-O", feed)), **arguments), feed, status)

    def on_job(self, command, job, *more, status=0, **arguments):
        """`job` holds the settings that name it."""
        name = job.get("JOBDIR") or job["HARVESTER_JOB"]
        feed = self._feed() if command == "export" else None
        settings = {key: value for key, value in job.items() if key == "HARVESTER_DATABASE"}
        process = self.start(
            command, name, *more, *words(settings | arguments), *(("-O", feed) if feed else ())
        )
        return self.finish(process, feed, status)

    def status(self, job):
        return json.loads(self.on_job("status", job, "--json").out)

    def end_all(self):
        for process in self._processes:
            if process.poll() is None:
                process.kill()
                process.wait()

    def _feed(self):
        self._feeds += 1
        return f"feed{self._feeds}.jsonl"
