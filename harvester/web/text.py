"""Text out of files and markup."""

import re
from html import unescape
from pathlib import Path

from w3lib.encoding import html_to_unicode

from harvester.errors import BadInput

# Every alternative may end at the end of the text, so that no attempt fails and the scan stays linear.
_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?+)*+(?:>|\Z)"""
_HIDDEN = re.compile(
    r"<!--(?:-?>|.*?(?:-->|\Z))|<(script|style|template)(?=[\s/>]).*?(?:</\1\s*>|\Z)", re.I | re.S
)
_TAG = re.compile(rf"<(?:/?([a-zA-Z][^\s/>]*+){_ATTRIBUTES}|[!?/][^>]*+(?:>|\Z))")
_BREAKS = """address article aside blockquote body br caption center dd details div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 head header hr legend li main menu nav ol option p pre section
    summary table tbody td tfoot th thead title tr ul"""
_GAPS = dict.fromkeys(_BREAKS.split(), " ")
# In `?a=1&copy=2`, browsers leave `&copy` alone.
_ATTRIBUTE_ENTITY = re.compile(r"&(?:#\w+;?|\w+;)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠](?!\Z)")
_SIGNED_NUMBER = re.compile(r"[-+][\d.,]+(?:[eE][-+]?\d+)?%?")


def fold(text: str) -> str:
    return " ".join(text.replace("\x00", "").split())


def text_of(markup: str) -> str:
    """What a reader sees. Blocks and line breaks part words; inline tags do not."""
    if "<" in markup:
        parts = _TAG.split(_HIDDEN.sub("", markup))
        parts[1::2] = [_GAPS.get(name.lower(), "") if name else "" for name in parts[1::2]]
        markup = "".join(parts)
    return fold(_unescape(markup))


def attribute_value(markup: str) -> str:
    return _ATTRIBUTE_ENTITY.sub(lambda match: _unescape(match[0]), markup)


def _unescape(text: str) -> str:
    try:
        return unescape(text)
    except ValueError:  # int() refuses a character reference with thousands of digits.
        return unescape(re.sub(r"&#\d{20,};?", "\ufffd", text))


def read_text(path: str, what: str) -> str:
    """A file of the user's, in UTF-8 or with a byte-order mark. Other bytes become U+FFFD."""
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {what} {path}: {error.strerror}.") from None
    text = html_to_unicode("charset=utf-8", data)[1]
    if "\x00" in text:
        raise BadInput(f"The {what} {path} is not a text file. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """A page must not steer the terminal or forge a line in a log."""
    return _CONTROL.sub("\ufffd", text)


def spreadsheet_text(cell: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula. Signed numbers stay numbers."""
    return "'" + cell if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell
