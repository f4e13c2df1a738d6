"""A table row's cells, each under its column's header."""

from typing import Any

from harvester.rules.numbers import Unreadable
from harvester.rules.reading import Block, Reading

_WIDEST = 1000

_Row = list[Any]


def read_cells(block: Block, reading: Reading) -> dict[str, str | None] | None:
    """None for a header row."""
    row = reading.element(block)
    table = next(row.iterancestors("table"), None) if row.tag == "tr" else None
    if table is None:
        raise Unreadable("is not a table row")
    if table not in reading.shared:
        reading.shared[table] = _read_table(table, reading)
    cells: dict[str, str | None] | None = reading.shared[table].get(row)
    return cells


def _read_table(table: Any, reading: Reading) -> dict[Any, dict[str, str | None]]:
    rows = table.xpath("*/tr")
    grid = _lay_out(rows)
    heads = 0
    while heads < len(rows) - 1 and _is_header(rows[heads], reading):
        heads += 1
    texts = {cell: reading.text(cell) for line in grid for cell in line if cell is not None}
    names: dict[str, None] = {}
    for column in range(max(map(len, grid), default=0)):
        above = (texts.get(line[column]) for line in grid[:heads] if column < len(line))
        name = " ".join(dict.fromkeys(filter(None, above))) or str(column + 1)
        names[f"{name} ({column + 1})" if name in names else name] = None
    return {
        row: {name: texts.get(cell) or None for name, cell in zip(names, line, strict=False)}
        for row, line in zip(rows[heads:], grid[heads:], strict=True)
        if any(texts.get(cell) for cell in line)
    }


def _is_header(row: Any, reading: Reading) -> bool:
    if row.getparent().tag == "thead":
        return True
    return row.find("th") is not None and not any(reading.text(cell) for cell in row.iterchildren("td"))


def _lay_out(rows: list[Any]) -> list[_Row]:
    """The cell at each place. One that spans several places stands in all of them."""
    grid: list[_Row] = []
    hanging: dict[int, tuple[Any, int]] = {}
    for row in rows:
        line = {column: cell for column, (cell, _) in hanging.items()}
        hanging = {column: (cell, left - 1) for column, (cell, left) in hanging.items() if left > 1}
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in line:
                column += 1
            height = _span(cell, "rowspan")
            for _ in range(_span(cell, "colspan") if column < _WIDEST else 1):
                line[column] = cell
                if height > 1:
                    hanging[column] = cell, height - 1
                column += 1
        grid.append([line.get(column) for column in range(max(line, default=-1) + 1)])
    return grid


def _span(cell: Any, name: str) -> int:
    value = cell.get(name, "").strip()[:6]
    return max(1, min(int(value), _WIDEST)) if value.isdecimal() else 1
