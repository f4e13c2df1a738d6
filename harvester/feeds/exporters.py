"""CSV, JSON and XML. Rows are plain dicts, which go the short way; other items go Scrapy's."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

import msgspec
from itemadapter import ItemAdapter
from scrapy import exporters
from scrapy.crawler import Crawler
from scrapy.utils.serialize import ScrapyJSONEncoder

from harvester.web.text import spreadsheet_text

_encode_json = msgspec.json.Encoder(enc_hook=ScrapyJSONEncoder().default).encode
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_NAME = re.compile(r"[^\W\d][\w.-]*")


def as_json(value: Any) -> str:
    return _encode_json(value).decode()


class TableExporter(exporters.BaseItemExporter):
    """A feed with a header: every column of the job, and any that a pipeline adds to the first row."""

    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self.file = file
        self.known_columns: list[str] = []
        self.date_columns: frozenset[str] = frozenset()
        self._columns: list[str] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: Any, **options: Any) -> Self:
        exporter = cls(file, **options)
        if delivery := getattr(crawler.spider, "delivery", None):
            exporter.known_columns, exporter.date_columns = delivery.columns, delivery.date_columns
        return exporter

    def export_item(self, item: Any) -> None:
        if type(item) is not dict:
            adapter = ItemAdapter(item)
            item = {
                name: self.serialize_field(adapter.get_field_meta(name), name, adapter[name])
                if name in adapter
                else None
                for name in adapter.field_names()
            }
        self.write_row(map(item.get, self._columns or self._begin(item)))

    def finish_exporting(self) -> None:
        if self._columns is None:
            self._begin({})

    def _begin(self, first: dict[str, Any]) -> list[str]:
        chosen = self.fields_to_export
        self._columns = list(chosen or dict.fromkeys([*self.known_columns, *first]))
        self.write_header(
            self._columns, list(chosen.values()) if isinstance(chosen, Mapping) else self._columns
        )
        return self._columns

    def write_header(self, columns: list[str], titles: list[str]) -> None:
        raise NotImplementedError

    def write_row(self, values: Iterable[Any]) -> None:
        raise NotImplementedError


class CsvExporter(TableExporter):
    """A list is a JSON array in its cell, so that it can be split again whatever its values hold."""

    def __init__(
        self, file: Any, include_headers_line: bool = True, errors: str | None = None, **options: Any
    ) -> None:
        options.pop("join_multivalued", None)
        super().__init__(file, **options)
        is_appending = file.seekable() and file.tell() > 0
        self._has_header = include_headers_line and not is_appending
        self._stream = io.TextIOWrapper(
            file, self.encoding or "utf-8", errors, newline="", write_through=True
        )
        self._writer = csv.writer(self._stream, **self._kwargs)

    def write_header(self, columns: list[str], titles: list[str]) -> None:
        if self._has_header and titles:
            self.write_row(titles)

    def write_row(self, values: Iterable[Any]) -> None:
        self._writer.writerow(
            [
                spreadsheet_text(value)
                if isinstance(value, str)
                else as_json(value)
                if isinstance(value, list | dict | tuple)
                else value
                for value in values
            ]
        )

    def finish_exporting(self) -> None:
        super().finish_exporting()
        self._stream.detach()


def _is_plain(exporter: exporters.BaseItemExporter, options: dict[str, Any]) -> bool:
    has_more = options.keys() - {"encoding", "fields_to_export", "indent"}
    return exporter.encoding == "utf-8" and not (exporter.fields_to_export or exporter.indent or has_more)


class JsonLinesExporter(exporters.JsonLinesItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self._is_plain = _is_plain(self, options)

    def export_item(self, item: Any) -> None:
        if self._is_plain and type(item) is dict:
            self.file.write(_encode_json(item) + b"\n")
        else:
            super().export_item(item)


class JsonExporter(exporters.JsonItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self._is_plain = _is_plain(self, options)

    def export_item(self, item: Any) -> None:
        if self._is_plain and type(item) is dict and not self.first_item:
            self.file.write(b",\n" + _encode_json(item))
        else:
            super().export_item(item)


class XmlExporter(exporters.XmlItemExporter):
    """Scrapy's would write `None`, control characters, and a page's own text as a tag's name."""

    def export_item(self, item: Any) -> None:
        if type(item) is dict:
            item = {_xml_name(name): _xml_value(value) for name, value in item.items()}
        super().export_item(item)


def _xml_name(name: str) -> str:
    return name if _XML_NAME.fullmatch(name) else "_" + re.sub(r"\W", "_", name)


def _xml_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_xml_value(one) for one in value]
    value = as_json(value) if isinstance(value, dict) else "" if value is None else value
    return _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value
