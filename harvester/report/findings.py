"""What the report says, as plain data: figures, charts and tables."""

from bisect import bisect_right
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from harvester.job import census, frontier
from harvester.job.graph import Graph
from harvester.job.model import PAGE, REDIRECT
from harvester.job.rows import Cursor, rules_of
from harvester.job.store import Job
from harvester.rules.model import RuleSet
from harvester.rules.records import Values

_TIMES = (0.01, 0.03, 0.1, 0.3, 1, 3)
_TIME_NAMES = ("< 10 ms", "10–30 ms", "30–100 ms", "0.1–0.3 s", "0.3–1 s", "1–3 s", "over 3 s")
_DEPTH_BARS = 10
_SAMPLE_ROWS = 20


class Table(NamedTuple):
    title: str
    columns: list[str]
    #: A cell is a number, a text, None, or a list of places in the table of pages.
    rows: list[Any]
    #: For a rule: each field, and the share of rows that have it.
    fill: dict[str, float] | None = None


class Findings(NamedTuple):
    site: str
    state: str
    figures: dict[str, int]
    charts: dict[str, dict[str, int]]
    #: The first is that of the pages.
    tables: list[Table]


def gather(job: Job) -> Findings:
    standing, graph = job.standing(), Graph(job)
    ranks = graph.rank()
    pages = [page for page, _ in Cursor(job, None).read(to_end=True) if page.key in ranks]
    pages.sort(key=lambda page: -ranks[page.key][2])
    places = {page.key: place for place, page in enumerate(pages)}
    holders: dict[int, list[int]] = {
        page.key: []
        for page in pages
        if page.status is None or page.status >= 400 or _is_dead_end(page.error)
    }
    for key, links in graph.pages() if holders else ():
        for link in holders.keys() & links if key in places else ():
            holders[link].append(places[key])
    titles = defaultdict(list)
    for place, page in enumerate(pages):
        if page.title and page.key not in holders:
            titles[page.title].append(place)
    broken = [(pages[places[key]], sorted(found)) for key, found in holders.items()]
    skipped = [list(fate.values()) for fate in census.url_fates(job) if fate["outcome"] == "skipped"]
    redirects = _redirects(job, standing.round)
    tables = [
        Table(
            "Pages by rank",
            ["URL", "title", "status", "depth", "inlinks", "outlinks", "PageRank"],
            [
                (p.url, p.title, p.status, p.depth, *ranks[p.key][:2], float(f"{ranks[p.key][2]:.3g}"))
                for p in pages
            ],
        ),
        Table(
            "Broken links",
            ["URL", "status", "error", "linked from"],
            [
                (page.url, page.status, page.error, found)
                for page, found in sorted(broken, key=lambda one: -len(one[1]))
            ],
        ),
        Table("Redirects", ["URL", "hops", "chain"], redirects),
        Table(
            "Duplicate titles",
            ["title", "pages"],
            sorted((pair for pair in titles.items() if len(pair[1]) > 1), key=lambda pair: -len(pair[1])),
        ),
        Table(
            "Skipped, by reason", ["reason", "URLs", "such as"], [cause[:3] for cause in census.skips(job)]
        ),
        Table(
            "Skipped URLs", ["URL", "reason", "found on"], [(url, why, on) for url, _, why, _, on in skipped]
        ),
    ]
    if rules := rules_of(job):
        tables += _rule_tables(job, rules)
    figures = {
        "pages": len(pages),
        "rows": standing.records if rules else len(pages),
        "broken links": len(broken),
        "redirects": len(redirects),
        "skipped": len(skipped),
        "pending": 0 if standing.is_full else census.pending(job),
    }
    times = job.db.rows(
        f"SELECT seconds FROM pages WHERE round = ? AND kind = {PAGE} AND seconds IS NOT NULL", standing.round
    )
    by_time = Counter(bisect_right(_TIMES, seconds) for (seconds,) in times)
    charts = {
        "Status": dict(sorted(Counter(str(page.status or "no answer") for page in pages).items())),
        "Depth": _depths([page.depth for page in pages]),
        "Response time": {name: by_time[bar] for bar, name in enumerate(_TIME_NAMES)},
    }
    state = (
        "unfinished"
        if frontier.has_pending(job)
        else "stopped at max_pages"
        if standing.is_full
        else "finished"
    )
    return Findings(job.db.value("SELECT url FROM urls ORDER BY id LIMIT 1"), state, figures, charts, tables)


def _is_dead_end(error: str | None) -> bool:
    return error is not None and error.startswith(("redirect loop", "too many redirects", "bad redirect"))


def _redirects(job: Job, round: int) -> list[tuple[str, int, str]]:
    sql = f"""SELECT u.url, p.hops FROM pages p JOIN urls u ON u.id = p.url_id
              WHERE p.round = ? AND (p.kind = {REDIRECT} OR p.hops IS NOT NULL)"""
    chains = [(url, (hops or "").splitlines()) for url, hops in job.db.rows(sql, round)]
    rows = [(url, len(hops), "\n".join(hop.replace(" ", " → ", 1) for hop in hops)) for url, hops in chains]
    return sorted(rows, key=lambda row: -row[1])


def _depths(depths: list[int]) -> dict[str, int]:
    width = max(depths, default=0) // _DEPTH_BARS + 1
    bars = sorted(Counter(depth // width * width for depth in depths).items())
    return {f"{low}–{low + width - 1}" if width > 1 else str(low): count for low, count in bars}


def _rule_tables(job: Job, rules: RuleSet) -> list[Table]:
    cursor = Cursor(job, rules)
    samples: dict[str, list[Values]] = defaultdict(list)
    for _, rows in cursor.read(to_end=True, with_gaps=True):
        for row in rows:
            if len(sample := samples[row["source_rule"]]) < _SAMPLE_ROWS:
                sample.append(row)
    tally, tables = cursor.tally, []
    for rule in rules.row_rules:
        count, columns = tally.rows[rule.name], [*rule.columns, "source_url"]
        fill = {name: tally.filled[rule.name][name] / count if count else 0.0 for name in rule.columns}
        cells = [[_short(row[name]) for name in columns] for row in samples[rule.name]]
        tables.append(Table(f"Rule “{rule.name}”: {count:,} rows, and a sample", columns, cells, fill))
    problems = [(*kind, count, *tally.samples[kind][0]) for kind, count in tally.problems.most_common()]
    return [*tables, Table("Problems of the rules", ["where", "what", "times", "such as", "on"], problems)]


def _short(value: Any) -> Any:
    return value if value is None or type(value) in (int, float) else str(value)[:400]
