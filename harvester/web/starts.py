"""Start URLs, as people type them and as spreadsheets save them."""

import csv
import io
import os.path
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from harvester.errors import BadInput
from harvester.web import urls
from harvester.web.local import file_url, path_of

_BARE_HOST = re.compile(
    r"(?:[^\s/@:]+:[^\s/@]*@)?(?:(?P<plain>localhost|\d+(?:\.\d+){3}|\[[0-9a-f:]+\])"
    r"|(?:[\w-]+\.)+(?!(?:x?html?|xml|txt|csv|xlsx?|gz|pdf|jpe?g|png)\b)(?:[^\W\d_]{2,}|xn--\w+)\.?)"
    r"(?::(?P<port>\d+))?(?:[/?#]|$)",
    re.I,
)
_SCHEME = re.compile(r"(?:https?|file)://", re.I)
_URL_HEADER = re.compile(r"\W*(?:start[ _]?)?(?:urls?|links?|address|website|start)\W*$", re.I)
_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200


class Start(NamedTuple):
    url: str
    #: `user:password`, if the URL carried them.
    credentials: str | None = None


def read_start(text: str) -> Start:
    if not _SCHEME.match(text):
        if (path := Path(os.path.expanduser(text))) and os.path.exists(path):  # noqa: PTH110, PTH111
            return Start(file_url(path))
        bare = _BARE_HOST.match(text)
        if bare is None:
            shown = urls.without_credentials(text)
            raise BadInput(f"'{shown}' is neither an http(s) URL nor an existing file or folder.")
        secure = bare["port"] == "443" or not (bare["plain"] or bare["port"])
        text = f"{'https' if secure else 'http'}://{text}"
    url = urls.parse(text)
    if url is None:
        raise BadInput(f"'{urls.without_credentials(text)}' is not a valid URL.")
    if url.protocol == "file:":
        if not (path := path_of(url.href)).exists():
            raise BadInput(f"There is no file or folder {path}.")
        return Start(file_url(path))
    credentials = f"{unquote(url.username)}:{unquote(url.password)}" if url.has_credentials() else None
    return Start(urls.bare(url), credentials)


def split_starts(text: str) -> list[Start]:
    is_one_path = os.path.exists(text)  # noqa: PTH110 (Path.exists raises on a long text)
    return [read_start(part) for part in ([text] if is_one_path else text.split())]


def read_start_file(text: str, name: str) -> Iterator[Start]:
    """One URL a line, or a table with a column of them. Titles and headers above them are passed over."""
    found = False
    for number, cell in _cells(text, name):
        if not cell or cell.startswith("#"):
            continue
        if not found and not _is_address(cell) and not _is_file(cell):
            if "://" not in cell:
                continue
        elif "\ufffd" in cell:
            raise BadInput(f"{name}, line {number}, is not UTF-8 text. Save the file as UTF-8.")
        found = True
        try:
            for part in cell.split() if len(_SCHEME.findall(cell)) > 1 else [cell]:
                yield read_start(part)
        except BadInput as error:
            raise BadInput(f"{name}, line {number}: {error}") from None
    if not found:
        raise BadInput(f"{name} holds no URL. Give one a line, or a CSV with a column of them.")


def _is_address(cell: str) -> bool:
    return bool(_SCHEME.match(cell) or _BARE_HOST.match(cell))


def _is_file(cell: str) -> bool:
    return ("/" in cell or "." in cell) and os.path.exists(cell)  # noqa: PTH110


def _cells(text: str, name: str) -> Iterator[tuple[int, str]]:
    lines = (line.strip(" \n") for line in io.StringIO(text))
    sample = list(islice((line for line in lines if line.strip() and line[0] != "#"), _SAMPLE_LINES))
    separator = _separator(sample, name)
    if separator is None:
        for number, line in enumerate(io.StringIO(text), 1):
            yield number, line.strip().strip('"')
        return
    column = _column(list(csv.reader(sample, delimiter=separator, skipinitialspace=True)), name)
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in rows:
            if len(row) > column and not row[0].startswith("#"):
                yield rows.line_num, row[column].strip()
    except csv.Error as error:
        raise BadInput(f"{name}, line {rows.line_num}: {error}.") from None


def _separator(sample: list[str], name: str) -> str | None:
    """None for a plain list, whose URLs may hold commas and semicolons of their own."""
    first = next((n for n, line in enumerate(sample) if _holds_address(line)), len(sample))
    header, body = (
        sample[first - 1] if first else "",
        [line for line in sample[first:] if _holds_address(line)],
    )
    common = [mark for mark in _SEPARATORS if body and 2 * sum(mark in line for line in body) > len(body)]
    if not common or (_URL_HEADER.match(header) and not any(mark in header for mark in common)):
        return None
    for mark in common:
        if mark in header:
            return mark
    mark = common[0]
    if any(not _is_address(line) or re.search(rf"\s|\"|\{mark}$", line) for line in body):
        return mark
    if all(mark in line for line in body) and not all(re.search(r";\w+=", line) for line in body):
        raise BadInput(
            f"In {name}, '{mark}' may part columns or belong to the URLs. "
            f"Add a first line that says which: 'url{mark}other' or just 'url'."
        )
    return None


def _holds_address(line: str) -> bool:
    return any(_is_address(cell.strip(' "')) for cell in re.split(f"[{_SEPARATORS}]", line))


def _column(rows: list[list[str]], name: str) -> int:
    for test in (_SCHEME.match, _is_address):
        counts = Counter(n for row in rows for n, cell in enumerate(row) if test(cell.strip()))
        if counts:
            break
    named = {n for row in rows[:10] for n, cell in enumerate(row) if _URL_HEADER.match(cell)}
    for candidates in (named & set(counts), named, set(counts)):
        if len(candidates) == 1:
            return candidates.pop()
    columns = " and ".join(str(n + 1) for n in sorted(counts))
    raise BadInput(f"In {name}, columns {columns} hold URLs. Head the one to crawl, and only that, 'url'.")
