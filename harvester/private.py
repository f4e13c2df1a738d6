"""Every private name of Scrapy that we use. tests/test_private.py notices when one changes."""

import inspect
from collections.abc import Callable
from typing import Any

from pydispatch import dispatcher
from scrapy.crawler import Crawler


def wake(crawler: Crawler) -> None:
    """An idle engine asks the scheduler again only every five seconds."""
    if (slot := crawler.engine._slot) is not None and not slot.closing:
        slot.nextcall.schedule()


def is_heard(crawler: Crawler, signal: object) -> bool:
    """Sending a signal to nobody costs a hundredth of a page."""
    connections = dispatcher.connections
    return signal in connections.get(id(crawler.signals.sender), ()) or id(dispatcher.Any) in connections


def receivers(crawler: Crawler, signal: object, names: set[str]) -> list[tuple[Callable[..., Any], set[str]]]:
    """A signal's receivers, each with those of the names that it takes.

    Scrapy looks them up, and makes a task of each, for every single item. That costs four times what
    writing the item to a feed does.
    """
    found = []
    for receiver in dispatcher.liveReceivers(dispatcher.getAllReceivers(crawler.signals.sender, signal)):
        parameters = inspect.signature(receiver).parameters
        takes_all = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
        found.append((receiver, names if takes_all else names & parameters.keys()))
    return found
