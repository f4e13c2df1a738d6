"""What keeping a crawl costs, and what it saves, on the JDK site."""

from benchmarks.side_by_side import RULES
from benchmarks.timing import ENV, crawl, debian_site, in_turn, once, print_table, scrapy
from tests.support.command import ROOT, in_order, read_rows

NO_GRAPH = """
class NoGraph:
    def __init__(self, crawler):
        worker = crawler.spider.worker
        end = worker.end

        def end_without_links(visit, result):
            if result and result.page:
                result.page.links = b""
            end(visit, result)

        worker.end = end_without_links

    from_crawler = classmethod(lambda cls, crawler: cls(crawler))
"""


def run(folder):
    (folder / "no_graph.py").write_text(NO_GRAPH)
    with debian_site("openjdk-17-doc", folder) as start:
        contestants = {
            "plain": [crawl(start, JOBDIR="job")],
            "links not stored": [
                crawl(start, JOBDIR="job", EXTENSIONS='{"no_graph.NoGraph": 0}'),
                ENV | {"PYTHONPATH": f"{ROOT}:{folder}"},
            ],
            "save": [crawl(start, JOBDIR="job", save="copy")],
            "warc": [crawl(start, JOBDIR="job", warc="copy")],
        }
        timings = in_turn(contestants, folder)
        rows = [
            [name, timing, f"{timing.seconds / timings['plain'].seconds:.2f}"]
            for name, timing in timings.items()
        ]
        print_table(["crawl", "median", "times plain"], rows)
        print_table(
            ["new rules", "new crawl", "export from `save`", "share"],
            [new_rules(start, folder, kind) for kind in RULES],
        )
        ranks = once(scrapy("export", "plain/job", "--pages", "-O", "pages.jsonl"), folder) and read_rows(
            folder / "pages.jsonl"
        )
        rank = {row["url"]: row["pagerank"] for row in ranks}
        for order in ("breadth", "rank"):
            once(crawl(start, order=order, max_pages=len(rank) // 10), folder)
            share = sum(rank.get(row["url"], 0) for row in read_rows(folder / "rows.jsonl"))
            print(f"order={order}: the first tenth of the pages holds {share:.1%} of the final PageRank")


def new_rules(start, folder, kind):
    export = scrapy("export", folder / "save/job", "-O", "rows.jsonl", rules=RULES[kind])
    timings = in_turn({"again": [crawl(start, rules=RULES[kind])], "export": [export]}, folder)
    assert in_order(read_rows(folder / "again/rows.jsonl")) == in_order(
        read_rows(folder / "export/rows.jsonl")
    )
    return kind, *timings.values(), f"{timings['export'].seconds / timings['again'].seconds:.2f}"
