"""Find the rules that the user named: a file, a bundled set, TOML text, or `layers`."""

import os.path
import tomllib
from importlib.resources import files

from harvester.errors import BadInput, suggest
from harvester.rules.checker import check_rules
from harvester.rules.model import RuleSet
from harvester.web.text import read_text

_BUNDLED = files("harvester.rules") / "bundled"


def bundled_names() -> list[str]:
    return sorted(entry.name.removesuffix(".toml") for entry in _BUNDLED.iterdir())


def load_rules(rules: str | None, layers: str | None) -> RuleSet | None:
    if rules is not None and layers is not None:
        raise BadInput("Give either rules or layers, not both.")
    if layers is not None:
        return check_rules({"rule": [{"name": "layers", "layers": layers.split()}]})
    if rules is None:
        return None
    if os.path.isfile(os.path.expanduser(rules)):  # noqa: PTH111, PTH113 (Path raises on a long text)
        return _parse(read_text(rules, "rules file"), rules)
    if rules.lower() in bundled_names():
        return _parse((_BUNDLED / f"{rules.lower()}.toml").read_text("utf-8"), rules)
    if "=" in rules or "\n" in rules:
        return _parse(rules.removeprefix("\ufeff"), "The rules")
    raise BadInput(f"There is no rules file or bundled rule set '{rules}'. {suggest(rules, bundled_names())}")


def _parse(text: str, name: str) -> RuleSet:
    if (bad := text.find("\ufffd")) >= 0:
        raise BadInput(
            f"{name}, line {text.count(chr(10), 0, bad) + 1}, is not UTF-8 text. Save it as UTF-8."
        )
    try:
        definition = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = ""
        if "\\" in str(error):
            hint = " Put a regex in 'single quotes'."
        elif any(mark in text for mark in "“”‘’"):
            hint = " Quotes must be straight, not curly."
        raise BadInput(f"{name}: not valid TOML: {error}.{hint}") from None
    return check_rules(definition)
