"""Whether an answer is a page or a document, from its label and its first bytes."""

import re

_HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
_NO_TYPES = frozenset({"", "*/*", "unknown/unknown", "application/unknown"})
_VAGUE_TYPES = frozenset({"application/octet-stream", "binary/octet-stream"})
_TEXT_TYPE = re.compile(r"text/|.*(?:json|xml|javascript)$")
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")
_MAGIC = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(
    rb"<(?:!doctype html|html|head|body|title|meta|script|h[1-6]|div|table|frameset|p|a|br|ul)[\s>/]", re.I
)
#: A NUL beside a letter is UTF-16.
_CONTROL = re.compile(rb"(?<![ -~])\x00(?![ -~])|[\x01-\x08\x0e-\x1a\x1c-\x1f]")


def media_type(content_type: str) -> str:
    """`text/html` for `Text/HTML; charset=utf-8`. Servers that send it twice join them with a comma."""
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def may_be_html(media: str) -> bool:
    return media in _HTML_TYPES or media in _NO_TYPES or "/" not in media


def says_html(media: str) -> bool:
    return media in _HTML_TYPES


def is_vague(media: str) -> bool:
    return media in _VAGUE_TYPES


def is_text_type(media: str) -> bool:
    return _TEXT_TYPE.match(media) is not None


def has_markup(body: bytes) -> bool:
    return _MARKUP.search(body, 0, 1024) is not None


def is_known_file(body: bytes) -> bool:
    return body.startswith(_MAGIC) or body[257:262] == b"ustar"


def is_binary(body: bytes) -> bool:
    if is_known_file(body) or body.startswith(b"\x1f\x8b"):
        return True
    if body.startswith(_WIDE_MARKS):
        return False
    markup = _MARKUP.search(body, 0, 1024)
    head = body[: markup.start() if markup else 512]
    return len(_CONTROL.findall(head)) > len(head) // 50


def is_html(media: str, body: bytes) -> bool:
    if may_be_html(media):
        return not is_binary(body)
    return is_vague(media) and has_markup(body) and not is_binary(body)
