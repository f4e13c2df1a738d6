import pytest

from harvester.errors import HarvesterError
from harvester.rules.learning.learner import learn
from harvester.web.markup import Markup

NAMES = ["Dune", "Emma", "Ulysses", "Dracula", "Beloved", "Ivanhoe"]
MENU = "<ul><li><a href=/>Home</a><li><a href=/about>About</a></ul>"


def each(template, names=NAMES):
    return "".join(
        template.format(name=name, n=NAMES.index(name) + 1, odd=NAMES.index(name) % 2 and "odd")
        for name in names
    )


CARD = "<div class='card {odd}'><h3><a href=/{n}>{name}</a></h3><p>Only</p><p class=cost>£{n}.50</p></div>"
PAGES = {
    "grid": f"<div class=row>{each(CARD, NAMES[:3])}</div><div class=row>{each(CARD, NAMES[3:])}</div>",
    "table": f"<table><tr><th>Name<th>Cost{each('<tr><td><b>{name}</b><td>£{n}.50')}</table>"
    "<table><tr><th>Other<tr><td>x<td>y</table>",
    "divs": "<div class=table><div class='table-header left'>Name</div><div class=table-header>Cost</div>"
    f"{each('<div class=left><a>{name}</a></div><div class=right>£{n}.50</div>')}</div>",
    "definitions": f"<dl>{each('<dt>{name}<dd>£{n}.50')}</dl>",
    "one text": f"<ul>{each('<li>{name} – £{n}.50 (new)')}</ul>",
}


@pytest.mark.parametrize("page", PAGES)
def test_one_example_gives_the_whole_list_with_types(page):
    rules, records = learn(
        Markup("http://a.test/", (MENU + PAGES[page]).encode()), {"title": "Emma", "price": "£2.50"}
    )
    assert records == [{"title": name, "price": n + 1.5} for n, name in enumerate(NAMES)], rules
    assert len(rules.splitlines()) <= 7


@pytest.mark.parametrize(
    "page",
    [
        f"<ul>{each('<li><a>{name}</a>')}</ul>" + "<p>As we said of <code>Emma</code>, it is long." * 9,
        f"<ul>{each('<li><a>{name}</a>')}</ul><nav><ul>{'<li><b>Emma</b>' * 8}</ul></nav>",
        f"{each('<div><ul><li><a>{name}</a></ul></div>', NAMES[:4])}"
        f"<div><ul>{each('<li><a>{name}</a>', NAMES[4:])}</ul></div>",
    ],
    ids=["prose", "menu", "split"],
)
def test_the_list_is_told_from_other_places_that_name_the_value(page):
    _, records = learn(Markup("http://a.test/", page.encode()), {"title": "Emma"})
    assert records == [{"title": name} for name in NAMES]


def test_links_and_dates_get_their_types():
    page = f"<ol>{each('<li><a href=/book/{n}>{name}</a> <span>{n} May 2020</span>')}</ol>"
    _, records = learn(Markup("http://a.test/", page.encode()), {"link": "/book/1", "day": "1 May 2020"})
    assert records[-1] == {"link": "http://a.test/book/6", "day": "2020-05-06"}


def test_a_value_that_is_not_there_is_named():
    with pytest.raises(HarvesterError, match="'Hamlet' is not on the page"):
        learn(Markup("http://a.test/", MENU.encode()), {"title": "Hamlet"})
