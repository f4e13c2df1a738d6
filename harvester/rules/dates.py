"""Dates as pages write them, into ISO 8601. What could mean two things is refused, not guessed."""

import re
import unicodedata
from datetime import date, datetime
from functools import lru_cache

from harvester.rules.numbers import Unreadable

#: Besides these, a format may be a `strptime` pattern.
ORDERS = ("DMY", "MDY", "YMD")

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:size]: n for n, name in enumerate(_MONTHS, 1) for size in (3, 9)} | {"sept": 9}
_NAME = "|".join(sorted(_MONTH_NUMBERS, key=len, reverse=True))
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_UNAMBIGUOUS = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?<!\d)(?P<year>\d{4})\s*[-/.年년]\s*(?P<month>\d\d?)\s*[-/.月월]\s*(?P<day>\d\d?)(?!\d)\s*?[日号일]?",
        rf"\b{_DAY}\.?(?: of)?[ /-]?(?P<month>{_NAME})\.?,?[ /-]?(?P<year>\d{{4}})(?!\d)",
        rf"\b(?P<month>{_NAME})\.? ?{_DAY}(?:, ?| )(?P<year>\d{{4}})(?!\d)",
        r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)$",
    )
]
_NUMERIC = re.compile(r"(?<![\d.])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_TIME = re.compile(
    r"(?:T|,? (?:at )?)?(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?(?:([ap])\.?m\b\.?)? ?"
    r"(?:(Z|UTC|GMT)?([-+]\d\d(?::?\d\d)?)?)",
    re.I,
)


@lru_cache(maxsize=4096)
def read_date(text: str, format: str | None = None) -> str:
    text = unicodedata.normalize("NFKC", text[:200])
    try:
        if format and format not in ORDERS:
            moment = datetime.strptime(text, format)
            return (moment if re.search("%[HIXc]", format) else moment.date()).isoformat()
        found = [match for pattern in (*_UNAMBIGUOUS, _NUMERIC) for match in pattern.finditer(text)]
        if len(found) > 1:
            raise Unreadable("holds several dates")
        if not found:
            return _in_any_language(text)
        [match] = found
        day = _numeric(match, format) if match.re is _NUMERIC else _spelled(match)
        return _with_time(day, text[match.end() :])
    except ValueError:
        raise Unreadable(f"does not have the format {format}" if format else "is not a date") from None


def _spelled(match: re.Match[str]) -> date:
    month = _MONTH_NUMBERS.get(match["month"].lower()) or int(match["month"])
    return date(int(match["year"]), month, int(match["day"]))


def _numeric(match: re.Match[str], order: str | None) -> date:
    first, second, last = int(match[1]), int(match[3]), int(match[4])
    if order is None:
        if len(match[4]) == 2 or (first != second and max(first, second) <= 12):
            raise Unreadable("is ambiguous; set format = 'DMY', 'MDY' or 'YMD'")
        order = "MDY" if second > 12 else "DMY"
    parts = dict(zip(order, (first, second, last), strict=True))
    year = parts["Y"] if parts["Y"] > 99 else datetime.strptime(f"{parts['Y']:02}", "%y").year
    return date(year, parts["M"], parts["D"])


def _with_time(day: date, rest: str) -> str:
    if not (clock := _TIME.match(rest)):
        return day.isoformat()
    hour, minute, second, half, utc, offset = clock.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    zone = offset or ("+00:00" if utc else "")
    return datetime.fromisoformat(f"{day}T{hours:02}:{minute}:{second or '00'}{zone}").isoformat()


def _in_any_language(text: str) -> str:
    """dateparser fills in what is missing and reads "yesterday", so it gets only whole dates."""
    if not (re.search(r"(?<!\d)\d{4}(?!\d)", text) and re.search(r"(?<!\d)\d\d?(?!\d)", text)):
        raise Unreadable("is not a whole date")
    if not re.search(r"[^\W\d]{3}", text):
        raise ValueError
    import dateparser

    moment = dateparser.parse(text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    if moment is None:
        raise ValueError
    return str((moment if ":" in text else moment.date()).isoformat())
