"""Field types: from the block that a field found to its value."""

import warnings
from collections.abc import Callable
from typing import Any

import msgspec

from harvester.rules.dates import read_date
from harvester.rules.numbers import Unreadable, read_number
from harvester.rules.reading import PAGE, Block, Reading, Text
from harvester.rules.tables import read_cells
from harvester.web import urls
from harvester.web.text import attribute_value

# trafilatura asks for it on import, for downloads that we never have it make.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")

#: Takes the block, its page and the field's `format`. Gives None for an empty block.
Reader = Callable[[Block, Reading, str | None], Any]


def _is_element(block: Block) -> bool:
    return block is not PAGE and not isinstance(block, str)


def _text(block: Block, reading: Reading, format: str | None) -> str | None:
    return reading.text(block) or None


def _html(block: Block, reading: Reading, format: str | None) -> str | None:
    return str(reading.source(block).strip()) or None


def _url(block: Block, reading: Reading, format: str | None) -> str | None:
    if _is_element(block):
        href = block.get("href") or block.get("src") or ("" if block.tag == "a" else reading.text(block))
    else:
        href = block if isinstance(block, Text) else attribute_value(reading.source(block))
    if not href.strip():
        return None
    url = urls.parse(urls.encode_query(href, reading.markup.encoding), reading.markup.scan.base)
    if url is None:
        raise Unreadable("is not a URL")
    return url.href


def _number(block: Block, reading: Reading, format: str | None) -> int | float | None:
    text = reading.text(block)
    return read_number(text, format) if text else None


def _date(block: Block, reading: Reading, format: str | None) -> str | None:
    if _is_element(block) and (stated := block.get("datetime")):
        return read_date(stated)
    text = reading.text(block)
    return read_date(text, format) if text else None


def _json(block: Block, reading: Reading, format: str | None) -> Any:
    text = "".join(block.itertext()) if _is_element(block) else str(reading.source(block))
    try:
        # Pages put raw line breaks inside strings.
        value = msgspec.json.decode(" ".join(text.splitlines())) if text.strip() else None
        msgspec.msgpack.encode(value)  # The job must be able to hold it.
    except (msgspec.MsgspecError, RecursionError, OverflowError):
        raise Unreadable("is not JSON") from None
    return value


def _markdown(block: Block, reading: Reading, format: str | None) -> str | None:
    import trafilatura

    page = f"<html>{reading.source(block)}</html>" if block is not PAGE else reading.markup.text
    try:
        return trafilatura.extract(
            page, url=reading.markup.url, output_format="markdown", include_comments=False, fast=True
        )
    except RecursionError:
        raise Unreadable("is nested too deeply") from None


def _cells(block: Block, reading: Reading, format: str | None) -> Any:
    return read_cells(block, reading)


READERS: dict[str, Reader] = {
    "text": _text,
    "html": _html,
    "url": _url,
    "number": _number,
    "date": _date,
    "json": _json,
    "markdown": _markdown,
    "cells": _cells,
}
