import re

import pytest

from harvester.errors import BadInput
from harvester.rules.loader import load_rules
from tests.rules.reading import rule

GOOD = rule("'£(?P<price>.*)'")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (rule("'a', '(b'"), "rule 'r', layer 2: '(b' is not a valid regex: missing )"),
        (rule("{ css = 'a[' }"), "rule 'r', layer 1: 'a[' is not valid CSS"),
        (rule("{ xpath = 'nope(.)' }"), "layer 1: 'nope(.)' is not valid XPath"),
        (rule("""{ xpath = "//a[re:test(., 'x')]" }"""), "use a regex layer"),
        (rule("{ regex = 'a', group = 1 }"), "has no group 1"),
        (rule("{ css = 'a', xpath = 'a' }"), "exactly one of"),
        (rule("'a'", "x = { ccs = 'a' }"), "field 'x': 'ccs' is not known. Did you mean 'css'?"),
        (rule("'a'", "x = { css = 'a', type = 'numbr' }"), "Did you mean 'number'?"),
        (rule("'a'", "x = { type = 'url' }"), "no group has that name"),
        (rule("'a'", "x = 'h3'"), "{ css = 'h3' }"),
        (rule("'a'", "x = { css = 'a', detail = 'other' }"), "there is no rule 'other'"),
        (rule("'a'", "x = { css = 'a', type = 'date', format = 'dd/mm' }"), "a date's format is"),
        (rule("'(?P<source_url>a)'"), "rename the field"),
        (rule('"\\d"'), "Put a regex in 'single quotes'"),
        (GOOD + GOOD, "Two rules have the name 'r'"),
        ("[rule]\nname = 'r'", "double brackets"),
    ],
)
def test_wrong_rules_are_refused_with_place_and_cause(rules, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        load_rules(rules, None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_gives_the_same_rules(tmp_path, encoding):
    (path := tmp_path / "r.toml").write_text(GOOD, encoding, newline="\r\n")
    assert load_rules(str(path), None).definition == load_rules(GOOD, None).definition


def test_a_file_in_a_legacy_charset_is_refused_not_misread(tmp_path):
    (path := tmp_path / "r.toml").write_text(GOOD, "cp1252")
    with pytest.raises(BadInput, match="line 3, is not UTF-8"):
        load_rules(str(path), None)
