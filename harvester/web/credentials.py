"""The user's headers and passwords, and the hosts that may see them."""

import re
from base64 import b64encode

from harvester.errors import BadInput
from harvester.web.scope import Scope
from harvester.web.starts import Start
from harvester.web.urls import host_of

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*([^\x00-\x08\x0a-\x1f]*)", re.ASCII)


def read_headers(text: str) -> dict[str, str]:
    headers = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            # The line itself stays out of the message, since it may hold a secret.
            if not (header := _HEADER.fullmatch(line.strip())):
                raise BadInput(f"Line {number} of headers is not of the form 'Name: value'.")
            headers[header[1].title()] = header[2]
    return headers


class Credentials:
    def __init__(self, headers: dict[str, str], scope: Scope) -> None:
        self._headers = headers
        self._scope = scope
        self._passwords: dict[str, str] = {}
        self.plain_http = False

    def note(self, start: Start) -> None:
        self.plain_http = self.plain_http or start.url.startswith("http:")
        if start.credentials:
            self._passwords[host_of(start.url)] = "Basic " + b64encode(start.credentials.encode()).decode()

    def headers_for(self, url: str) -> dict[str, str]:
        """Nothing goes to a host that the user did not name, or over http if the starts were https."""
        if not (self._headers or self._passwords) or (url.startswith("http:") and not self.plain_http):
            return {}
        host = host_of(url)
        if not self._scope.names(host):
            return {}
        password = self._passwords.get(host)
        return {"Authorization": password, **self._headers} if password else self._headers
