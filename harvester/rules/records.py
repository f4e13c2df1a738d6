"""What rules took from one page, as the job stores it. Part of the job format."""

from typing import Any

import msgspec

Values = dict[str, Any]


class Problem(msgspec.Struct, array_like=True):
    #: The rule, and its layer or field.
    where: str
    what: str
    count: int
    sample: str


class Records(msgspec.Struct, array_like=True):
    #: By rule, in the page's order.
    rows: dict[str, list[Values]]
    #: The first record of each rule that is another's `detail`.
    details: dict[str, Values]
    #: By rule, the number of matches of each layer.
    matches: dict[str, list[int]]
    problems: list[Problem]


encode_records = msgspec.msgpack.Encoder().encode
decode_records = msgspec.msgpack.Decoder(Records).decode
