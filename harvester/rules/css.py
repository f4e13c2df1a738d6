"""CSS as XPath that stays quick on a long list.

parsel's translation is right, but libxml2 takes quadratic time over three of its forms: it counts all
siblings for `:first-child` and its kin, visits all later ones for `+`, and compares each match of `a b`
with all earlier ones.
"""

import re
from collections.abc import Iterator

from cssselect.xpath import XPathExpr
from parsel.csstranslator import HTMLTranslator

from harvester.rules.tree import Element

_QUOTED = r"""("[^"]*"|'[^']*')"""
_COUNT = re.compile(_QUOTED + r"|count\(((?:preceding|following)-sibling::[\w*-]+)\) (=|>=|<=) (\d+)")
_TOKEN = re.compile(_QUOTED + r"|[\[\]|]|/(?=descendant)")


class _Translator(HTMLTranslator):
    def xpath_direct_adjacent_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return left.join("/following-sibling::*[1]/self::", right)


def steps_of(css: str) -> list[str]:
    """Each XPath after the first looks below the `outermost` matches of the one before."""
    path = _COUNT.sub(_without_counting, _Translator().css_to_xpath(css))
    steps, start, depth = [], 0, 0
    for token in _TOKEN.finditer(path):
        depth += (token[0] == "[") - (token[0] == "]")
        if token[0] == "|" and not depth:
            return [path]
        if token[0] == "/" and not depth:
            steps.append(path[start : token.start()])
            start = token.end()
    return [*steps, path[start:]]


def outermost(elements: list[Element]) -> Iterator[Element]:
    among = set(elements)
    return (element for element in elements if among.isdisjoint(element.iterancestors()))


def _without_counting(match: re.Match[str]) -> str:
    if match[1]:
        return match[1]
    siblings, comparison, number = match[2], match[3], int(match[4])
    at_least = f"{siblings}[{number}]" if number else "true()"
    at_most = f"not({siblings}[{number + 1}])"
    return {">=": at_least, "<=": at_most, "=": f"({at_least} and {at_most})"}[comparison]
