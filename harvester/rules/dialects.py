"""Write a Python regex again for RE2 and for `regex`, with Python's meaning.

Both engines have their own ideas of `\\w`, letter case and `$`. So `re` parses the pattern, `re` is
asked which characters each class holds, and the engines get only explicit ranges. This is the one
module that uses the private parser of `re`.
"""

import re
import sys
from array import array
from functools import cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

Ranges = tuple[tuple[int, int], ...]

_EVERYTHING: Ranges = ((0, sys.maxunicode),)
_LAST_CASED = 0x1E943
_CHARACTER_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII | re.UNICODE
_LOOKS = {("ASSERT", 1): "=", ("ASSERT", -1): "<=", ("ASSERT_NOT", 1): "!", ("ASSERT_NOT", -1): "<!"}
_GREED = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}


class NotLinear(Exception):
    """RE2 cannot run the pattern, or would give it another meaning."""


@cache
def _characters(last: int) -> str:
    codec = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
    return array("I", range(last + 1)).tobytes().decode(codec, "surrogatepass")


@cache
def _ranges(operator: Any, argument: Any, flags: int) -> Ranges:
    """The characters that one literal, class or dot matches."""
    name = str(operator)
    if name == "ANY":
        return _EVERYTHING if flags & re.DOTALL else _complement(((10, 10),))
    if name == "NOT_LITERAL":
        return _complement(_ranges(_parser.LITERAL, argument, flags))
    if name == "LITERAL" and (not flags & re.IGNORECASE or chr(argument).lower() == chr(argument).upper()):
        return ((argument, argument),)
    if name == "IN" and argument[0][0] is _parser.NEGATE:
        return _complement(_ranges(operator, argument[1:], flags))
    members = [(operator, argument)] if name == "LITERAL" else argument
    tops = [
        sys.maxunicode if kind is _parser.CATEGORY else value if kind is _parser.LITERAL else value[1]
        for kind, value in members
    ]
    # No letter below U+0080 has another case beyond U+212A.
    last = 0x212A if max(tops) < 0x80 else _LAST_CASED if max(tops) <= _LAST_CASED else sys.maxunicode
    state = _parser.State()
    state.flags = flags
    one = _parser.SubPattern(state, [(operator, argument)])
    run = _parser.SubPattern(state, [(_parser.MAX_REPEAT, (1, _parser.MAXREPEAT, one))])
    return tuple(
        (found.start(), found.end() - 1)
        for found in _compiler.compile(run, flags).finditer(_characters(last))
    )


def _complement(ranges: Ranges) -> Ranges:
    edges = [-1, *(edge for pair in ranges for edge in pair), sys.maxunicode + 1]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return tuple((low + 1, high - 1) for low, high in gaps if low + 1 < high)


class _Writer:
    def __init__(self, source: str, flags: int) -> None:
        tree = _parser.parse(source, flags)
        self._top = tree
        self.pattern = self._sequence(tree, tree.state.flags)

    def _sequence(self, nodes: Any, flags: int) -> str:
        last = len(nodes) - 1 if nodes is self._top else -1
        return "".join(self._node(kind, value, flags, at == last) for at, (kind, value) in enumerate(nodes))

    def _node(self, operator: Any, argument: Any, flags: int, is_last: bool) -> str:
        name = str(operator)
        if name in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            argument = tuple(argument) if name == "IN" else argument
            return self._set(_ranges(operator, argument, flags & _CHARACTER_FLAGS))
        if name == "BRANCH":
            return f"(?:{'|'.join(self._sequence(branch, flags) for branch in argument[1])})"
        if name == "SUBPATTERN":
            group, added, removed, body = argument
            if added & (re.ASCII | re.UNICODE):
                flags &= ~(re.ASCII | re.UNICODE)
            return f"({'' if group else '?:'}{self._sequence(body, (flags | added) & ~removed)})"
        if name in _GREED:
            least, most, body = argument
            self._check_repeat(name, most, body)
            bound = "" if most == _parser.MAXREPEAT else most
            return f"(?:{self._sequence(body, flags)}){{{least},{bound}}}{_GREED[name]}"
        if name == "AT":
            return self._anchor(str(argument), flags, is_last)
        return self._backtracking(name, argument, flags)

    def _set(self, ranges: Ranges) -> str:
        raise NotImplementedError

    def _anchor(self, name: str, flags: int, is_last: bool) -> str:
        raise NotImplementedError

    def _check_repeat(self, name: str, most: int, body: Any) -> None:
        raise NotImplementedError

    def _backtracking(self, name: str, argument: Any, flags: int) -> str:
        raise NotImplementedError


