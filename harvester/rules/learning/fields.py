"""How to get from a block to one of its values, and what type that has."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from parsel.csstranslator import css2xpath

from harvester.rules.dates import read_date
from harvester.rules.learning.blocks import classes_of, nth, tag_of
from harvester.rules.learning.spots import URL_ATTRIBUTES, Spot, plain
from harvester.rules.numbers import FORMATS, Unreadable, read_number
from harvester.rules.reading import Reading
from harvester.rules.selectors import SelectorLayer
from harvester.rules.tree import Element

Lookup = dict[str, Any]

_AMOUNT = re.compile(r"[-−]?(?:[^\w\s]|[A-Z]{3})?\s?[-−]?(?!0\d)\d[\d.,' ]*\s?(?:[$£€¥%元円]|[A-Z]{3})?")
_VERSION = re.compile(r"\d+\.\d+\.?")
_NESTED = "descendant::*[self::ul or self::ol or self::dl or self::table]"


def value_of(lookup: Lookup, block: Element, reading: Reading) -> str:
    [(kind, source)] = lookup.items()
    key = "learning", kind, source
    if key not in reading.shared:
        reading.shared[key] = SelectorLayer("", source, is_css=kind == "css")
    texts = (reading.text(found) for found, _ in reading.shared[key].find(block, reading))
    return next(filter(None, texts), "")


def best_lookup(spot: Spot, block: Element, members: list[Element], reading: Reading) -> Lookup | None:
    """Of those that give the example in its own block, the first that gives a value in the most others."""
    expected = plain(spot.element.get(spot.attribute) if spot.attribute else reading.text(spot.element))
    sample = members[:: 1 + len(members) // 200]
    is_flat = not any(one.xpath(_NESTED) for one in sample)
    right = [
        one
        for one in _lookups(spot, block, reading, is_flat)
        if plain(value_of(one, block, reading)) == expected
    ]
    return max(
        right, key=lambda one: sum(bool(value_of(one, member, reading)) for member in sample), default=None
    )


def _lookups(spot: Spot, block: Element, reading: Reading, is_flat: bool) -> Iterator[Lookup]:
    chain = [spot.element, *spot.element.iterancestors()]
    ending = f"::attr({spot.attribute})" if spot.attribute else ""
    if block not in chain:
        top = next(one for one in chain if one.getparent() is block.getparent())
        place = 1 + sum(one.tag == top.tag for one in _between(block, top))
        below = _path(chain[: chain.index(top)], spot.attribute)
        start = (
            f"following-sibling::*[1]/self::{tag_of(top)}"
            if block.getnext() is top
            else f"following-sibling::{tag_of(top)}[{place}]"
        )
        yield {"xpath": start}
        yield {"xpath": f"{start}/{below}" if below else start}
        return
    chain = chain[: chain.index(block)]
    cell = ""
    if block.tag == "tr" and chain:
        top = chain.pop()
        cell = f"{top.tag}:nth-child({1 + len(top.xpath('preceding-sibling::*'))})"
        yield {"css": cell + ending}
        cell += " "
    # A link or a heading is a field; the formatting inside it varies from row to row.
    inward = chain[::-1]
    outer_first = (
        chain[:1] if spot.attribute else sorted(inward, key=lambda one: one.tag in ("p", "div", "span"))
    )
    for element in outer_first:
        for name in classes_of(element):
            yield {"css": f"{cell}.{name}{ending}"}
        yield {"css": f"{cell}{tag_of(element)}{ending}"}
    for element in outer_first:
        yield {"css": f"{cell}{tag_of(element.getparent())} > {tag_of(element)}{ending}"}
    if not cell and (is_flat or not chain) and not spot.attribute:
        yield {"xpath": "."}
    if not chain and not cell and spot.attribute:
        yield {"xpath": f"@{spot.attribute}"}
    whole = [spot.element, *spot.element.iterancestors()]
    if path := _path(whole[: whole.index(block)], spot.attribute):
        yield {"xpath": path}


def _between(block: Element, later: Element) -> Iterator[Element]:
    for one in block.itersiblings("*"):
        if one is later:
            return
        yield one


def _path(chain: list[Element], attribute: str | None) -> str:
    steps = [f"{tag_of(one)}[{nth(one)}]" for one in reversed(chain)]
    return "/".join([*steps, f"@{attribute}"] if attribute else steps)


def finish(lookup: Lookup, spot: Spot, example: str, members: list[Element], reading: Reading) -> Lookup:
    """Narrow it to the example, if that was a part of a text, and give it its type."""
    if spot.attribute in URL_ATTRIBUTES:
        return lookup | {"type": "url"}
    values = [value for member in members if (value := value_of(lookup, member, reading))]
    if spot.is_whole:
        return lookup | _type_of(example, values)
    if kind := _type_of(example, values):
        return lookup | kind
    pattern = _around(example, reading.text(spot.element))
    values = [found[1] for value in values if (found := re.search(pattern, value, re.I))]
    path = lookup.get("xpath") or css2xpath(lookup["css"]).replace("descendant-or-self::", ".//")
    return {"layers": [{"xpath": f"normalize-space({path})"}, pattern]} | _type_of(example, values)


def _around(example: str, text: str) -> str:
    """A regex for the example's place in the text: between the nearest punctuation, or the nearest word."""
    found = re.search(r"\s*".join(map(re.escape, plain(example))), text, re.I)
    before, after = (text[: found.start()], text[found.end() :]) if found else ("", "")
    lead = re.search(r"(?:\S+|[^\w\s])\s*$", before)
    mark = re.search(r"[^\w\s]\s*$", before)
    tail = re.match(r"\s*(?:[^\w\s]|\w+)", after)
    left = _literal((mark or lead)[0]) if lead else "^"
    if not tail:
        return rf"{left}(.+)"
    if tail[0][-1].isalnum() and " " not in example.strip():
        return rf"{left}(\S+)"
    return rf"{left}(.+?)(?:{_literal(tail[0])}|$)"


def _literal(text: str) -> str:
    return re.escape(text).replace("\\ ", " ").replace("'", r"\x27")


def _type_of(example: str, values: list[str]) -> Lookup:
    """A type only if it reads every value, since an unreadable one would be lost."""

    def reads(read: Callable[[str, str | None], Any], format: str | None) -> bool:
        try:
            for value in (example, *values):
                read(value, format)
        except Unreadable:
            return False
        return True

    decimals = {len(value.partition(".")[2]) for value in values}
    is_version = _VERSION.fullmatch(example) and (len(decimals) > 1 or example.endswith("."))
    is_code = any(re.match(r"0\d|\d{12}|\d\w*[a-f]", value, re.I) and " " not in value for value in values)
    options: list[tuple[str, Callable[[str, str | None], Any], list[str]]] = []
    if re.search(r"\d\D+\d", example):
        options.append(("date", read_date, ["DMY", "MDY"]))
    if _AMOUNT.fullmatch(example) and not is_version and not is_code:
        options.append(("number", read_number, list(FORMATS)))
    for kind, read, formats in options:
        if reads(read, None):
            return {"type": kind}
        if len(fitting := [format for format in formats if reads(read, format)]) == 1 and len(example) > 7 * (
            kind == "date"
        ):
            return {"type": kind, "format": fitting[0]}
    return {}
