"""Settings, read once into one typed object."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from scrapy.settings import BaseSettings

from harvester.errors import BadInput, suggest

_T = TypeVar("_T", int, float)

_OURS = (
    "HARVESTER_CA_FILE",
    "HARVESTER_DATABASE",
    "HARVESTER_DOCUMENT_MAXSIZE",
    "HARVESTER_DRIP_TIME",
    "HARVESTER_HOST_PATIENCE",
    "HARVESTER_JOB",
    "HARVESTER_LONGEST_WAIT",
    "HARVESTER_REGEX_TIME",
)


@dataclass(frozen=True, slots=True)
class Options:
    database: str | None
    #: A folder, or a name in the database. None for a temporary job.
    job: str | None
    concurrency: int
    host_concurrency: int
    delay: float
    jitter: float
    slots: dict[str, dict[str, Any]]
    user_agent: str
    robots_agent: str
    obey_robots: bool
    default_headers: dict[str, str]
    verify_certificates: bool
    ca_file: str | None
    use_proxies: bool
    bind_address: str | None
    retries: int
    retry_statuses: frozenset[int]
    redirect_statuses: frozenset[int]
    most_redirects: int
    follow_refreshes: bool
    send_referrer: bool
    page_size: int
    document_size: int
    longest_url: int
    timeout: float
    drip_time: float
    host_patience: float
    longest_wait: float
    regex_time: float
    #: Whether something counts rows to stop the crawl, so that they must not lag behind it.
    counts_rows: bool

    def limit_of(self, host: str) -> int:
        return int(self._slot(host).get("concurrency", self.host_concurrency))

    def delay_of(self, host: str) -> float:
        return float(self._slot(host).get("delay", self.delay))

    def _slot(self, host: str) -> dict[str, Any]:
        return self.slots.get(host) or self.slots.get(host.rpartition(":")[0]) or {}


def database_of(settings: BaseSettings) -> str | None:
    """The environment keeps a password off the command line."""
    return settings.get("HARVESTER_DATABASE") or os.environ.get("HARVESTER_DATABASE")


def read_options(settings: BaseSettings) -> Options:
    for name in settings:
        if str(name).startswith("HARVESTER_") and name not in _OURS:
            raise BadInput(f"There is no setting {name}. {suggest(str(name), _OURS)}")

    def number(name: str, kind: Callable[[Any], _T]) -> _T:
        try:
            if (value := kind(settings[name] or 0)) >= 0:
                return value
        except ValueError:
            pass
        raise BadInput(f"{name} must be a number, 0 or more, not '{settings[name]}'.")

    def statuses(name: str) -> frozenset[int]:
        return frozenset(int(status) for status in settings.getlist(name))

    database = database_of(settings) if settings["HARVESTER_JOB"] or settings["HARVESTER_DATABASE"] else None
    if settings["HARVESTER_JOB"] and not database:
        raise BadInput("HARVESTER_JOB names a job in PostgreSQL: set HARVESTER_DATABASE too, or use JOBDIR.")
    ca_file = settings["HARVESTER_CA_FILE"] or os.environ.get("SSL_CERT_FILE")
    if ca_file and not os.path.isfile(ca_file):  # noqa: PTH113
        raise BadInput(f"There is no certificate file {ca_file}.")
    if settings.getbool("AUTOTHROTTLE_ENABLED"):
        raise BadInput(
            "Leave AUTOTHROTTLE_ENABLED off: the site spider paces each host by its latency itself."
        )
    if depth := number("DEPTH_LIMIT", int):
        raise BadInput(f"The site spider takes no DEPTH_LIMIT: give -a depth={depth}.")
    address = settings["DOWNLOAD_BIND_ADDRESS"]
    return Options(
        database=database,
        job=str(settings["HARVESTER_JOB"] or "")
        if database
        else settings["JOBDIR"] and str(settings["JOBDIR"]),
        concurrency=number("CONCURRENT_REQUESTS", int) or 1 << 20,
        host_concurrency=max(1, number("CONCURRENT_REQUESTS_PER_DOMAIN", int)),
        delay=number("DOWNLOAD_DELAY", float),
        jitter=min(1.0, number("DOWNLOAD_DELAY_JITTER", float))
        * settings.getbool("RANDOMIZE_DOWNLOAD_DELAY"),
        slots=settings.getdict("DOWNLOAD_SLOTS"),
        user_agent=settings["USER_AGENT"] or "",
        robots_agent=settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or "*",
        obey_robots=settings.getbool("ROBOTSTXT_OBEY"),
        default_headers={k.title(): v for k, v in settings.getdict("DEFAULT_REQUEST_HEADERS").items() if v},
        verify_certificates=settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
        ca_file=ca_file,
        use_proxies=settings.getbool("HTTPPROXY_ENABLED"),
        bind_address=address[0] if isinstance(address, tuple) else address,
        retries=number("RETRY_TIMES", int) * settings.getbool("RETRY_ENABLED"),
        retry_statuses=statuses("RETRY_HTTP_CODES"),
        redirect_statuses=statuses("REDIRECT_HTTP_CODES")
        if settings.getbool("REDIRECT_ENABLED")
        else frozenset(),
        most_redirects=number("REDIRECT_MAX_TIMES", int),
        follow_refreshes=settings.getbool("METAREFRESH_ENABLED"),
        send_referrer=settings.getbool("REFERER_ENABLED"),
        page_size=number("DOWNLOAD_MAXSIZE", int) or 1 << 40,
        document_size=number("HARVESTER_DOCUMENT_MAXSIZE", int) or 1 << 60,
        longest_url=number("URLLENGTH_LIMIT", int),
        timeout=number("DOWNLOAD_TIMEOUT", float) or float("inf"),
        drip_time=number("HARVESTER_DRIP_TIME", float) or float("inf"),
        host_patience=number("HARVESTER_HOST_PATIENCE", float),
        longest_wait=number("HARVESTER_LONGEST_WAIT", float),
        regex_time=number("HARVESTER_REGEX_TIME", float) or 1.0,
        counts_rows=any(
            number(f"CLOSESPIDER_{name}", float)
            for name in ("ITEMCOUNT", "PAGECOUNT_NO_ITEM", "TIMEOUT_NO_ITEM")
        ),
    )
