import random

import pytest
from selectolax.lexbor import LexborHTMLParser

from harvester.rules.tree import parse_page
from tests.rules.reading import read, records, rule


@pytest.mark.parametrize(
    ("page", "css", "texts"),
    [
        ("<ul><li>a<li>b</ul><p>c<p>d", "li, p", ["a", "b", "c", "d"]),
        ("<table><tr><td><b>a<tr><td>b</table>", "table > tbody > tr", ["a", "b"]),
        ("</div><p>a</span>b</p></html><p>c", "p", ["ab", "c"]),
        ("<a href=x><h2><p>a</p></h2><table><td>b</table></a>", "a", ["a b"]),
        ("<video><source><p>a</p></video><template><p>b</template>", "video > p, template p", ["a"]),
        ("<font>" * 5000 + "<h1>a<i>b</i></h1>", "h1", ["ab"]),
        ("<p>a<script>b</script><style>c</style><!-- d --> <2cm", "p", ["a <2cm"]),
    ],
    ids=range(7),
)
def test_broken_html_reads_as_in_a_browser(page, css, texts):
    assert [row["field1"] for row in records(page, rule(f"{{ css = '{css}' }}"))] == texts


def test_the_tree_has_the_shape_that_lexbor_gave_it():
    chance = random.Random(0)
    tags = """a b p div li ul ol dl dt dd table tr td h1 h2 pre form font span wbr br select option button
        address""".split()  # noqa: SIM905

    def shape(element):
        return [element.tag, *map(shape, element.iterchildren("*"))]

    def browsers(node):
        return [node.tag, *(browsers(child) for child in node.iter() if child.is_element_node)]

    for _ in range(1500):
        page = "".join(
            f"<{chance.choice(['', '', '/'])}{chance.choice(tags)}>x" for _ in range(chance.randint(1, 12))
        )
        assert shape(parse_page(page.encode())) == browsers(LexborHTMLParser(page).root), page


def test_nesting_past_the_limit_is_refused_and_recorded():
    [problem] = read("<div>" * 30_000, "lists").problems
    assert "tags are left open" in problem.what
