"""Check rules and build them. Every refusal names the rule, the layer or field, and the cause."""

import re
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from harvester.errors import BadInput, suggest
from harvester.rules import dates, numbers
from harvester.rules.fieldtypes import READERS
from harvester.rules.layers import Layer, RegexLayer
from harvester.rules.model import SOURCE_COLUMNS, Field, Join, Rule, RuleSet
from harvester.rules.patterns import RULE_FLAGS, Pattern


class _Search(msgspec.Struct):
    regex: str | None = None
    group: int | str | None = None
    css: str | None = None
    xpath: str | None = None

    def kinds(self) -> int:
        return sum(source is not None for source in (self.regex, self.css, self.xpath))


class _Field(_Search):
    layers: list[Any] | None = None
    type: str | None = None
    format: str | None = None
    all: bool = False
    required: bool = False
    default: Any = None
    detail: str | None = None


class _Rule(msgspec.Struct):
    name: str | None = None
    url: str | None = None
    layers: list[Any] = []
    fields: dict[str, Any] = {}
    key: list[str] | str = []


class _File(msgspec.Struct):
    rule: list[Any] = []


_Shape = TypeVar("_Shape", bound=msgspec.Struct)


def check_rules(definition: dict[str, Any]) -> RuleSet:
    if isinstance(definition.get("rule"), dict):
        raise BadInput("Start each rule with [[rule]], in double brackets.")
    written = _convert(definition, _File, "the rules").rule
    if not written:
        raise BadInput("The rules are empty. Start each rule with [[rule]].")
    rules: dict[str, Rule] = {}
    for number, data in enumerate(written, 1):
        rule = _rule(data, number)
        if rule.name in rules:
            raise BadInput(f"Two rules have the name '{rule.name}'.")
        rules[rule.name] = rule
    for rule in rules.values():
        _join_details(rule, rules)
        for name in rule.key:
            if name not in rule.columns:
                raise _wrong(
                    f"rule '{rule.name}'", f"its key '{name}' is no field. {suggest(name, rule.columns)}"
                )
    return RuleSet(rules, msgspec.to_builtins(definition))


def compile_pattern(source: str, where: str, flags: int = RULE_FLAGS) -> Pattern:
    try:
        return Pattern(source, flags)
    except re.error as error:
        raise _wrong(where, f"'{source}' is not a valid regex: {error}.") from None


def _wrong(where: str, cause: str) -> BadInput:
    return BadInput(f"In {where}: {cause}")


def _convert(data: Any, shape: type[_Shape], where: str) -> _Shape:
    for key in data if isinstance(data, dict) else ():
        if key not in shape.__struct_fields__:
            raise _wrong(where, f"'{key}' is not known. {suggest(key, shape.__struct_fields__)}")
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise _wrong(where, str(error).replace("`$.", "`").replace("`object`", "a { table }") + ".") from None


def _rule(data: Any, number: int) -> Rule:
    name = data.get("name", f"rule{number}") if isinstance(data, dict) else number
    where = f"rule '{name}'"
    written = _convert(data, _Rule, where)
    layers = _layers(written.layers, where, is_lookup=False)
    if not layers and not written.fields:
        raise _wrong(where, "it has neither layers nor fields.")
    fields = {own: _field(own, data, f"{where}, field '{own}'") for own, data in written.fields.items()}
    if layers:
        _name_last_groups(layers[-1], has_lookups=any(own.lookup for own in fields.values()))
    captured = dict.fromkeys(group for layer in layers for group in layer.fields)
    for own in fields.values():
        if own.lookup and own.name in captured:
            raise _wrong(own.where, "a group of that name captures it already.")
        if not own.lookup and own.name not in captured:
            raise _wrong(own.where, "no group has that name, and it has no css, xpath, regex or layers.")
    fields = {group: Field(group, f"{where}, field '{group}'") for group in captured} | fields
    for reserved in fields.keys() & SOURCE_COLUMNS:
        raise _wrong(where, f"every row has a column '{reserved}' already; rename the field.")
    url = compile_pattern(written.url, f"{where}, url") if written.url else None
    key = (written.key,) if isinstance(written.key, str) else tuple(written.key)
    return Rule(str(name), url, layers, tuple(fields.values()), key)


