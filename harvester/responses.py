"""Scrapy responses, and the marks that our components leave on them."""

from typing import Any

from scrapy.http import Headers, HtmlResponse, Response, TextResponse, XmlResponse

from harvester.web import media

#: Flags. The body is cut short (Scrapy's own name); it is a document's, and was not read to its end;
#: it is past a limit, and is of no use.
CUT, UNREAD, REFUSED = "dataloss", "unread", "refused"


class TitledHeaders(Headers):
    """Its names are in Title-Case, so a missing one needs no search through the others."""


def make_response(
    url: str, status: int, headers: Headers, body: bytes, flags: list[str], **more: Any
) -> Response:
    kind = media.media_type(header(headers, b"Content-Type") or "")
    shape: type[Response] = Response
    if media.says_html(kind) or (media.has_markup(body) and media.is_html(kind, body)):
        shape = HtmlResponse
    elif kind.endswith("xml"):
        shape = XmlResponse
    elif media.is_text_type(kind) or (media.may_be_html(kind) and not media.is_binary(body)):
        shape = TextResponse
    response = shape(url, status, None, body, flags, **more)
    response.headers = headers  # The constructor would copy them, name by name.
    return response


def with_body(response: Response, body: bytes, flags: list[str]) -> Response:
    """Unlike `replace`, it does not keep an encoding that was guessed from the old bytes."""
    same = {name: getattr(response, name) for name in ("request", "certificate", "ip_address", "protocol")}
    return make_response(response.url, response.status, response.headers, body, flags, **same)


def header(headers: Headers, name: bytes) -> str | None:
    """The last of that name, which must be in Title-Case."""
    values = header_values(headers, name)
    return values[-1].decode("latin-1").replace("\x00", "") or None if values else None


def header_values(headers: Headers, name: bytes) -> list[bytes]:
    return dict.get(headers, name, []) if type(headers) is TitledHeaders else headers.getlist(name)
