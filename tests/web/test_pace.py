"""The pace against models of servers, on a clock of its own."""

import random

import pytest

from harvester.web.pace import Pace, retry_after


def simulate(pace, accepts, pages, now=0.0):
    """Gives the time at the end, and the number of refusals."""
    refused = 0
    while pages:
        now = max(now + 0.0005, pace.next_at)
        pace.leave(now)
        if accepts(now):
            pace.answered(now, 0.001)
            pages -= 1
        else:
            pace.refused(now, now + 0.0001)
            refused += 1
    return now, refused


def leaky_bucket(rate, burst):
    state = {"excess": 0.0, "at": -9.0}

    def accepts(now):
        excess = max(0.0, state["excess"] - rate * (now - state["at"]) + 1)
        if excess <= burst:
            state.update(excess=excess, at=now)
        return excess <= burst

    return accepts


@pytest.mark.parametrize(("rate", "burst"), [(50, 0), (50, 20), (5, 0), (300, 5), (1, 3)])
def test_it_finds_a_rate_limit_and_recovers_when_that_is_lifted(rate, burst):
    pace = Pace(16)
    seconds, refused = simulate(pace, leaky_bucket(rate, burst), 1000)
    assert 1000 / seconds > 0.75 * rate
    assert refused < 50
    simulate(pace, lambda now: True, 500, seconds)
    assert (pace.gap, pace.concurrency) == (0, 16)


def test_chance_refusals_do_not_bring_a_crawl_to_a_halt():
    chance = random.Random(0)
    seconds, _ = simulate(Pace(16), lambda now: chance.random() > 0.05, 2000)
    assert 2000 / seconds > 15


def test_concurrency_starts_low_grows_and_yields_to_rising_latency():
    pace, now = Pace(32), 0.0
    assert pace.concurrency == 2
    for workers, least, most in ((64, 32, 32), (2, 1, 8), (64, 32, 32)):
        for _ in range(800):
            latency = 0.1 * max(1, pace.concurrency / workers)
            now += latency / pace.concurrency
            pace.answered(now - latency, latency)
        assert least <= pace.concurrency <= most


def test_patience_follows_latency_and_grows_with_each_timeout():
    quick, slow = Pace(1), Pace(1)
    quick.answered(0, 0.01)
    slow.answered(0, 3)
    assert (quick.patience(0), quick.patience(1), slow.patience(0)) == (5, 15, 30)


def test_retry_after_counts_from_the_servers_clock():
    date = "Mon, 01 Jan 1990 10:00:{} GMT".format
    assert [retry_after(value, date("00")) for value in ("7", date("09"), "soon", "-1", "inf")] == [
        7,
        9,
        0,
        0,
        0,
    ]
