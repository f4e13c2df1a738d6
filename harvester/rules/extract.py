"""Run rules over a page."""

import time
from dataclasses import dataclass
from typing import Any

from harvester.rules.fieldtypes import READERS
from harvester.rules.model import Field, Rule, RuleSet
from harvester.rules.numbers import Unreadable
from harvester.rules.patterns import TimeUp
from harvester.rules.reading import PAGE, Block, Reading, Text
from harvester.rules.records import Records, Values
from harvester.web import urls
from harvester.web.markup import Markup, TooDeep


@dataclass(frozen=True, slots=True)
class Step:
    """What one layer did on a page."""

    where: str
    source: str
    matches: int
    seconds: float
    #: The first block that it was given, if it found nothing.
    given: str | None


def extract(rules: RuleSet, markup: Markup, seconds: float, trace: list[Step] | None = None) -> Records:
    """`seconds` is the time limit of a regex on one block."""
    reading = Reading(markup, seconds)
    found = Records({}, {}, {}, [])
    for rule in rules.rules.values():
        if not applies(rule, markup.url):
            continue
        try:
            records = _records(rule, reading, found.matches.setdefault(rule.name, []), trace)
        except TooDeep as error:
            reading.note(f"rule '{rule.name}'", f"skipped a page on which {error}", "")
            continue
        if records and rule.is_detail:
            found.details[rule.name] = records[0]
        elif records:
            found.rows[rule.name] = records
    found.problems = reading.problems
    return found


def applies(rule: Rule, url: str) -> bool:
    try:
        return rule.url is None or bool(rule.url.find(url, 0.1, first=True))
    except TimeUp:
        return True  # A row too many can be removed; a lost one cannot be found.


def reads_text(rules: RuleSet, url: str) -> bool:
    """Rules read JSON, XML and plain text only at a start, or where a rule's `url` asks for it."""
    return any(rule.url and applies(rule, url) for rule in rules.rules.values())


def detail_urls(rules: RuleSet, found: Records, base: str) -> list[str]:
    links = (
        record[join.field]
        for name, records in found.rows.items()
        for join in rules.rules[name].joins
        for record in records
    )
    return [url for link in dict.fromkeys(links) if link and (url := urls.resolve(str(link), base))]


def _records(rule: Rule, reading: Reading, matches: list[int], trace: list[Step] | None) -> list[Values]:
    blocks: list[tuple[Block, dict[str, Block]]] = [(PAGE, {})]
    for layer in rule.layers:
        given, began = blocks, time.perf_counter()
        names = layer.fields.items()
        blocks = [
            (inner, captured | {name: groups[n] if n else inner for name, n in names} if names else captured)
            for block, captured in given
            for inner, groups in layer.find(block, reading)
        ]
        matches.append(len(blocks))
        if trace is not None:
            sample = reading.source(given[0][0]) if given and not blocks else None
            trace.append(Step(layer.where, layer.source, len(blocks), time.perf_counter() - began, sample))
    records = []
    for block, captured in blocks:
        if (record := _record(rule, block, captured, reading)) is not None:
            records.append(record)
            if rule.is_detail:
                break
    return records


def _record(rule: Rule, block: Block, captured: dict[str, Block], reading: Reading) -> Values | None:
    record = {}
    for field in rule.fields:
        found = _look_up(field, block, reading) if field.lookup else [captured[field.name]]
        value = _value(field, found, reading)
        if value is None:
            value = field.default
        if value is None and field.required:
            if not rule.is_detail:  # That runs on every page, and most are not its own.
                reading.note(field.where, "is required and missing, so its record was left out", "")
            return None
        record[field.name] = value
    return record


def _look_up(field: Field, block: Block, reading: Reading) -> list[Block]:
    blocks = [block]
    for layer in field.lookup:
        first = not field.all and layer is field.lookup[-1]
        blocks = [inner for outer in blocks for inner, _ in layer.find(outer, reading, first=first)]
    return blocks


def _value(field: Field, blocks: list[Block], reading: Reading) -> Any:
    """The first value that is not empty. In a list, an empty element keeps its place."""
    values = []
    for block in blocks:
        if block is None:
            continue
        try:
            value = READERS[field.type](block, reading, field.format)
        except Unreadable as error:
            reading.note(field.where, str(error), reading.text(block))
            value = None
            if not field.all:
                break
        else:
            if value is None and isinstance(block, Text):
                continue
        if field.all:
            values.append(value)
        elif value is not None:
            return value
    return values or None
