"""The words of the summary."""

import io
import shutil
from collections.abc import Iterator
from typing import Any

from harvester.feeds.delivery import Delivery
from harvester.feeds.exporters import as_json
from harvester.job import census
from harvester.job.rows import Tally
from harvester.job.store import Job
from harvester.rules.model import RuleSet
from harvester.rules.records import Values
from harvester.web.text import fold, printable

_MOST_CAUSES = 8
_LONGEST_CELL = 60


def plural(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def of_crawl(job: Job) -> Iterator[str]:
    for title, causes in (("Failed", census.failures(job)), ("Not fetched", census.skips(job))):
        if causes:
            yield f"{title}:"
        for cause in causes[:_MOST_CAUSES]:
            detail = f" ({cause.detail})" if cause.detail else ""
            yield f"  {cause.times:,} × {cause.cause}, such as {cause.url[:200]}{detail}"
        if rest := causes[_MOST_CAUSES:]:
            yield f"  {sum(cause.times for cause in rest):,} × other causes"
    if count := census.undecodable(job):
        yield f"{plural(count, 'page')} had undecodable bytes. If text looks wrong, set -a encoding=."


def of_rules(rules: RuleSet, tally: Tally) -> Iterator[str]:
    for rule in rules.row_rules:
        if count := tally.rows[rule.name]:
            rates = ", ".join(
                f"{name} {percent(tally.filled[rule.name][name], count)}" for name in rule.columns
            )
            yield f"Rule '{rule.name}': {plural(count, 'row')}, filled: {rates}"
        elif tally.rows:
            yield f"Rule '{rule.name}': no rows; {_where_matches_stopped(rules, tally, rule.name)}"
    for (where, what), count in tally.problems.most_common(2 * _MOST_CAUSES):
        yield f"  {count:,} × {where} {what}"
        for sample, url in tally.samples[where, what]:
            yield f"      {f'{sample!r} on ' if sample else ''}{url}"


def percent(part: int, whole: int) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{min(99, max(1, round(100 * part / whole))) if 0 < part < whole else 100 * part // whole}%"


def of_output(delivery: Delivery, has_feeds: bool) -> Iterator[str]:
    if delivery.stored:
        yield f"Wrote {plural(delivery.count, 'row')} to {', '.join(delivery.stored)}."
    elif has_feeds:
        yield "The output was left as it was."
    elif delivery.preview and delivery.is_worth_keeping:
        yield from table(delivery.preview)
        yield "These are the first rows. To save them all, add -O rows.csv (or .xlsx, .json, .jsonl)."


def table(rows: list[Values], leave_out: tuple[str, ...] = ()) -> list[str]:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    columns = dict.fromkeys(name for row in rows for name in row if row[name] is not None or len(row) < 8)
    shown = [name for name in columns if name not in leave_out]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in shown:
        grid.add_column(Text(name), overflow="fold")
    for row in rows:
        grid.add_row(*(Text(_cell(row.get(name))) for name in shown))
    page = io.StringIO()
    Console(file=page, width=shutil.get_terminal_size((200, 24)).columns).print(grid)
    return [line.rstrip() for line in page.getvalue().splitlines()]


def _cell(value: Any) -> str:
    text = "" if value is None else fold(value) if isinstance(value, str) else as_json(value)
    return printable(text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…")


def why_no_answer(job: Job) -> str:
    for cause in (*census.failures(job), *census.skips(job)):
        detail = f" ({cause.detail})" if cause.detail else ""
        return f"no start gave a page. {cause.url}: {cause.cause}{detail}."
    return "the starts led to no page."


def why_no_rows(rules: RuleSet, tally: Tally, *, one_line: bool) -> str:
    lines = ["The rules matched nowhere."]
    for rule in rules.row_rules:
        lines.append(f"In rule '{rule.name}', {_where_matches_stopped(rules, tally, rule.name)}.")
        if one_line:
            parts = "  ".join(f"[{number}] {layer.source}" for number, layer in enumerate(rule.layers, 1))
            lines.append(f"Spaces split it into {plural(len(rule.layers), 'layer')}: {parts}")
            lines.append("Write a space inside a layer as \\s.")
    return "\n".join([*lines, "`scrapy try URL` with the same rules shows what each layer was given."])


def _where_matches_stopped(rules: RuleSet, tally: Tally, name: str) -> str:
    rule = rules.rules[name]
    if name not in tally.matches:
        return f"no page's URL matched '{rule.url.source}'" if rule.url else "no page had text to read"
    counts = tally.matches[name]
    if 0 not in counts:
        return "every record lacked a required field"
    at = counts.index(0)
    above = f" inside the {counts[at - 1]:,} of layer {at}" if at else ""
    return f"layer {at + 1} ({rule.layers[at].source}) found no match{above}"
