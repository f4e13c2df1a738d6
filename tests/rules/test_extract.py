import pytest

from tests.rules.reading import read, records, rule

RESULT = """<li class=g><h3><a class=l href="/go?a=1&amp;n={n}&copy=2">Result <em>{n}</em></a></h3>
<div class=s>About {n} &amp; more<br>lines<cite>site{n}.test</cite></div></li>"""
SEARCH = rule(
    """'(?<=<li class=g>).*?(?=</li>)',
    '<h3.*?>.*?<a.*?href="(?P<link>.*?)".*?>(?P<title>.*?)</a>.*?<div.*?>(?P<snippet>.*?)<cite>(?P<site>.*?)</cite>'""",
    "link = { type = 'url' }",
)


def test_search_results_come_through_a_lookaround_and_lazy_dots_past_a_near_miss():
    near_miss = "<li class=g>" + '<h3><a href="x">t</a><div>s<cite>' * 250 + "</li>"
    found = read(RESULT.format(n=1) + near_miss + RESULT.format(n=2), SEARCH)
    assert (found.matches, found.problems) == ({"r": [3, 2]}, [])
    assert found.rows["r"][1] == {
        "link": "http://site.test/go?a=1&n=2&copy=2",
        "title": "Result 2",
        "snippet": "About 2 & more lines",
        "site": "site2.test",
    }


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        (r"<b>.*?</b>", [{"field1": "x=1"}, {"field1": "Y=2"}]),
        (
            r"(\w)=(\d)(z)?",
            [{"field1": "x", "field2": "1", "field3": None}, {"field1": "Y", "field2": "2", "field3": None}],
        ),
        (
            r"<p\sid=(?P<id>\w+).* (?P<key>[a-z])=(\d)",
            [{"id": "top", "key": "x", "field1": "1"}, {"id": "top", "key": "Y", "field1": "2"}],
        ),
        (r"(?-i:[A-Z])=", [{"field1": "Y="}]),
    ],
)
def test_groups_become_fields(layers, expected):
    assert records("<p id=top><b>x=1</b>\n<B>Y=2</B>", layers=layers) == expected


def test_a_layer_may_hand_down_one_group():
    assert records("a1[b2]", rule(r"{ regex = '\[(.*)\]', group = 1 }, '\d'")) == [{"field1": "2"}]


def test_layers_mix_and_table_parts_keep_their_meaning():
    page = "<table><tr id=1><td>a<td><a href=x>b</a></tr><tr id=2><td>c<td><a href=y>d</a></tr></table>"
    fields = "id = { xpath = '@id' }\nsecond = { css = 'td:nth-child(2)' }\nto = { xpath = '//a/@href' }"
    expected = [{"id": "1", "second": "b", "to": "x"}, {"id": "2", "second": "d", "to": "y"}]
    for layers in (
        "'<tr.*?</tr>'",
        "{ css = 'tbody > tr' }",
        "{ css = 'table' }, '<tr.*?</tr>', { xpath = '//tr' }",
    ):
        assert records(page, rule(layers, fields)) == expected
    assert records(page, rule("'<td>[ac]', { css = 'td' }")) == [{"field1": "a"}, {"field1": "c"}]


def test_decoded_text_is_not_decoded_again():
    page = "<a title='&lt;b&gt; &amp;amp;'>1 &lt;i&gt; 2</a>"
    fields = (
        "a = { css = '::attr(title)' }\nb = { layers = [{ css = '::text' }, '<.*'] }\nc = { xpath = '.' }"
    )
    assert records(page, rule("{ css = 'a' }", fields)) == [{"a": "<b> &amp;", "b": "<i> 2", "c": "1 <i> 2"}]


def test_fields_take_all_required_and_default():
    fields = """name = { css = 'b', required = true }
        tags = { css = 'i', all = true }
        size = { css = 'u', default = 0 }"""
    found = read("<p><b>x</b><i>1</i><i>2</i><p><i>3</i><p><b>y</b>", rule("{ css = 'p' }", fields))
    assert found.rows["r"] == [
        {"name": "x", "tags": ["1", "2"], "size": 0},
        {"name": "y", "tags": None, "size": 0},
    ]
    assert [(problem.where, problem.count) for problem in found.problems] == [("rule 'r', field 'name'", 1)]


def test_a_rule_with_a_url_reads_only_those_pages():
    rules = "".join(
        f"[[rule]]\nname = '{name}'\nurl = '/{name}/'\nlayers = ['x']\n" for name in ("dir", "other")
    )
    assert list(read("x", rules).rows) == ["dir"]


def test_lists_reads_a_page_with_everything_unclosed():
    page = "<HTML><HEAD><TITLE>Fruit</HEAD><BODY><UL><LI>apple<LI>pear</LI><LI>plum</BODY>"
    assert records(page, "lists") == [{"title": "Fruit", "item": item} for item in ("apple", "pear", "plum")]


def test_tables_puts_each_cell_under_its_header():
    page = """<table><caption>Stock</caption><tr><th rowspan=2>Name<th colspan=2>Price<tr><th>low<th>high
        <tr><td rowspan=2>a<td>1<td>2<tr><td>3<td></table><table><tr><td>x<td>y</table>"""
    assert [(row["caption"], row["cells"]) for row in records(page, "tables")] == [
        ("Stock", {"Name": "a", "Price low": "1", "Price high": "2"}),
        ("Stock", {"Name": "a", "Price low": "3", "Price high": None}),
        (None, {"1": "x", "2": "y"}),
    ]


def test_links_meta_and_article():
    words = "A crawler reads one page after another, and keeps what it was asked for. " * 8
    page = f"""<html lang=en><title>T</title><meta name=Description content=D><link rel=canonical href=/c>
        <meta property=og:image content=i.png><script type="application/ld+json">{{"a": "<b>"}}</script>
        <nav><a href=/home><img alt=Home></a></nav>
        <article><h1>Head</h1><p>{words}<b>bold</b><h2>Sub</h2><p>{words}end</article>"""
    assert records(page, "links") == [{"url": "http://site.test/home", "text": "Home", "rel": None}]
    [meta] = records(page, "meta")
    assert [meta[name] for name in ("description", "canonical", "headings", "og_image", "json_ld")] == [
        *("D", "http://site.test/c", ["Head", "Sub"], "http://site.test/dir/i.png", [{"a": "<b>"}])
    ]
    [article] = records(page, "article")
    assert "**bold**" in article["text"]
    assert "## Sub" in article["text"]
    assert "Home" not in article["text"]
