"""Both engines against `re`, on seeded random patterns and texts."""

import os
import random
import re
import warnings

import pytest

from harvester.rules.patterns import RULE_FLAGS, Pattern, TimeUp

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
LETTERS = "aab AB1\n_-中文３éÉ\u3000\u0301ſsKkİıiß\x1c²😀"
ATOMS = [
    *"aabAs1k 中éiß",
    ".",
    r"\n",
    r"\w",
    r"\W",
    r"\d",
    r"\D",
    r"\s",
    r"\S",
    "[ab]",
    "[^a]",
    r"[^\W\d]",
    "[a-z]",
    r"[\s中-龥]",
]
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\Z"]
REPEATS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{,2}?", "{2,}", "++"]
GROUPS = ["(", "(", "(", "(?:", "(?:", "(?-i:", "(?-s:", "(?m:", "(?=", "(?!", "(?<=", "(?<!", "(?>"]


def random_pattern(chance, depth=0):
    """A possessive loop stands between « and »."""
    parts = []
    for _ in range(chance.randint(1, 3)):
        pick = chance.random()
        if pick < 0.1:
            parts.append(chance.choice(ANCHORS))
            continue
        if pick < 0.4 and depth < 2:
            branches = (random_pattern(chance, depth + 1) for _ in range(chance.choice([1, 1, 2])))
            part = f"{chance.choice(GROUPS)}{'|'.join(branches)})"
        else:
            part = r"(?:\1)" if pick > 0.98 and not depth else chance.choice(ATOMS)
        repeat = chance.choice(REPEATS) if chance.random() < 0.45 else ""
        parts.append(f"«{part}»" if repeat == "++" else part + repeat)
    return "".join(parts)


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_results_do_not_depend_on_the_engine(seed):
    chance, linear = random.Random(seed), 0
    for _ in range(150):
        marked = chance.choice(["", "", "", "(?a)", "(?m)"]) + random_pattern(chance)
        source = marked.replace("«", "").replace("»", "++")
        # Python 3.11 gets the groups in `x++` wrong, but not in `(?>x+)`, which means the same.
        atomic = marked.replace("«", "(?>").replace("»", "+)")
        try:
            with warnings.catch_warnings(action="ignore"):
                python = re.compile(atomic, RULE_FLAGS)
        except re.error:
            continue
        pattern = Pattern(source)
        for _ in range(25):
            text = "".join(chance.choices(chance.choice([LETTERS, "ab \n"]), k=chance.randint(0, 10)))
            expected = [(match[0], *match.groups()) for match in python.finditer(text)]
            assert pattern.find_timed(text, 5) == expected, (source, text)
            assert pattern.find_linear(text, 5) in (None, expected), (source, text)
            assert pattern.find(text, 5, first=True) == expected[:1], (source, text)
            linear += pattern.find_linear(text, 5) is not None
    assert linear > 800


@pytest.mark.parametrize(
    ("source", "text", "found"),
    [
        (r"\w+", "图书馆，开放", ["图书馆", "开放"]),
        (r"\d+\s\d", "第１２\u3000３号", ["１２\u3000３"]),
        (r"(?:a+)+$", "a" * 9999 + "!\n", []),
    ],
)
def test_unicode_classes_and_nested_loops_run_in_linear_time(source, text, found):
    assert [groups[0] for groups in Pattern(source).find_linear(text, 5)] == found


def test_the_time_limit_keeps_the_matches_before_it():
    with pytest.raises(TimeUp) as stopped:
        Pattern(r"(?:a|aa|a)+(?=b)").find("ab " + "a" * 80, 0.05)
    assert stopped.value.found == [("a",)]
