"""The layers of a rule. Each finds blocks inside a block."""

from typing import Protocol

from harvester.rules.patterns import Groups, Pattern, TimeUp
from harvester.rules.reading import Block, Reading, Text


class Layer(Protocol):
    #: The rule and place, for messages.
    where: str
    #: As the user wrote it.
    source: str
    #: The fields that it captures, each with its group's number.
    fields: dict[str, int]

    def find(self, block: Block, reading: Reading, *, first: bool = False) -> list[tuple[Block, Groups]]:
        """Each match: the block to hand down, and its groups. `first` allows it to stop at one."""


class RegexLayer:
    def __init__(self, where: str, pattern: Pattern, group: int) -> None:
        self.where = where
        self.source = pattern.source
        self.fields = dict(pattern.names)
        self.pattern = pattern
        self._group = group

    def find(self, block: Block, reading: Reading, *, first: bool = False) -> list[tuple[Block, Groups]]:
        text = reading.source(block)
        try:
            found = self.pattern.find(text, reading.time_limit(text), first=first)
        except TimeUp as stopped:
            reading.time_up(self.where, text)
            found = stopped.found
        if isinstance(block, Text):
            found = [tuple(group and Text(group) for group in groups) for groups in found]
        return [(groups[self._group], groups) for groups in found if groups[self._group] is not None]