def _name_last_groups(layer: Layer, *, has_lookups: bool) -> None:
    groups = layer.pattern.groups if isinstance(layer, RegexLayer) else 0
    unnamed = [group for group in range(1, groups + 1) if group not in layer.fields.values()]
    numbered = {f"field{number}": group for number, group in enumerate(unnamed, 1)}
    for name in numbered.keys() & layer.fields:
        raise _wrong(layer.where, f"'{name}' is the name of an unnamed group too; rename it.")
    if not groups and not has_lookups:
        numbered = {"field1": 0}
    layer.fields = dict(sorted((layer.fields | numbered).items(), key=lambda pair: pair[1]))


def _layers(written: list[Any], where: str, *, is_lookup: bool) -> tuple[Layer, ...]:
    layers = []
    for number, data in enumerate(written, 1):
        place = f"{where}, layer {number}"
        search = _Search(regex=data) if isinstance(data, str) else _convert(data, _Search, place)
        layers.append(_layer(search, place, gives_value=is_lookup and number == len(written)))
    return tuple(layers)


def _layer(search: _Search, where: str, *, gives_value: bool) -> Layer:
    if search.kinds() != 1:
        raise _wrong(where, "give exactly one of regex, css and xpath.")
    if not (source := search.regex or search.css or search.xpath):
        raise _wrong(where, "it is empty.")
    if search.regex is None:
        from harvester.rules.selectors import BadSelector, SelectorLayer

        if search.group is not None:
            raise _wrong(where, "only a regex has a group.")
        try:
            return SelectorLayer(where, source, is_css=search.css is not None)
        except BadSelector as error:
            raise _wrong(
                where, f"'{source}' is not valid {'CSS' if search.css else 'XPath'}: {error}."
            ) from None
    pattern = compile_pattern(source, where)
    group = int(gives_value and pattern.groups > 0) if search.group is None else search.group
    number = pattern.names.get(group, -1) if isinstance(group, str) else group
    if not 0 <= number <= pattern.groups:
        raise _wrong(where, f"the regex has no group {group!r}.")
    return RegexLayer(where, pattern, number)


def _field(name: str, data: Any, where: str) -> Field:
    if isinstance(data, str):
        raise _wrong(where, f"say what '{data}' is, as in {name} = {{ css = '{data}' }}.")
    written = _convert(data, _Field, where)
    if written.layers is not None and written.kinds():
        raise _wrong(where, "give exactly one of regex, css, xpath and layers.")
    if written.kinds():
        lookup: tuple[Layer, ...] = (_layer(written, where, gives_value=True),)
    else:
        lookup = _layers(written.layers or [], where, is_lookup=True)
    kind = (written.type or ("url" if written.detail else "text")).lower()
    if kind not in READERS:
        raise _wrong(where, f"there is no type '{kind}'. {suggest(kind, READERS)}")
    if written.detail and (kind != "url" or written.all):
        raise _wrong(where, "a field with detail holds one URL, so it has type 'url' and not all.")
    if written.format is not None:
        _check_format(kind, written.format, where)
    default = msgspec.to_builtins(written.default)
    return Field(
        name, where, lookup, kind, written.format, written.all, written.required, default, written.detail
    )


def _check_format(kind: str, format: str, where: str) -> None:
    if kind not in ("number", "date"):
        raise _wrong(where, "only a number or a date has a format.")
    if kind == "number" and format not in numbers.FORMATS:
        raise _wrong(where, "a number's format is '1,234.5' or '1.234,5'.")
    if kind == "date" and format not in dates.ORDERS:
        sample = datetime.fromisoformat("2024-03-05T10:00+00:00")
        try:
            whole = datetime.strptime(sample.strftime(format), format).date() == sample.date()
        except (ValueError, re.error):
            whole = False
        if not whole:
            raise _wrong(where, "a date's format is 'DMY', 'MDY', 'YMD', or a whole date such as '%d/%m/%Y'.")


def _join_details(rule: Rule, rules: dict[str, Rule]) -> None:
    for own in rule.fields:
        if own.detail is None:
            continue
        if (other := rules.get(own.detail)) is None:
            raise _wrong(own.where, f"there is no rule '{own.detail}'. {suggest(own.detail, rules)}")
        if any(theirs.detail for theirs in other.fields):
            raise _wrong(own.where, f"rule '{other.name}' has a detail itself; details go one page deep.")
        other.is_detail = True
        taken = rule.columns
        columns = {
            theirs.name: f"{own.name}_{theirs.name}" if theirs.name in taken else theirs.name
            for theirs in other.fields
        }
        for name in set(columns.values()).intersection(taken):
            raise _wrong(own.where, f"its detail would make a second column '{name}'; rename a field.")
        rule.joins.append(Join(own.name, other.name, columns))
