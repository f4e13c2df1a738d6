"""How a download fails, and how often that is worth another try. Messages are `cause: detail`."""

import pycurl
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadCancelledError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
)
from scrapy.http import Response

from harvester.responses import CUT
from harvester.web.text import printable
from harvester.web.urls import without_credentials

_NETWORK = (CannotResolveHostError, DownloadConnectionRefusedError, DownloadFailedError, DownloadTimeoutError)
#: Resets and rate limits strike at random, so a large crawl is sure to see three in a row.
_MORE_FOR_CHANCE = 4

_TRUST = "To trust it, give its authority's certificate with -s HARVESTER_CA_FILE=ca.pem"


class Hopeless(DownloadCancelledError):
    """Another try would end the same way."""


class Interrupted(DownloadCancelledError):
    """The run is ending; the URL stays pending."""


def from_curl(code: int, message: str) -> Exception:
    message = without_credentials(message).rstrip(".")
    if code == pycurl.E_PEER_FAILED_VERIFICATION:
        return Hopeless(f"certificate refused: {message}. {_TRUST}")
    if code == pycurl.E_SSL_CACERT_BADFILE:
        return Hopeless(f"bad HARVESTER_CA_FILE: {message}")
    if code in (pycurl.E_URL_MALFORMAT, pycurl.E_UNSUPPORTED_PROTOCOL, pycurl.E_FTP_WEIRD_SERVER_REPLY):
        return Hopeless(f"not HTTP: {message}")
    if code in (pycurl.E_COULDNT_RESOLVE_HOST, pycurl.E_COULDNT_RESOLVE_PROXY):
        return CannotResolveHostError(f"no such host: {message}")
    if code == pycurl.E_COULDNT_CONNECT:
        return DownloadConnectionRefusedError(f"cannot connect: {message}")
    if code == pycurl.E_OPERATION_TIMEDOUT:
        return DownloadTimeoutError(f"timeout: {message}")
    if code == pycurl.E_SSL_CONNECT_ERROR:
        return DownloadFailedError(f"TLS failed: {message}")
    return DownloadFailedError(f"connection broken: {message}")


def is_outage(error: BaseException) -> bool:
    return isinstance(error, _NETWORK)


def describe(answer: Response | BaseException) -> str:
    if isinstance(answer, Response):
        return f"HTTP {answer.status}"
    is_ours = isinstance(answer, (*_NETWORK, Hopeless)) and ": " in str(answer)
    return printable(str(answer) if is_ours else f"{type(answer).__name__}: {answer}")


def tries_for(answer: Response | BaseException, retries: int) -> int:
    """How many more tries such an answer gets."""
    if isinstance(answer, Response):
        by_chance = answer.status in (429, 502, 503) or CUT in answer.flags
        return retries * (_MORE_FOR_CHANCE if by_chance else 1)
    return retries * (_MORE_FOR_CHANCE if isinstance(answer, DownloadFailedError) else is_outage(answer))
