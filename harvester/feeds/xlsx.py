"""Excel workbooks: typed cells, a frozen header, and nothing cut off at Excel's limits."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from harvester.feeds.exporters import TableExporter, as_json

logger = logging.getLogger(__name__)

#: Further rows go to further sheets.
MOST_ROWS = 1_048_576
#: In UTF-16 units. The rest of a longer text goes to the sheet "overflow".
LONGEST_TEXT = 32_767

_EXACT_NUMBERS = 10**15
_FIRST_YEAR = 1900
_WIDTH = 24


class XlsxExporter(TableExporter):
    def start_exporting(self) -> None:
        import xlsxwriter

        self._book = xlsxwriter.Workbook(self.file, {"constant_memory": True, "use_zip64": True})
        self._bold = self._book.add_format({"bold": True})
        self._day = self._book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._overflow: Any = None
        self._overflow_row = self._sheets = 0

    def write_header(self, columns: list[str], titles: list[str]) -> None:
        self._titles = titles
        self._dates = {place for place, name in enumerate(columns) if name in self.date_columns}
        self._next_sheet()

    def write_row(self, values: Iterable[Any]) -> None:
        if self._row == MOST_ROWS:
            self._next_sheet()
        sheet, row = self._sheet, self._row
        for column, value in enumerate(values):
            if value is None:
                continue
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, int | float) and abs(value) < _EXACT_NUMBERS:
                sheet.write_number(row, column, value)
            elif column in self._dates and (moment := _as_excel_date(value)):
                sheet.write_datetime(row, column, moment, self._moment if "T" in value else self._day)
            else:
                text = as_json(value) if isinstance(value, list | dict | tuple) else str(value)
                self._write_text(sheet, row, column, self._fit(text, column))
        self._row += 1

    def finish_exporting(self) -> None:
        super().finish_exporting()
        self._book.close()

    def _next_sheet(self) -> None:
        self._sheets += 1
        self._sheet = self._new_sheet("rows" if self._sheets == 1 else f"rows {self._sheets}", self._titles)
        self._row = 1

    def _new_sheet(self, name: str, titles: list[str]) -> Any:
        sheet = self._book.add_worksheet(name)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, max(0, len(titles) - 1), _WIDTH)
        for column, title in enumerate(titles):
            sheet.write_string(0, column, title, self._bold)
        return sheet

    @staticmethod
    def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
        # xlsxwriter takes a string of this form for its own rich-text XML, and writes it unescaped.
        if text.startswith("<r>") and text.endswith("</r>"):
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text)

    def _fit(self, text: str, column: int) -> str:
        if len(text) * 2 <= LONGEST_TEXT or len(text.encode("utf-16-le")) <= 2 * LONGEST_TEXT:
            return text
        if self._overflow is None:
            self._overflow = self._new_sheet("overflow", ["sheet", "row", "column", "text"])
            logger.warning(
                "Some texts are too long for a cell of Excel; they are whole in the sheet 'overflow'."
            )
        self._overflow_row += 1
        self._overflow.write_string(self._overflow_row, 0, self._sheet.name)
        self._overflow.write_number(self._overflow_row, 1, self._row + 1)
        self._overflow.write_string(self._overflow_row, 2, self._titles[column])
        size = LONGEST_TEXT // 2
        for piece, at in enumerate(range(0, len(text), size)):
            self._write_text(self._overflow, self._overflow_row, 3 + piece, text[at : at + size])
        return f"{text[: size - 100]}… [whole in the sheet 'overflow', row {self._overflow_row + 1}]"


def _as_excel_date(value: Any) -> datetime | None:
    """Excel has neither time zones nor dates before 1900; those stay text."""
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(value)
        if moment.tzinfo is None and moment.year >= _FIRST_YEAR:
            return moment
    return None
