"""One run of a job: opens or makes it, checks that it is the same job, and holds what the run knows."""

import shutil
import tempfile
from functools import cached_property
from hashlib import blake2b
from itertools import islice
from typing import TYPE_CHECKING, Any

from harvester.arguments import Arguments
from harvester.errors import BadInput
from harvester.job import crew, frontier
from harvester.job.model import CHECK, LINK, START, Offer
from harvester.job.store import Fact, Job, connect
from harvester.options import Options
from harvester.rules.patterns import Pattern, TimeUp
from harvester.web import urls
from harvester.web.addresses import AddressGuard
from harvester.web.credentials import Credentials
from harvester.web.scope import OUT_OF_SCOPE, Scope, Test
from harvester.web.text import read_text

if TYPE_CHECKING:
    from harvester.web.cookies import Cookies

_SEED_BATCH = 20_000


class Run:
    def __init__(self, arguments: Arguments, options: Options) -> None:
        self.arguments = arguments
        self.options = options
        self.scope = Scope(
            arguments.scope, _test(arguments.allow), _test(arguments.deny), options.longest_url
        )
        self.credentials = Credentials(arguments.headers, self.scope)
        self.guard = AddressGuard(self.scope.names, self._remember_address)
        #: Facts for the next commit.
        self.news: list[Fact] = []
        self.has_cookies = False
        self._last_fact = 0
        own_cookies = self._read_cookies()
        self.is_temporary = not options.database and not options.job
        self.place = tempfile.mkdtemp(prefix="harvester-job-") if self.is_temporary else options.job or ""
        self.job = Job(connect(options.database, self.place))
        try:
            self.job.db.write(self._open)
        except BaseException:
            self.close(keep=False)
            raise
        self.learn()
        for cookie in own_cookies:
            self.cookies.add(cookie)

    @cached_property
    def cookies(self) -> "Cookies":
        from harvester.web.cookies import Cookies

        self.has_cookies = True
        return Cookies()

    def judge(self, url: str) -> tuple[int, str | None]:
        """The role of a link, and why it is not followed."""
        reason = self.scope.refusal(url)
        if reason == OUT_OF_SCOPE and self.arguments.check_external and url.startswith("http"):
            return CHECK, None
        return LINK, reason

    def widen(self, final_url: str) -> bool:
        """A start has answered from this address. True if the scope grew."""
        entry = self.scope.entry(final_url, answered=True)
        if self.scope.holds(final_url) or not self.scope.add(entry, named=False):
            return False
        self.news.append(("scope", entry, "redirect"))
        return True

    def learn(self) -> bool:
        """Take in what any worker has told the job. True if that has to do with the scope."""
        of_scope = False
        for self._last_fact, kind, name, value in self.job.facts_after(self._last_fact):  # noqa: B020
            if kind == "scope":
                self.scope.add(name, named=value == "start")
                of_scope = True
            elif kind == "address":
                self.guard.learn(name, value == "private")
            elif kind == "cookie":
                self.cookies.learn(name, value)
        return of_scope

    def close(self, *, keep: bool) -> None:
        self.job.db.close()
        if self.is_temporary and not keep:
            shutil.rmtree(self.place, ignore_errors=True)

    def _remember_address(self, host: str, private: bool) -> None:
        self.news.append(("address", host, "private" if private else "public"))

    def _read_cookies(self) -> list[Any]:
        if not (name := self.arguments.cookies):
            return []
        from harvester.web.cookies import read_cookies

        return read_cookies(read_text(name, "cookies file"), name)

    def _open(self) -> None:
        job, arguments = self.job, self.arguments
        if job.exists():
            self._resume()
        else:
            job.create({})
            job.define(self._definition(self._read_starts(seed=True)))
        job.set_limits(arguments.depth, arguments.max_pages)
        folders = {"save": arguments.save, "warc": arguments.warc}
        job.tell([("folder", name, str(folder)) for name, folder in folders.items() if folder])

    def _resume(self) -> None:
        job, stored = self.job, self.job.definition()
        # Reading a million starts takes seconds, and the same text gives the same starts.
        if self._text_digest is not None and self._text_digest == stored["start_text"]:
            starts = stored["starts"]
            self.credentials.plain_http = stored["plain_http"]
        else:
            starts = self._read_starts(seed=False)
        for name, value in self._definition(starts).items():
            if name not in ("start_text", "plain_http") and value != stored[name]:
                other = (
                    f"other {name}" if name in ("starts", "rules") else f"another '{name}' ({stored[name]})"
                )
                setting = "HARVESTER_JOB" if self.options.database else "JOBDIR"
                raise BadInput(
                    f"The job {job.db.label} was begun with {other}. "
                    f"Repeat its first command to continue it, or give a new {setting} to begin another."
                )
        is_over = not crew.bury(job.db, None) and job.standing().finished
        if is_over and (self.arguments.refresh or not job.has_answers()):
            job.begin_round()
        if not self.arguments.cut_traps:
            frontier.reconsider(
                job.db, "trap", lambda url: None if self.judge(url)[0] == LINK else OUT_OF_SCOPE
            )

    def _read_starts(self, *, seed: bool) -> str:
        """A digest that does not depend on their order."""
        keys: set[int] = set()
        entries: set[str] = set()
        starts = self.arguments.starts()
        while batch := list(islice(starts, _SEED_BATCH)):
            offers = []
            for start in batch:
                self.credentials.note(start)
                key = urls.key_of(start.url)
                keys.add(key)
                if seed:
                    entries.add(self.scope.entry(start.url, answered=False))
                    offers.append(Offer(key, start.url, urls.host_of(start.url), START, None, 0, 0, 0, 0))
            frontier.add(self.job.db, offers)
        self.job.tell([("scope", entry, "start") for entry in entries])
        return f"{sum(keys):x}"

    @cached_property
    def _text_digest(self) -> str | None:
        """None where the starts may hold a password, which is read anew on every run and never stored."""
        arguments = self.arguments
        if "@" in arguments.start_text or any(start.credentials for start in arguments.typed_starts):
            return None
        text = " ".join(start.url for start in arguments.typed_starts) + "\n" + arguments.start_text
        return blake2b(text.encode(), digest_size=16).hexdigest()

    def _definition(self, starts: str) -> dict[str, Any]:
        """What must stay the same for the job's rows to belong together."""
        arguments = self.arguments
        return {
            "starts": starts,
            "start_text": self._text_digest,
            "plain_http": self.credentials.plain_http,
            "rules": arguments.rules and arguments.rules.definition,
            "scope": arguments.scope,
            "allow": arguments.allow and arguments.allow.source,
            "deny": arguments.deny and arguments.deny.source,
            "encoding": arguments.encoding,
            "sitemaps": arguments.sitemaps,
            "external": "check" if arguments.check_external else None,
            "save": "a folder" if arguments.save else None,
            "warc": "a folder" if arguments.warc else None,
        }


def _test(pattern: Pattern | None) -> Test | None:
    """A URL on which the pattern runs out of time does not match it."""
    if pattern is None:
        return None

    def matches(url: str) -> bool:
        try:
            return bool(pattern.find(url, 0.02, first=True))
        except TimeUp:
            return False

    return matches
