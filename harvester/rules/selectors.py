"""CSS and XPath layers."""

import re
from typing import Any

from cssselect import SelectorError
from lxml import etree
from parsel import Selector

from harvester.rules.css import CssQuery
from harvester.rules.patterns import Groups
from harvester.rules.reading import Block, Reading, Text

#: A `//` that starts a path, outside quotes.
_FROM_ROOT = re.compile(r"""("[^"]*"|'[^']*')|((?:^|[(|,\[=])\s*)//""")
#: EXSLT's regex functions backtrack without a limit.
_NAMESPACES = {"set": "http://exslt.org/sets"}
_PROBE = Selector(text="<p>").root


class BadSelector(Exception):
    pass


class SelectorLayer:
    def __init__(self, where: str, source: str, *, is_css: bool) -> None:
        self.where = where
        self.source = source
        self.fields: dict[str, int] = {}
        if re.search(r"\bre:\w+\(", source):
            raise BadSelector("re: functions have no time limit; use a regex layer")
        try:
            self._query = CssQuery(source, _compile) if is_css else _XPathQuery(source)
        except (SelectorError, etree.XPathError, ValueError, RecursionError) as error:
            raise BadSelector(str(error)) from None
        self._is_of_page = not is_css and re.match("/(?!/)", source) is not None and "|" not in source

    def find(self, block: Block, reading: Reading, *, first: bool = False) -> list[tuple[Block, Groups]]:
        if self._is_of_page:
            if self not in reading.shared:
                reading.shared[self] = self._select(reading.root, reading)
            shared: list[tuple[Block, Groups]] = reading.shared[self]
            return shared
        return self._select(reading.element(block), reading)

    def _select(self, element: Any, reading: Reading) -> list[tuple[Block, Groups]]:
        try:
            found = self._query(element, reading.shared)
        except etree.XPathError as error:
            reading.note(self.where, f"failed: {error}", self.source)
            return []
        if not isinstance(found, list):
            return [(Text(int(found) if isinstance(found, float) and found.is_integer() else found), ())]
        return [(Text(node) if isinstance(node, str) else node, ()) for node in found]


class _XPathQuery:
    """`//h3` looks inside the block, like everything else; `/html//h3` looks at the whole page."""

    def __init__(self, source: str) -> None:
        path = _from(".//", source)
        self._path = _compile(path)
        self._itself = _try_compile(_from("self::", source)) if path != source else None

    def __call__(self, block: Any, shared: dict[Any, Any]) -> Any:
        found = self._path(block)
        return self._itself(block) if found == [] and self._itself else found


def _from(start: str, source: str) -> str:
    return _FROM_ROOT.sub(lambda match: match[1] or match[2] + start, source)


def _compile(path: str, *, smart_strings: bool = False, extensions: Any = None) -> Any:
    compiled = etree.XPath(
        path, namespaces=_NAMESPACES, extensions=extensions, regexp=False, smart_strings=smart_strings
    )
    compiled(_PROBE)  # Unknown functions and prefixes show only when it runs.
    return compiled


def _try_compile(path: str) -> Any:
    try:
        return _compile(path)
    except etree.XPathError:
        return None
