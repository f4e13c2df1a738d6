"""Users' regexes, which can never hang: linear time where RE2 can run them, else a time limit."""

import re
import time
import warnings
from functools import cached_property
from typing import Any

from harvester.rules.dialects import ForRe2, ForRegex, NotLinear

#: The whole match, then each group.
Groups = tuple[str | None, ...]

RULE_FLAGS = re.IGNORECASE | re.DOTALL

_WIDE_WORD = re.compile(r"[^\W\x00-\x7f]")


class TimeUp(Exception):
    """`found` holds the matches from before the time ran out."""

    def __init__(self, found: list[Groups]) -> None:
        self.found = found


class Pattern:
    def __init__(self, source: str, flags: int = RULE_FLAGS) -> None:
        """Raises `re.error` for what Python refuses."""
        try:
            with warnings.catch_warnings(action="ignore"):
                checked = re.compile(source, flags)
                self._linear = _compile_linear(source, flags)
        except (OverflowError, RecursionError, ValueError) as error:
            raise re.error(str(error)) from None
        self.source = source
        self.groups = checked.groups
        self.names = dict(checked.groupindex)
        self._flags = flags

    def find(self, text: str, seconds: float, *, first: bool = False) -> list[Groups]:
        """The matches that `re.finditer` would give, or only the first."""
        found = self.find_linear(text, seconds, first=first)
        return self.find_timed(text, seconds, first=first) if found is None else found

    def find_linear(self, text: str, seconds: float, *, first: bool = False) -> list[Groups] | None:
        """None where RE2 would not keep Python's meaning for this text."""
        if self._linear is None:
            return None
        dialect, engine = self._linear
        if dialect.needs_no_last_newline and text.endswith("\n"):
            return None
        if dialect.needs_ascii_words and not text.isascii() and _WIDE_WORD.search(text):
            return None
        # Given text, the wrapper converts every offset of every match. Bytes are several times quicker.
        data = text.encode()
        numbers = range(self.groups + 1)
        found: list[Groups] = []
        deadline = time.process_time() + seconds if len(data) > 4096 else None
        for match in engine.finditer(data):
            spans = [match.span(number) for number in numbers]
            if dialect.marks_end:
                spans[0] = (spans[0][0], match.start(self.groups + 1))
            found.append(tuple([data[start:end].decode() if start >= 0 else None for start, end in spans]))
            if first or spans[0][0] == len(data):  # The wrapper would report a match at the end twice.
                break
            # After an empty match, Python tries for a longer one at the same place.
            if spans[0][0] == spans[0][1]:
                return None
            if spans[0][1] != match.end():  # It stopped before the last newline, which RE2 has taken.
                return found + self.find_timed(text, seconds, start=len(text) - 1)
            # Each search is linear, but `a.*z|a` makes every one of them read to the end.
            if deadline and len(found) % 64 == 0 and time.process_time() > deadline + len(found) / 10_000:
                raise TimeUp(found)
        return found

    def find_timed(self, text: str, seconds: float, *, first: bool = False, start: int = 0) -> list[Groups]:
        found: list[Groups] = []
        try:
            for match in self._timed.finditer(text, start, timeout=seconds):
                found.append((match[0], *match.groups()))
                if first:
                    break
        except (TimeoutError, MemoryError):
            raise TimeUp(found) from None
        return found

    @cached_property
    def _timed(self) -> Any:
        import regex

        with warnings.catch_warnings(action="ignore"):
            return regex.compile(ForRegex(self.source, self._flags).pattern, regex.V1 | regex.DOTALL)


def _compile_linear(source: str, flags: int) -> tuple[ForRe2, Any] | None:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 64 << 20
    try:
        dialect = ForRe2(source, flags)
        return dialect, re2.compile(dialect.pattern.encode(), options)
    except (NotLinear, re2.error):
        return None
