"""Numbers as pages write them. What could mean two things is refused, not guessed."""

import re
import unicodedata

#: The usual spelling of each format, by its decimal mark.
FORMATS = {"1,234.5": ".", "1.234,5": ","}

_NUMBER = re.compile(r"(?:\d+|(?<![\w.])(?=[.,]\d))(?:[.,'’]\d+| \d{3}(?!\d))*(?:e[-+]?\d{1,2}\b)?", re.I)
#: Not the hyphen of `A-4`, nor the dash of `Dune – £9`.
_MINUS = re.compile(r"(?:(?<!\w)|\b[A-Z]{3})[-−–](?:[^\w\s]\s?)?$|^\s*[-−–]\s*[^\w\s]?\s*$")
_BRACKETED = re.compile(r"\(\s*[$£€¥]\s*[\d.,]+\s*\)|\([\d.,]+\s*[$£€¥]\)")
_MULTIPLIER = re.compile(
    r"(?:[kKMB]|bn|mn)\b|\s?(?:thousand|million|billion|trillion|lakh|crore|Mio|Mrd)|\s?[千万萬亿億]",
    re.ASCII,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:_\d{3})+|(?:_\d\d)+_\d{3})")
_POINT_CURRENCY = re.compile(r"(?<!R)[$£¥₹₩元円]|USD|GBP|JPY|CNY|RMB|INR")
_SMALL_DIGITS = re.compile("[²³¹⁰-₉]")


class Unreadable(Exception):
    """Its message says why, and what would help."""


def read_number(text: str, format: str | None = None) -> int | float:
    text = unicodedata.normalize("NFKC", _SMALL_DIGITS.sub("", text[:200]))
    found = list(_NUMBER.finditer(text))
    if len(found) != 1:
        raise Unreadable("holds several numbers" if found else "is not a number")
    [number] = found
    before, after = text[: number.start()], text[number.end() :]
    if _MULTIPLIER.match(after):
        raise Unreadable("has a multiplier")
    digits, _, exponent = number[0].lower().partition("e")
    mark = FORMATS[format] if format else _decimal_mark(digits, before + after)
    whole, _, fraction = digits.partition(mark) if mark else (digits, "", "")
    whole = re.sub(r"\D", "_", whole)
    if ("_" in whole and not _GROUPED.fullmatch(whole)) or (fraction and not fraction.isdecimal()):
        raise Unreadable(f"does not have the format {format}" if format else "is not a number")
    sign = "-" if _MINUS.search(before) or _BRACKETED.fullmatch(text.strip()) else ""
    if fraction or exponent:
        return float(f"{sign}{whole or 0}.{fraction or 0}e{exponent or 0}")
    if len(whole.replace("_", "")) > 18:
        raise Unreadable("has too many digits for a number")
    return int(sign + whole)


def _decimal_mark(digits: str, around: str) -> str | None:
    marks: list[str] = re.findall(r"\D", digits)
    if not marks or marks[-1] not in ".," or marks.count(marks[-1]) > 1:
        return None
    mark = marks[-1]
    if len(marks) > 1 or not _GROUPED.fullmatch(digits.replace(mark, "_")):
        return mark
    if mark == "," and _POINT_CURRENCY.search(around):
        return None
    raise Unreadable("is ambiguous; set format = '1,234.5' or '1.234,5'")
