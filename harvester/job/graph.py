"""The link graph, read from the keys that each page stores."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harvester.job.model import LISTING, PAGE, PENDING, REDIRECT, UNREACHED, unpack
from harvester.job.rows import Cursor
from harvester.job.store import Job
from harvester.rules.records import Values

GRAPH_COLUMNS = ("inlinks", "outlinks", "pagerank")
LINK_COLUMNS = ("source", "target", "status", "error", "skipped")

_BATCH = 2000


class Target(NamedTuple):
    url: str
    status: int | None
    error: str | None
    skipped: str | None


class Graph:
    """Links lead to where their redirects end. Each counts once, and none leads to its own page."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._standing = job.standing()
        sql = f"""SELECT u.key, p.onward FROM pages p JOIN urls u ON u.id = p.url_id
                  WHERE p.round = ? AND p.kind = {REDIRECT}"""
        redirects: dict[int, int] = dict(job.db.rows(sql, self._standing.round))
        self._ends = {key: _follow(key, redirects) for key in redirects}

    def pages(self, *, with_sitemaps: bool = False) -> Iterator[tuple[int, Sequence[int]]]:
        """The key of each page, and those of its links."""
        sql = f"""SELECT p.id, u.key, p.links, p.onward FROM pages p JOIN urls u ON u.id = p.url_id
                  WHERE p.id > ? AND p.round = ? AND p.kind IN ({PAGE}, {LISTING if with_sitemaps else PAGE})
                  AND u.depth <= ? ORDER BY p.id LIMIT {_BATCH}"""
        after, end = 0, self._ends.get
        while rows := self._job.db.rows(sql, after, self._standing.round, self._standing.reach):
            after = rows[-1][0]
            for _, key, packed, onward in rows:
                links = unpack(packed)
                if onward is not None:
                    links.append(onward)
                targets = dict.fromkeys(map(end, links, links))
                targets.pop(key, None)
                yield key, list(targets)

    def rank(self, more: Sequence[int] = ()) -> dict[int, tuple[int, int, float]]:
        """Inlinks, outlinks and PageRank of each page, and of the URLs in `more`."""
        import rustworkx

        keys = [key for key, _ in self.pages()]
        nodes = {key: node for node, key in enumerate(dict.fromkeys([*keys, *more]))}
        if not nodes:
            return {}
        graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
        graph.add_nodes_from([None] * len(nodes))
        outlinks = {}
        for key, links in self.pages():
            if key in nodes:  # A running job has more pages by now.
                outlinks[key], source = len(links), nodes[key]
                graph.extend_from_edge_list([(source, nodes[link]) for link in links if link in nodes])
        ranks = list(rustworkx.pagerank(graph, tol=1e-10 / len(nodes), max_iter=1000).values())
        return {
            key: (graph.in_degree(node), outlinks.get(key, 0), ranks[node]) for key, node in nodes.items()
        }

    def targets(self) -> dict[int, Target]:
        """Every URL that the job met, and how it ended."""
        sql = f"""SELECT u.id, u.key, coalesce(p.url, u.url), p.status, p.error,
                      CASE WHEN u.state <> {PENDING} THEN u.reason WHEN u.depth > ? THEN 'deeper than depth'
                      ELSE 'pending' END
                  FROM urls u LEFT JOIN pages p ON p.url_id = u.id AND p.round = ?
                  WHERE u.id > ? ORDER BY u.id LIMIT {_BATCH}"""
        after, targets = 0, {}
        while rows := self._job.db.rows(sql, self._standing.reach, self._standing.round, after):
            after = rows[-1][0]
            targets.update({row[1]: Target(*row[2:]) for row in rows})
        return targets


def _follow(key: int, redirects: dict[int, int]) -> int:
    seen = set()
    while key in redirects and key not in seen:
        seen.add(key)
        key = redirects[key]
    return key


def ranked_pages(job: Job) -> Iterator[Values]:
    ranks = Graph(job).rank()
    for page, [row] in Cursor(job, None).read(to_end=True):
        if page.key in ranks:
            yield row | dict(zip(GRAPH_COLUMNS, ranks[page.key], strict=True))


def links(job: Job) -> Iterator[Values]:
    graph = Graph(job)
    targets = graph.targets()
    for key, found in graph.pages():
        for link in found:
            if key in targets and link in targets:
                yield dict(zip(LINK_COLUMNS, (targets[key].url, *targets[link]), strict=True))


def order_by_rank(job: Job) -> None:
    """Give the pending URLs their turns by PageRank so far. Those found later come after them."""
    sql = f"SELECT key FROM urls WHERE state = {PENDING} AND turn > {-UNREACHED} AND depth <= ?"
    pending = [key for (key,) in job.db.rows(sql, job.standing().reach)]
    ranks = Graph(job).rank(pending)
    pending.sort(key=lambda key: -ranks[key][2])
    turns = [(key, place - len(pending)) for place, key in enumerate(pending)]
    sql = f"UPDATE urls SET turn = v.turn FROM {{rows}} WHERE urls.key = v.key AND urls.turn > {-UNREACHED}"
    job.db.write(lambda: job.db.bulk(sql, "key bigint, turn int", turns))
