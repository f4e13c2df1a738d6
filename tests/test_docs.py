"""The examples in the docs, run as they stand."""

import json
import re
import shutil
import subprocess

import pytest

from harvester.arguments import NAMES
from harvester.rules.extract import extract
from harvester.rules.loader import load_rules
from harvester.web.markup import Markup
from tests.support.command import BIN, ROOT

DOCS = {path.name: path.read_text("utf-8") for path in [*(ROOT / "docs").glob("*.md")]}
RULE_EXAMPLES = re.findall(r"```html\n(.*?)```\n```toml\n(.*?)```\n```json\n(.*?)```", DOCS["rules.md"], re.S)


@pytest.mark.parametrize("number", range(DOCS["rules.md"].count("```toml")))
def test_each_example_of_the_rule_reference_gives_its_records(number):
    page, rules, records = RULE_EXAMPLES[number]
    found = extract(load_rules(rules, None), Markup("https://example.com/", page.encode()), 1)
    assert found.rows == {"rule1": json.loads(records)}


def test_the_tutorial_prints_what_it_says(scrapy, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    sessions = "".join(re.findall(r"```console\n(.*?)```", DOCS["tutorial.md"], re.S))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", sessions, re.M)
    assert len(steps) > 5
    env = scrapy.env | {"PATH": f"{BIN}:{scrapy.env['PATH']}"}
    for command, promised in steps:
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True, check=True
        )
        printed = " ".join((done.stdout + done.stderr).split())
        for line in promised.splitlines():
            assert " ".join(line.removesuffix("…").split()) in printed


def test_every_argument_is_documented_and_every_link_leads_somewhere():
    assert [name for name in NAMES if f"`{name}`" not in DOCS["crawling.md"]] == []
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (page, anchor)
