"""One page while rules read it: its tree, built at most once, and what went wrong."""

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from harvester.rules.records import Problem
from harvester.web.markup import Markup
from harvester.web.text import fold, text_of

if TYPE_CHECKING:
    from harvester.rules.tree import Element

#: A page full of runaway blocks must not cost the time limit for each of them.
_SHORTEST_LIMIT = 0.01


class Text(str):
    """Decoded text, such as an attribute's value. A plain `str` is markup."""

    __slots__ = ()


class WholePage:
    pass


PAGE = WholePage()

#: What a layer is given and hands down: the whole page, markup, `Text` or an element.
Block: TypeAlias = Any


class Reading:
    def __init__(self, markup: Markup, seconds: float) -> None:
        self.markup = markup
        #: Results that are the same for every record of the page.
        self.shared: dict[Any, Any] = {}
        self._seconds = seconds
        self._counts: Counter[tuple[str, str]] = Counter()
        self._samples: dict[tuple[str, str], str] = {}
        self._fragment: tuple[str, Element] | None = None

    @cached_property
    def root(self) -> "Element":
        from harvester.rules.tree import parse_page

        return parse_page(self.markup.body)

    def element(self, block: Block) -> "Element":
        if block is PAGE:
            return self.root
        if not isinstance(block, str):
            return block
        if self._fragment is None or self._fragment[0] is not block:
            from harvester.rules.tree import parse_fragment

            self._fragment = block, parse_fragment(block)
        return self._fragment[1]

    def source(self, block: Block) -> str:
        """What a regex searches."""
        if isinstance(block, str):
            return block
        if block is PAGE:
            return self.markup.text
        from harvester.rules.tree import markup_of

        return markup_of(block)

    def text(self, block: Block) -> str:
        if isinstance(block, Text):
            return fold(block)
        if block is not PAGE and not isinstance(block, str) and not len(block):
            return fold(block.text or "")
        return text_of(self.source(block))

    def time_limit(self, text: str) -> float:
        """The limit is for each megabyte begun."""
        return self._seconds * (1 + (len(text) >> 20))

    def time_up(self, where: str, text: str) -> None:
        self.note(where, "reached the regex time limit", text)
        self._seconds = max(min(_SHORTEST_LIMIT, self._seconds), self._seconds / 2)

    def note(self, where: str, what: str, sample: str) -> None:
        self._counts[where, what] += 1
        self._samples.setdefault((where, what), fold(sample[:200])[:80])

    @property
    def problems(self) -> list[Problem]:
        return [Problem(*kind, count, self._samples[kind]) for kind, count in self._counts.items()]
