import random

from parsel.csstranslator import css2xpath

from harvester.rules.reading import Reading
from harvester.rules.selectors import SelectorLayer
from harvester.web.markup import Markup

TAGS = ["div", "span", "q"]
CONDITIONS = [
    *["", "", "", "", ".x", ":first-child", ":last-child", ":not(:first-child)", ":only-child", ":has(q)"],
    *[":nth-child(2)", ":nth-child(n+2)", ":nth-child(-n+2)", ":nth-last-child(2n+3)", ":has(span q)"],
    *[":nth-child(odd)", ":nth-last-child(even)", ":not(:nth-child(3n))", ":has(+ q)"],
    *["[title='] | /descendant::q count(preceding-sibling::*) = 0']"],
]


def page(choose, depth):
    tag, name = choose(TAGS), choose(["x", "y"])
    inner = "".join(
        page(choose, depth - 1) + choose(["", "tail", "<!-- -->after", "one<template></template>two"])
        for _ in range(choose([0, 2, 3, 4]) if depth else 0)
    )
    return f"<{tag} class={name} id={choose(range(10**6))}>{choose(range(10**6))}{inner}</{tag}>"


def selector(choose):
    text = choose(TAGS) + choose(["", ":first-of-type", ":nth-of-type(2)", ":nth-of-type(odd)", *CONDITIONS])
    for _ in range(choose(range(4))):
        text += choose([" ", " ", " > ", " + ", " ~ "]) + choose([*TAGS, "*"]) + choose(CONDITIONS)
    return text + choose(["", "", "::text", " ::text", "::attr(id)", " ::attr(id)", "::attr(class)"])


def test_css_finds_what_parsel_finds_and_in_its_order():
    choose, hits = random.Random(1).choice, 0
    for _ in range(40):
        body = "".join(page(choose, 4) for _ in range(3))
        reading = Reading(Markup("http://a.test/", body.encode()), 1)
        for _ in range(40):
            css = ", ".join(selector(choose) for _ in range(choose([1, 1, 2, 3])))
            block = choose([reading.root, *reading.root.find("body")])
            found = [node for node, _ in SelectorLayer("", css, is_css=True).find(block, reading)]
            assert found == block.xpath(css2xpath(css)), css
            hits += len(found) > 1
    assert hits > 300
