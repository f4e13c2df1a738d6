"""Every interface, on a small input and a large one."""

import time

from benchmarks.timing import crawl, debian_site, once, print_table, scrapy
from harvester.rules.loader import bundled_names
from tests.support.scrapyd import Scrapyd

#: Each site, a list page of it, and a value from that list.
INPUTS = [
    ("postgresql-doc-15", "sql-commands.html", "ALTER INDEX"),
    ("openjdk-17-doc", "allclasses-index.html", "AbstractAction"),
]


def run(folder):
    columns = [measure(folder / name, name, page, value) for name, page, value in INPUTS]
    print_table(
        ["interface", *(name for name, _, _ in INPUTS)],
        [[name, *(column[name] for column in columns)] for name in columns[0]],
    )


def measure(folder, name, page, value):
    folder.mkdir()
    with debian_site(name, folder) as start:
        commands = {
            "crawl": crawl(start, JOBDIR="job"),
            "refresh": crawl(start, JOBDIR="job", refresh="true"),
        }
        commands |= {
            f"export to {kind}": scrapy("export", "job", "-O", f"rows.{kind}")
            for kind in ("csv", "json", "jsonl", "xml", "xlsx")
        }
        commands |= {
            f"export --{view}": scrapy("export", "job", f"--{view}", "-O", "rows.csv")
            for view in ("pages", "links", "urls", "changes")
        }
        commands |= {"report": scrapy("report", "job"), "status": scrapy("status", "job")}
        commands |= {
            f"crawl with `{rules}`, at most 3,000 pages": crawl(start, rules=rules, max_pages=3000)
            for rules in bundled_names()
        }
        commands |= {
            "try": scrapy("try", start + page, rules="links"),
            "learn": scrapy("learn", start + page, f"name={value}"),
        }
        timings = {title: once(command, folder) for title, command in commands.items()}
        with Scrapyd(folder) as node:
            began = time.perf_counter()
            node.wait(node.schedule(start=start))
            return timings | {"a job on scrapyd": f"{time.perf_counter() - began:.2f} s"}
