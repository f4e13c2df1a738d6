"""Rules, checked and ready to run."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from harvester.rules.layers import Layer
from harvester.rules.patterns import Pattern

SOURCE_COLUMNS = ("source_url", "source_rule", "source_index")


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    where: str
    #: Empty for a field that a group of the rule's layers captures.
    lookup: tuple[Layer, ...] = ()
    type: str = "text"
    format: str | None = None
    all: bool = False
    required: bool = False
    default: Any = None
    detail: str | None = None


@dataclass(frozen=True, slots=True)
class Join:
    """The page that `field` links to adds the first record of `rule`."""

    field: str
    rule: str
    #: The row's column for each field of that record.
    columns: dict[str, str]


@dataclass(slots=True)
class Rule:
    name: str
    url: Pattern | None
    layers: tuple[Layer, ...]
    fields: tuple[Field, ...]
    key: tuple[str, ...] = ()
    joins: list[Join] = field(default_factory=list)
    is_detail: bool = False

    @property
    def columns(self) -> list[str]:
        return [own.name for own in self.fields] + [
            name for join in self.joins for name in join.columns.values()
        ]


@dataclass(frozen=True)
class RuleSet:
    rules: dict[str, Rule]
    #: The rules as plain data. The job keeps it, so that it needs no file later.
    definition: dict[str, Any]

    @cached_property
    def row_rules(self) -> list[Rule]:
        return [rule for rule in self.rules.values() if not rule.is_detail]

    @cached_property
    def columns(self) -> list[str]:
        return [*dict.fromkeys(name for rule in self.row_rules for name in rule.columns), *SOURCE_COLUMNS]

    @cached_property
    def date_columns(self) -> frozenset[str]:
        dates = {
            rule.name: {own.name for own in rule.fields if own.type == "date"} for rule in self.rules.values()
        }
        joined = {
            join.columns[name] for rule in self.row_rules for join in rule.joins for name in dates[join.rule]
        }
        return frozenset(joined.union(*(dates[rule.name] for rule in self.row_rules)))
