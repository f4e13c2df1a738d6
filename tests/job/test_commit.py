import random

import networkx
import pytest

from harvester.job import crew, frontier
from harvester.job.commit import commit
from harvester.job.model import LINK, START, Offer, Page, Result, pack
from harvester.job.rows import Cursor
from harvester.job.store import Job, connect


@pytest.fixture
def store(job):
    store = Job(connect(job.get("HARVESTER_DATABASE"), job.get("JOBDIR") or job["HARVESTER_JOB"]))
    store.db.write(lambda: (store.create({}), frontier.add(store.db, [offer(1, 0, 0, START)])))
    yield store
    store.db.close()


def offer(node, depth, referrer, role=LINK):
    return Offer(node, str(node), "host", role, None, depth, 0, referrer, depth)


def finish(store, worker, lease, links=()):
    result = Result(lease, Page(lease.url, status=200, links=pack(links)), lease.key)
    store.db.write(
        lambda: commit(store, worker, [result], [offer(link, lease.depth + 1, lease.key) for link in links])
    )


@pytest.mark.parametrize("seed", range(4))
def test_whatever_order_pages_end_in_each_row_has_its_true_depth(store, seed):
    chance, limit = random.Random(seed), 3 + seed
    graph = networkx.gnm_random_graph(150, 380, seed, directed=True)
    graph.remove_node(0)
    graph.add_edges_from((1, node) for node in (2, 3))
    store.db.write(lambda: store.set_limits(limit, None))
    cursor, held, rows = Cursor(store, None), [], []
    while held := held + frontier.lease(store, 1, {"host": chance.randint(1, 9)})["host"]:
        lease = held.pop(chance.choice([-1, -1, chance.randrange(len(held))]))
        finish(store, 1, lease, list(graph[lease.key]))
        rows += [row for _, [row] in cursor.read()]
    rows += [row for _, [row] in cursor.read(to_end=True)]
    depths = networkx.single_source_shortest_path_length(graph, 1, limit)
    assert sorted((int(row["url"]), row["depth"]) for row in rows) == sorted(depths.items())
    for row in rows[1:]:
        nearest = [node for node in graph.pred[int(row["url"])] if depths.get(node) == row["depth"] - 1]
        assert int(row["referrer"]) == min(nearest)


def test_a_stale_owner_cannot_commit(store):
    [old] = frontier.lease(store, 1, {"host": 5})["host"]
    store.db.write(lambda: crew.leave(store.db, 1))
    [new] = frontier.lease(store, 2, {"host": 5})["host"]
    finish(store, 1, old)
    assert store.standing().pages == 0
    finish(store, 2, new)
    finish(store, 2, new)
    assert store.standing().pages == len(list(Cursor(store, None).read())) == 1
