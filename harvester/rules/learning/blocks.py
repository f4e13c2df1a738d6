"""The elements that repeat a given one, and a short selector for exactly those."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from harvester.rules.reading import Reading
from harvester.rules.selectors import SelectorLayer
from harvester.rules.tree import Element

#: Tags that are the members of a list whatever their classes say.
ITEMS = ("li", "tr", "dt", "dd", "option", "article")

_NAME = re.compile(r"[a-zA-Z_][\w-]*")
#: Classes that tell members of one list apart.
_STATE = re.compile(r"odd|even|^alt|active|selected|current|^(?:first|last)$|\d\d")
_HEADER = re.compile(r"head(?:er|ing)?(?![\w-])", re.I)
_PLAIN_TEXT = {"p", "b", "i", "em", "strong", "code", "span", "tt", "br"}


def classes_of(element: Element) -> list[str]:
    return [
        name for name in element.get("class", "").split() if _NAME.fullmatch(name) and not _STATE.search(name)
    ]


def tag_of(element: Element) -> str:
    return str(element.tag) if _NAME.fullmatch(element.tag) else "*"


def nth(element: Element) -> int:
    return 1 + sum(1 for _ in element.itersiblings(element.tag, preceding=True))


def siblings_of(block: Element, is_alike: Callable[[Element], bool]) -> list[Element]:
    """Those of its tag; and, where one parent holds several kinds, of the class that marks its kind."""
    same: list[Element] = list(block.getparent().iterchildren(block.tag))
    if not _is_header(block):
        same = [one for one in same if not _is_header(one)]
    if block.tag in ITEMS:
        return same
    own, classes = classes_of(block), {one: classes_of(one) for one in same}
    groups = [[one for one in same if name in classes[one]] for name in own]
    groups = [group for group in groups if len(group) > 1] or [[one for one in same if classes[one] == own]]
    return max(groups, key=lambda group: sum(1 if is_alike(one) else -1 for one in group))


def _is_header(element: Element) -> bool:
    """A table that is made of <div>s marks its header by a class."""
    return bool(_HEADER.search(element.get("class", "")))


def with_cousins(block: Element, siblings: list[Element]) -> list[Element]:
    """A list may be split over the rows of a grid or the letters of an index. Its other parts stand at
    the same path and are built the same way; prose lists and tables with other headers are not parts."""
    shared = set(classes_of(block)).intersection(*map(classes_of, siblings))
    build = Counter(map(_build, siblings)).most_common(1)[0][0]
    if block.tag != "tr" and not shared and set(build) <= _PLAIN_TEXT:
        return siblings
    parent = block.getparent()
    level = [parent.getroottree().getroot()]
    for step in [*reversed(list(parent.iterancestors())), parent][1:]:
        level = [
            one
            for above in level
            for one in above.iterchildren(step.tag)
            if classes_of(one) == classes_of(step)
        ]
    members = []
    for other in level:
        group = [one for one in other.iterchildren(block.tag) if shared <= set(classes_of(one))]
        is_part = 2 * sum(_build(one) == build for one in group) >= len(group) or bool(shared)
        if other is parent:
            members += siblings
        elif is_part and (block.tag != "tr" or _headers(other) == _headers(parent)):
            members += group
    return members


def _build(element: Element) -> tuple[str, ...]:
    """Its children's tags, without those of a list that it holds, and looking through a paragraph."""
    children = [child for child in element.iterchildren("*") if child.tag not in ("ul", "ol", "dl")]
    if len(children) == 1 and children[0].tag in _PLAIN_TEXT:
        return _build(children[0]) if not (element.text or "").strip() else ()
    return (
        () if (element.text or "").strip() and element.tag != "dt" else tuple(child.tag for child in children)
    )


def _headers(section: Element) -> list[str]:
    return ["".join(cell.itertext()).strip() for cell in section.xpath("../*/tr[1][not(td)]/th")]


def selector_for(
    members: list[Element], block: Element, counts: Callable[[Element], bool], reading: Reading
) -> tuple[str, int]:
    """The first selector that finds the members that count and nothing else that would, and its matches."""
    wanted = {one for one in members if counts(one)}
    known = set(members)
    for selector in _selectors(members, block):
        found = [one for one, _ in SelectorLayer("", selector, is_css=True).find(reading.root, reading)]
        if wanted.issubset(found) and not any(counts(one) for one in found if one not in known):
            break
    return selector, len(found)


def _selectors(members: list[Element], block: Element) -> Iterator[str]:
    shared = [name for name in classes_of(block) if all(name in classes_of(one) for one in members)]
    own = [f"{tag_of(block)}.{name}" for name in shared] or [tag_of(block)]
    yield from own
    path = own[0]
    ancestors = [one for one in block.iterancestors() if one.tag != "html"]
    paths = []
    for above in ancestors:
        for name in _names(above):
            yield f"{name} {own[0]}"
            yield f"{name} > {path}"
        path = f"{_step(above)} > {path}"
        paths.append(path)
    yield from paths
    # The list has no name of its own, so it goes by its place, below the nearest element that has one.
    holders = {above for one in members for above in one.iterancestors()}
    path = own[0]
    for above in ancestors:
        for name in _names(above):
            yield f"{name} > {path}"
        peers = list(above.getparent().iterchildren(above.tag))
        is_placed = len(peers) > 1 and sum(peer in holders for peer in peers) == 1
        path = (
            f"{tag_of(above)}:nth-of-type({nth(above)}) > {path}" if is_placed else f"{_step(above)} > {path}"
        )
        yield path


def _step(element: Element) -> str:
    return ".".join([tag_of(element), *classes_of(element)[:1]])


def _names(element: Element) -> list[str]:
    names = [f"{tag_of(element)}.{name}" for name in classes_of(element)]
    return [*names, f"#{element.get('id')}"] if _NAME.fullmatch(element.get("id", "")) else names
