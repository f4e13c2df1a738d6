import calendar
import itertools

import pytest

from tests.support.sites import html

FILLER = "<p>the same long template" * 200


def month(hit):
    number = int(hit.path.partition("=")[2] or 24_300)
    name = f"{calendar.month_name[number % 12 + 1]} {number // 12}"
    return html(name, *(f"/cal?m={number + step}" for step in (-12, -1, 1, 12)), body=FILLER)


TOKENS = itertools.count()
TRAPS = {
    "a calendar that names its months": month,
    "ever-growing paths": lambda hit: html("home", *(f"{name}/" for name in "abcdef"), body=FILLER),
    "a session id of unknown name": lambda hit: html(
        hit.path[:2], *(f"/{name}?t={next(TOKENS)}" for name in "ab")
    ),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_a_trap_ends_by_itself_and_is_shown(scrapy, serve, trap):
    site = serve({"*": TRAPS[trap]})
    assert "keeps returning the same content" in scrapy.crawl(site, max_pages=3000).err
    assert len(site.paths) < 700


def numbered(body):
    def page(hit):
        number = int(hit.path.partition("=")[2] or 0)
        return html("list", f"/?p={min(number + 1, 399)}", body=body(number))

    return {"*": page}


REAL = {
    "new text": (numbered("Item {}".format), 400),
    "new pictures": (numbered("<img src=/{}.png>".format), 400),
    "long gaps": (numbered(lambda n: f"Event {n}" * (n % 200 == 0)), 400),
    "equal stubs before real pages": (
        {
            "/": html("", *(f"/go/{n}" for n in range(400))),
            "*": lambda hit: html("", hit.path.replace("go", "item")) if "go" in hit.path else html(hit.path),
        },
        801,
    ),
}


@pytest.mark.parametrize("kind", REAL)
def test_pages_that_bring_something_are_never_cut(scrapy, serve, kind):
    routes, count = REAL[kind]
    assert len(scrapy.crawl(serve(routes)).rows) == count


def test_traps_follow_goes_on_and_the_pattern_that_takes_over_is_named(scrapy, serve):
    site = serve({"*": month})
    scrapy.crawl(site, JOBDIR="job")
    done = scrapy.crawl(site, JOBDIR="job", traps="follow", max_pages=1500)
    assert len(done.rows) == 1500
    assert f"Most pages now are of the form {site.host}/cal?m=*" in done.err
