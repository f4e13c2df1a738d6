"""Errors that reach the user as one sentence and an exit status."""

import difflib
from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    FINISHED = 0
    FAILED = 1
    WRONG_CALL = 2
    UNFINISHED = 3


class HarvesterError(Exception):
    """Its message names the cause and the remedy."""

    status = Exit.FAILED


class BadInput(HarvesterError):
    status = Exit.WRONG_CALL


class DatabaseGone(HarvesterError):
    status = Exit.UNFINISHED


def suggest(word: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown name"."""
    names = {name.lower(): name for name in known}
    if near := difflib.get_close_matches(word.lower(), names, 1, 0.5):
        return f"Did you mean '{names[near[0]]}'?"
    return f"Use one of: {', '.join(names.values())}."
