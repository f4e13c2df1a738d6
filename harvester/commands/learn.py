"""`scrapy learn`: a rules file from example values."""

import argparse
import sys

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from harvester.commands._base import Sentences, add_arguments_option


class Command(Sentences, ScrapyCommand):
    def syntax(self) -> str:
        return "URL|FILE NAME=VALUE [NAME=VALUE …]"

    def short_desc(self) -> str:
        return "Print rules, learnt from the values of one entry of a list"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_arguments_option(parser)

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from harvester.extensions import summary
        from harvester.rules.learning.learner import learn

        examples = {name: value.strip() for name, _, value in (word.partition("=") for word in args[1:])}
        if not examples or not all(examples) or not all(examples.values()) or len(examples) < len(args) - 1:
            raise UsageError('give a URL or file, then each field once, as in title="Dune" price="£9.99"')
        if (page := self.fetch_one(args[0], opts)) is None:
            return
        assert page.markup
        rules, records = learn(page.markup, examples)
        sys.stdout.buffer.write(rules.encode())
        sys.stdout.flush()
        found = f"These rules find {summary.plural(len(records), 'record')} on the page. The first:"
        print(found, *summary.table(records[:5]), sep="\n", file=sys.stderr)
