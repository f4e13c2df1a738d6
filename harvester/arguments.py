"""The spider's arguments (`-a`), read once into one typed object."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from w3lib.encoding import resolve_encoding

from harvester.errors import BadInput, suggest
from harvester.rules.checker import compile_pattern
from harvester.rules.loader import load_rules
from harvester.rules.model import RuleSet
from harvester.rules.patterns import Pattern
from harvester.web import urls
from harvester.web.credentials import read_headers
from harvester.web.starts import Start, read_start_file, split_starts
from harvester.web.text import read_text

NAMES = (
    *("start", "start_file", "scope", "allow", "deny", "depth", "max_pages", "order", "rules", "layers"),
    *(
        "sitemaps",
        "headers",
        "cookies",
        "encoding",
        "traps",
        "external",
        "save",
        "warc",
        "refresh",
        "workers",
    ),
)
_MOST_WORKERS = 256
_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


@dataclass(frozen=True, slots=True)
class Arguments:
    typed_starts: list[Start] = field(repr=False)
    start_file: str | None
    start_text: str = field(repr=False)
    scope: str
    allow: Pattern | None
    deny: Pattern | None
    depth: int | None
    max_pages: int | None
    by_rank: bool
    rules: RuleSet | None
    #: Whether the rules came from `layers`.
    one_line: bool
    sitemaps: bool
    headers: dict[str, str] = field(repr=False)
    cookies: str | None
    encoding: str | None
    cut_traps: bool
    check_external: bool
    save: Path | None
    warc: Path | None
    refresh: bool
    workers: int

    def starts(self) -> Iterator[Start]:
        yield from self.typed_starts
        if self.start_file:
            yield from read_start_file(self.start_text, self.start_file)


def refuse_unknown(given: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for name in given:
        # scrapyd adds `_job`.
        if name not in known and not name.startswith("_"):
            raise BadInput(f"There is no argument '{name}'. {suggest(name, known)}")


def read_arguments(given: Mapping[str, Any]) -> Arguments:
    refuse_unknown(given, NAMES)
    text = {name: _as_text(value) for name, value in given.items() if value is not None}
    text = {name: value for name, value in text.items() if value or name in ("rules", "layers")}
    if "start" not in text and "start_file" not in text:
        raise BadInput("Say where to begin, with -a start=URL or -a start_file=FILE.")

    def choice(name: str, *words: str) -> str:
        if (word := text.get(name, words[0]).lower()) not in words:
            raise BadInput(f"{name} cannot be '{text[name]}'. {suggest(word, words)}")
        return word

    def switch(name: str) -> bool:
        if (word := text.get(name, "false").lower()) not in _TRUTH:
            raise BadInput(f"{name} must be true or false, not '{text[name]}'.")
        return _TRUTH[word]

    def count(name: str, least: int, most: int) -> int | None:
        if name not in text:
            return None
        if not (text[name].isdecimal() and len(text[name]) < 19 and least <= int(text[name]) <= most):
            raise BadInput(f"{name} must be a whole number from {least} to {most:,}, not '{text[name]}'.")
        return int(text[name])

    def pattern(name: str) -> Pattern | None:
        return compile_pattern(text[name], name, 0) if name in text else None

    def folder(name: str) -> Path | None:
        return Path(text[name]).expanduser().absolute() if name in text else None

    encoding = text.get("encoding")
    if encoding and not resolve_encoding(encoding):
        raise BadInput(f"'{encoding}' is no encoding that browsers know, such as utf-8, gbk or windows-1252.")
    scope = text.get("scope", "")
    return Arguments(
        typed_starts=split_starts(text.get("start", "")),
        start_file=text.get("start_file"),
        start_text=read_text(text["start_file"], "start_file") if "start_file" in text else "",
        scope=_prefix(scope) if "/" in scope or "." in scope else choice("scope", "site", "domain", "path"),
        allow=pattern("allow"),
        deny=pattern("deny"),
        depth=count("depth", 0, 999_999_999),
        max_pages=count("max_pages", 1, 10**15),
        by_rank=choice("order", "breadth", "rank") == "rank",
        rules=load_rules(text.get("rules"), text.get("layers")),
        one_line="layers" in text,
        sitemaps=switch("sitemaps"),
        headers=read_headers(text.get("headers", "")),
        cookies=text.get("cookies"),
        encoding=encoding and resolve_encoding(encoding),
        cut_traps=choice("traps", "cut", "follow") == "cut",
        check_external=choice("external", "skip", "check") == "check",
        save=folder("save"),
        warc=folder("warc"),
        refresh=switch("refresh"),
        workers=count("workers", 1, _MOST_WORKERS) or 1,
    )


def _as_text(value: Any) -> str:
    """Scripts pass numbers, paths and lists too."""
    return "\n".join(map(str, value)) if isinstance(value, list | tuple) else str(value).strip()


def _prefix(text: str) -> str:
    url = urls.parse(text if "://" in text else f"http://{text}")
    if url is None or url.protocol not in ("http:", "https:") or text.startswith(("/", ".")):
        raise BadInput(f"scope must be site, domain, path or the beginning of a URL, not '{text}'.")
    return urls.bare(url)
