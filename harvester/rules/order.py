"""The results of several XPaths as one list, in the page's order."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from lxml import etree

from harvester.rules.tree import Element

#: An element, and a part of it: one of these, or the name of an attribute.
Place = tuple[Element, int | str]
_ITSELF, _TEXT, _TAIL = range(3)


def in_page_order(runs: list[list[Any]], block: Element) -> list[Any]:
    """Runs hold elements and lxml's smart strings, from the block or its later siblings."""
    nodes: dict[Place, list[Any]] = {}
    for run in runs:
        # Two texts share a place where an element between them was removed.
        places: dict[Place, list[Any]] = {}
        for node in run:
            places.setdefault(_place_of(node), []).append(node)
        nodes |= places
    holders: set[Element] = set()
    outside = block.getparent()
    for element, _ in nodes:
        while (element := element.getparent()) is not outside and element not in holders:
            holders.add(element)
    ordered = []
    for place in _places(block, holders):
        if place in nodes:
            ordered += nodes.pop(place)
            if not nodes:
                break
    return ordered


def _place_of(node: Any) -> Place:
    if not isinstance(node, etree._ElementUnicodeResult):
        return node, _ITSELF
    return node.getparent(), node.attrname or (_TAIL if node.is_tail else _TEXT)


def _places(block: Element, holders: set[Element]) -> Iterator[Place]:
    """All places in order, but for those inside elements that hold no result."""
    for top in chain([block], block.itersiblings("*")):
        walk = etree.iterwalk(top, ("start", "end", "comment", "pi"))
        for event, element in walk:
            if event != "start":
                yield element, _TAIL
                continue
            for part in (_ITSELF, *element.attrib, _TEXT):
                yield element, part
            if element not in holders:
                walk.skip_subtree()