class ForRe2(_Writer):
    #: RE2's `\b` knows only ASCII, so it is right only for text whose words are.
    needs_ascii_words = False
    #: Python's `$` also matches before a last newline. Inside a pattern, RE2's is right only without one.
    needs_no_last_newline = False
    #: At the pattern's end, RE2 takes that newline, and an extra group marks where the match ends.
    marks_end = False

    def _set(self, ranges: Ranges) -> str:
        if not ranges:
            raise NotLinear
        return "[" + "".join(rf"\x{{{low:x}}}-\x{{{high:x}}}" for low, high in ranges) + "]"

    def _anchor(self, name: str, flags: int, is_last: bool) -> str:
        if name == "AT_NON_BOUNDARY":
            raise NotLinear  # It would match between the bytes of one character.
        if name == "AT_BOUNDARY":
            self.needs_ascii_words |= not flags & re.ASCII
            return r"\b"
        if flags & re.MULTILINE and name in ("AT_BEGINNING", "AT_END"):
            return "(?m:^)" if name == "AT_BEGINNING" else "(?m:$)"
        if name == "AT_END" and is_last:
            self.marks_end = True
            return r"()\n?\z"
        self.needs_no_last_newline |= name == "AT_END"
        return r"\A" if name.startswith("AT_BEGINNING") else r"\z"

    def _check_repeat(self, name: str, most: int, body: Any) -> None:
        # Python lets a loop go round once more on nothing, which changes groups and even matches.
        if name == "POSSESSIVE_REPEAT" or (most > 1 and body.getwidth()[0] == 0):
            raise NotLinear

    def _backtracking(self, name: str, argument: Any, flags: int) -> str:
        raise NotLinear


class ForRegex(_Writer):
    """To be compiled with the flags V1 and DOTALL."""

    def _set(self, ranges: Ranges) -> str:
        if ranges == _EVERYTHING:
            return "."
        if not ranges:
            return "(?!)"
        if ranges[-1][1] == sys.maxunicode:
            return f"[^{self._members(_complement(ranges))}]"
        return f"[{self._members(ranges)}]"

    @staticmethod
    def _members(ranges: Ranges) -> str:
        """The engine tries members in turn, so ASCII is settled first, then the large scripts."""

        def written(part: list[tuple[int, int]]) -> str:
            return "".join(rf"\U{low:08x}" + (rf"-\U{high:08x}" if high > low else "") for low, high in part)

        wide = sorted((pair for pair in ranges if pair[0] > 0x7F), key=lambda pair: pair[0] - pair[1])
        if len(wide) < 8:
            return written(list(ranges))
        return written([pair for pair in ranges if pair[0] <= 0x7F]) + rf"[[^\x00-\x7f]&&[{written(wide)}]]"

    def _anchor(self, name: str, flags: int, is_last: bool) -> str:
        if name.endswith("BOUNDARY"):
            word_class = ((_parser.CATEGORY, _parser.CATEGORY_WORD),)
            word = self._set(_ranges(_parser.IN, word_class, flags & (re.ASCII | re.UNICODE)))
            boundary = f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"
            in_empty_text = "" if re.search(r"\B", "") else r"(?!\A\Z)"
            return boundary if name == "AT_BOUNDARY" else f"(?!{boundary}){in_empty_text}"
        if name == "AT_BEGINNING" and flags & re.MULTILINE:
            return r"(?<![^\n])"
        if name == "AT_END":
            return r"(?![^\n])" if flags & re.MULTILINE else r"(?=\n?\Z)"
        return r"\A" if name.startswith("AT_BEGINNING") else r"\Z"

    def _check_repeat(self, name: str, most: int, body: Any) -> None:
        """It runs every kind."""

    def _backtracking(self, name: str, argument: Any, flags: int) -> str:
        if name == "FAILURE":
            return "(?!)"
        if name == "ATOMIC_GROUP":
            return f"(?>{self._sequence(argument, flags)})"
        if name == "GROUPREF":
            return rf"(?{'i-f' if flags & re.IGNORECASE else ''}:\g<{argument}>)"
        if name == "GROUPREF_EXISTS":
            group, yes, no = argument
            return f"(?({group}){self._sequence(yes, flags)}|{self._sequence(no or (), flags)})"
        direction, body = argument
        return f"(?{_LOOKS[name, direction]}{self._sequence(body, flags)})"
