"""From examples to a rules file that is known to give them."""

import json
import re
import tomllib
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from harvester.errors import HarvesterError
from harvester.rules.checker import check_rules
from harvester.rules.extract import extract
from harvester.rules.learning import blocks, fields
from harvester.rules.learning.spots import Spot, find_spots, plain, prominence
from harvester.rules.reading import Reading
from harvester.rules.records import Values
from harvester.rules.tree import Element
from harvester.web.markup import Markup

_TIME_LIMIT = 1.0
#: How many elements after a block may hold its values, as a <dd> does for its <dt>.
_FOLLOWERS = 4


class _Plan(NamedTuple):
    score: tuple[bool, bool, float]
    block: Element
    siblings: list[Element]
    spots: dict[str, Spot]


def learn(markup: Markup, examples: dict[str, str]) -> tuple[str, list[Values]]:
    """The rules file, and the records that it gives on this page."""
    reading = Reading(markup, _TIME_LIMIT)
    spots = {name: find_spots(value, reading) for name, value in examples.items()}
    for name, found in spots.items():
        if not found:
            raise HarvesterError(
                f"'{examples[name]}' is not on the page as it is served. Check its spelling; "
                "if a script adds it, use the address that the script reads."
            )
    # The rarest value says best which block is meant.
    anchor = min(spots, key=lambda name: len(spots[name]))
    plans = [plan for spot in spots[anchor] if (plan := _best_plan(anchor, spot, spots, reading))]
    for plan in sorted(plans, key=lambda plan: plan.score, reverse=True):
        if text := _write(plan, examples, reading):
            records = extract(check_rules(tomllib.loads(text)), markup, _TIME_LIMIT).rows.get("item", [])
            if any(_is_example(record, examples) for record in records):
                return text, records
    raise HarvesterError("No block of the page holds all those values. Take them from one entry of the list.")


def _best_plan(anchor: str, spot: Spot, spots: dict[str, list[Spot]], reading: Reading) -> _Plan | None:
    """Climb from the value to the element that repeats most, but not past a list's own item."""
    best, weight = None, prominence(spot)
    for block in (spot.element, *spot.element.iterancestors()):
        if block.getparent() is None:
            break
        chosen = {name: spot if name == anchor else _spot_in(block, found) for name, found in spots.items()}
        placed = {name: one for name, one in chosen.items() if one}
        if len(placed) < len(spots) or (block.tag in ("td", "th") and len(block.xpath("../../tr")) > 1):
            continue
        siblings = blocks.siblings_of(block, _likeness(block, spot.element))
        if best and len(siblings) < 2 and block.tag not in blocks.ITEMS:
            continue
        lookup = fields.best_lookup(spot, block, siblings, reading)
        count = _filled(lookup, siblings, reading)
        if count == 1 if block.tag in blocks.ITEMS else count > 1 and blocks.classes_of(block):
            count = _filled(lookup, blocks.with_cousins(block, siblings), reading)
        score = count > 1, all(one.is_whole for one in placed.values()), count * weight
        plan = _Plan(score, block, siblings, placed)
        if lookup and (best is None or (plan.score >= best.score and count > 1)):
            best = plan
        if count > 1 and block.tag in blocks.ITEMS:
            break
    return best


def _filled(lookup: fields.Lookup | None, members: list[Element], reading: Reading) -> int:
    return sum(bool(fields.value_of(lookup, one, reading)) for one in members) if lookup else 0


def _spot_in(block: Element, spots: list[Spot]) -> Spot | None:
    for home in (block, *_followers(block)):
        for spot in spots:
            if spot.element is home or home in spot.element.iterancestors():
                return spot
    return None


def _followers(block: Element) -> Iterator[Element]:
    for one in islice(block.itersiblings("*"), _FOLLOWERS):
        if one.tag == block.tag and blocks.classes_of(one) == blocks.classes_of(block):
            return
        yield one


def _likeness(block: Element, inner: Element) -> Any:
    """A test of whether an element leads down by the same tags as the block does to its value."""
    chain = [inner, *inner.iterancestors()]
    path = "/".join([".", *(blocks.tag_of(one) for one in reversed(chain[: chain.index(block)]))][:3])
    return lambda other: bool(other.xpath(path))


def _write(plan: _Plan, examples: dict[str, str], reading: Reading) -> str | None:
    members = blocks.with_cousins(plan.block, plan.siblings)
    lookups = {}
    for name, spot in plan.spots.items():
        if (lookup := fields.best_lookup(spot, plan.block, members, reading)) is None:
            return None
        lookups[name] = lookup
    first = next(iter(examples))

    def counts(element: Element) -> bool:
        return bool(fields.value_of(lookups[first], element, reading))

    selector, matches = blocks.selector_for(members, plan.block, counts, reading)
    kept = [member for member in members if counts(member)]
    lines = ["[[rule]]", 'name = "item"', f"layers = {_toml([{'css': selector}])}", "", "[rule.fields]"]
    for name, lookup in lookups.items():
        field = fields.finish(lookup, plan.spots[name], examples[name], kept, reading)
        # It keeps header rows and separators out.
        if name == first and matches > len(kept):
            field = field | {"required": True}
        key = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _toml(name)
        lines.append(f"{key} = {_toml(field)}")
    return "\n".join(lines) + "\n"


def _is_example(record: Values, examples: dict[str, str]) -> bool:
    def agrees(value: Any, example: str) -> bool:
        if not isinstance(value, str) or re.fullmatch(r"\d{4}-\d\d-\d\d(T.*)?", value):
            return value is not None  # Its type has rewritten it.
        return plain(value) == plain(example) or ("://" in value and value.endswith(example.lstrip("./")))

    return all(agrees(record[name], example) for name, example in examples.items())


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(one)}" for key, one in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)
