"""The tree that a browser would build, as the lxml elements that parsel works on."""

import re
from typing import Any, TypeAlias

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from harvester.web.markup import check_nesting

Element: TypeAlias = Any

#: libxml2 does not know that these are void, and would put what follows inside them.
_NEWER_VOID = re.compile(r"""<(source|track|wbr|embed|keygen|bgsound)(?=[ >])(?:[^>"]++|"[^"]*+")*+>""")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_A_NAME = re.compile(r"[^\w:.@-]")
_FIRST_TAG = re.compile(r"<([a-z]+)(?=[\s>/])", re.I)
#: Outside these, a parser drops the tags of a table's parts.
_HOMES = {
    **dict.fromkeys(("td", "th"), "<table><tbody><tr id=harvester-home>"),
    "tr": "<table><tbody id=harvester-home>",
    **dict.fromkeys(("tbody", "thead", "tfoot", "caption", "colgroup", "col"), "<table id=harvester-home>"),
}


def parse_page(body: bytes) -> Element:
    if len(body) > 50_000:
        check_nesting(body)
    browser_tree = LexborHTMLParser(body)
    assert browser_tree.root is not None
    markup = _NEWER_VOID.sub(r"\g<0></\1>", browser_tree.root.html or "")
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False)
    root = etree.fromstring(markup.encode(), parser)
    # Reading lexbor's output is the quick way. But libxml2 has nesting rules of its own (no <p> in a
    # <b>) and a depth limit; the markup is balanced, so it complains whenever it applies one.
    if root is None or len(parser.error_log) or "<plaintext" in markup:
        return _copy(browser_tree.root, parser)
    if "<template" in markup:
        etree.strip_elements(root, "template", with_tail=False)
    return root


def parse_fragment(markup: str) -> Element:
    """The element that the markup is, or else one that holds it all."""
    first = _FIRST_TAG.search(markup)
    name = first[1].lower() if first else ""
    if name in ("html", "head", "body"):
        return parse_page(markup.encode())
    root = parse_page((_HOMES.get(name, "<body id=harvester-home>") + markup).encode())
    home = root.find(".//*[@id='harvester-home']")
    if home is None:
        return root
    del home.attrib["id"]
    # What does not belong in a table is moved before it, or follows its end.
    if name in _HOMES and (
        len(root[1]) > 1 or (root[1].text or "").strip() or (root[1][0].tail or "").strip()
    ):
        return root[1]
    if (
        len(home) == 1
        and isinstance(home[0].tag, str)
        and not f"{home.text or ''}{home[0].tail or ''}".strip()
    ):
        return home[0]
    return home


def markup_of(element: Element) -> str:
    return str(etree.tostring(element, method="html", encoding="unicode", with_tail=False))


def _copy(source: LexborNode, parser: Any) -> Element:
    root = parser.makeelement("html", _attributes(source))
    # Each parent stays on the stack while its children are built: lxml frees a deep element slowly
    # if none of its ancestors is referred to.
    stack: list[tuple[Element, LexborNode | None, Element]] = [(root, source.first_child, None)]
    while stack:
        parent, node, previous = stack.pop()
        while node is not None:
            if node.is_text_node:
                text = _NOT_XML.sub(" ", node.text_content or "")
                if previous is None:
                    parent.text = (parent.text or "") + text
                else:
                    previous.tail = (previous.tail or "") + text
            elif node.is_element_node and node.tag != "template":
                child = etree.SubElement(
                    parent, _NOT_A_NAME.sub("_", node.tag or "_").lower(), _attributes(node)
                )
                stack.append((parent, node.next, child))
                parent, node, previous = child, node.first_child, None
                continue
            node = node.next
    return root


def _attributes(node: LexborNode) -> dict[str, str]:
    return {
        _NOT_A_NAME.sub("_", name).lower(): _NOT_XML.sub(" ", value or "")
        for name, value in node.attributes.items()
    }
