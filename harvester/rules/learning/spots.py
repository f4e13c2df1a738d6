"""Where on a page an example value stands."""

from itertools import takewhile
from typing import NamedTuple

from harvester.rules.reading import Reading
from harvester.rules.tree import Element
from harvester.web import urls
from harvester.web.text import fold

URL_ATTRIBUTES = ("href", "src", "data-src")

_MOST_SPOTS = 40
_NOT_CONTENT = ("class", "id", "style", "name")
_UNSEEN = ("script", "style", "head")
_INLINE = ("a", "b", "code", "em", "i", "span", "strong", "tt")
_MENUS = ("nav", "aside", "footer")


class Spot(NamedTuple):
    element: Element
    attribute: str | None = None
    #: False where the value is only a part of the element's text.
    is_whole: bool = True


def plain(text: str) -> str:
    """Letter case and spacing do not survive copying from a browser."""
    return "".join(text.replace("\u200b", "").casefold().split())


def find_spots(value: str, reading: Reading) -> list[Spot]:
    """The innermost elements that hold it: first as their whole text, then as an attribute, then in part."""
    wanted = plain(value)
    whole: list[Spot] = []
    partial: list[Spot] = []
    stack = [reading.root]
    while stack:
        element = stack.pop()
        inner = [
            child
            for child in element.iterchildren("*")
            if child.tag not in _UNSEEN and wanted in _all_text(child)
        ]
        stack += reversed(inner)
        if not inner and wanted in (text := plain(reading.text(element))):
            (whole if text == wanted else partial).append(Spot(element, None, text == wanted))
    base = reading.markup.scan.base
    address = urls.resolve(value, base)
    attributes = [
        Spot(element, name)
        for element in reading.root.iter("*")
        for name, content in element.items()
        if name not in _NOT_CONTENT
        and (
            fold(content) == fold(value)
            or (
                name in URL_ATTRIBUTES
                and "#" not in content
                and address
                and urls.resolve(content, base) == address
            )
        )
    ]
    return whole[:_MOST_SPOTS] + attributes[:_MOST_SPOTS] + partial[:_MOST_SPOTS]


def prominence(spot: Spot) -> float:
    """A value may also be named in a menu, or in the middle of a sentence. Its list is seldom there."""
    chain = [spot.element, *spot.element.iterancestors()]
    inline = takewhile(lambda element: element.tag in _INLINE, chain)
    words_before = sum(
        len(element.xpath("string(preceding-sibling::text()[1])").split()) for element in inline
    )
    is_in_menu = any(element.tag in _MENUS or element.get("role") == "navigation" for element in chain)
    return (0.5 if is_in_menu else 1) * (0.25 if words_before > 1 else 1)


def _all_text(element: Element) -> str:
    return plain(element.xpath("string()"))
