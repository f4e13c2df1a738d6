"""CSS as XPath that stays quick on a long list.

parsel's translation is right, but libxml2 takes quadratic time over it: it counts all siblings for
`:nth-child` and its kin, visits all later ones for `+`, and compares each match of `a b`, `a + b`, `a ~ b`
and `a, b` with all earlier ones. So we run it in steps that cannot give a node twice.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from cssselect.xpath import XPathExpr
from parsel.csstranslator import HTMLTranslator

from harvester.rules.order import in_page_order
from harvester.rules.tree import Element

_QUOTED = r"""("[^"]*"|'[^']*')"""
_COUNT = re.compile(_QUOTED + r"|count\((preceding|following)-sibling::([\w*-]+)\)(?: (=|>=|<=) (\d+))?")
_TOKEN = re.compile(_QUOTED + r"|[\[\]|]|/(?=descendant|following-sibling)")
_NEXT = "following-sibling::*[1]/self::"


class _Translator(HTMLTranslator):
    def xpath_direct_adjacent_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return left.join(f"/{_NEXT}", right)


class CssQuery:
    """Finds what parsel finds, in its order."""

    def __init__(self, css: str, compile_path: Callable[..., Any]) -> None:
        path = _COUNT.sub(_without_counting, _Translator().css_to_xpath(css))
        alternatives = _split(path)
        self._shared: dict[Any, Any] = {}
        self._may_stray = len(alternatives) > 1 or any(
            step.startswith("following") for step in alternatives[0]
        )
        options = {
            "smart_strings": self._may_stray,
            "extensions": {(None, "siblings"): self._count_siblings} if "siblings(" in path else None,
        }
        self._alternatives = [
            (
                compile_path(first, **options),
                [(_starts_for(step), compile_path(step, **options)) for step in rest],
            )
            for first, *rest in alternatives
        ]

    def __call__(self, block: Element, shared: dict[Any, Any]) -> list[Any]:
        """`shared` lasts as long as the page."""
        self._shared = shared
        runs: list[list[Any]] = []
        is_ordered = True
        for first, rest in self._alternatives:
            found = first(block)
            for starts, step in rest:
                is_ordered = is_ordered and len(found) < 2
                found = [node for start in starts(found) for node in step(start)]
            if found:
                runs.append(found)
        if self._may_stray and (len(runs) > 1 or (runs and not is_ordered)):
            return in_page_order(runs, block)
        return runs[0] if runs else []

    def _count_siblings(self, context: Any, side: str, name: str) -> int:
        """Counts on from the nearest sibling that has been counted."""
        counts: dict[Element, int] = self._shared.setdefault((side, name), {})
        element = context.context_node
        if element not in counts:
            uncounted, first = [element], 0
            for sibling in element.itersiblings(name, preceding=side == "preceding"):
                if sibling in counts:
                    first = counts[sibling] + 1
                    break
                uncounted.append(sibling)
            counts.update((one, count) for count, one in enumerate(reversed(uncounted), first))
        return counts[element]


def _split(path: str) -> list[list[str]]:
    """The steps of each alternative."""
    alternatives: list[list[str]] = [[]]
    start = depth = 0
    for token in _TOKEN.finditer(path):
        depth += (token[0] == "[") - (token[0] == "]")
        if token[0] in ("/", "|") and not depth:
            alternatives[-1].append(path[start : token.start()].strip())
            start = token.end()
            if token[0] == "|":
                alternatives.append([])
    alternatives[-1].append(path[start:].strip())
    return alternatives


def _starts_for(step: str) -> Callable[[list[Element]], Iterable[Element]]:
    """Which matches of the step before give all matches of this one, each once."""
    if step.startswith("descendant"):
        return _outermost
    return iter if step.startswith(_NEXT) else _eldest


def _outermost(elements: list[Element]) -> Iterable[Element]:
    if len(elements) < 2:
        return elements
    among = set(elements)
    return (element for element in elements if among.isdisjoint(element.iterancestors()))


def _eldest(elements: list[Element]) -> Iterable[Element]:
    return {element.getparent(): element for element in reversed(elements)}.values()


def _without_counting(match: re.Match[str]) -> str:
    quoted, side, name, comparison, number = match.groups()
    if quoted:
        return quoted
    if not comparison:
        return f"siblings('{side}', '{name}')"
    siblings = f"{side}-sibling::{name}"
    at_least = f"{siblings}[{number}]" if int(number) else "true()"
    at_most = f"not({siblings}[{int(number) + 1}])"
    return {">=": at_least, "<=": at_most, "=": f"({at_least} and {at_most})"}[comparison]
