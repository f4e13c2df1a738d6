"""Undo compression by what the bytes are. A label only says what to try."""

import re
import struct
import sys
import zlib
from collections.abc import Callable
from typing import Any

from harvester.web.media import has_markup, is_binary, is_known_file

#: Proxies compress twice; only an attack goes further than this.
MOST_WRAPPINGS = 5

_GZIP = b"\x1f\x8b\x08"
_ZSTD = b"\x28\xb5\x2f\xfd"
#: A PHP warning or a byte-order mark may stand before the stream.
_MAGIC = re.compile(re.escape(_GZIP) + b"|" + re.escape(_ZSTD))
_JUNK_BEFORE = 2048
_STEP = 1 << 16
_MEANINGFUL = re.compile(r"gzip|deflate|br|zstd")


class TooLarge(Exception):
    pass


class Damaged(Exception):
    """The stream is corrupt or cut. `part` is what came out of it before that."""

    def __init__(self, part: bytes) -> None:
        self.part = part


def is_labelled(label: str) -> bool:
    return _MEANINGFUL.search(label.lower()) is not None


def peek(start: bytes, label: str) -> bytes:
    """How the content begins, given how the body does."""
    try:
        return unpack(start[:2048], label, 4 << 20)
    except Damaged as damage:
        return damage.part
    except TooLarge:
        return start


def unpack(body: bytes, label: str, limit: int) -> bytes:
    """The page inside any wrappings. What is not compressed comes back as it is."""
    labelled = is_labelled(label)
    whole = True
    for _ in range(MOST_WRAPPINGS):
        try:
            inner = _unwrap(body, labelled, limit)
        except Damaged as damage:
            inner, whole = damage.part, False
        if inner is None:
            break
        body, labelled = inner, False
    else:
        raise Damaged(b"")
    if not whole:
        raise Damaged(body)
    return body


def unpack_document(body: bytes, label: str, limit: int, *, is_archive: bool) -> bytes:
    """A document loses one wrapping at most, and only one that the server declared. An archive keeps
    its own, which many servers declare too."""
    inner = _unwrap(body, True, limit) if is_labelled(label) else None
    return (
        body
        if inner is None or (is_archive and body.startswith(_GZIP) and not inner.startswith(_GZIP))
        else inner
    )


def _unwrap(body: bytes, labelled: bool, limit: int) -> bytes | None:
    magic = _MAGIC.search(body, 0, _JUNK_BEFORE)
    if magic and (magic.start() == 0 or not is_binary(body[: magic.start()])):
        try:
            return (_gzip if magic[0] == _GZIP else _zstd)(body[magic.start() :], limit)
        except Damaged as damage:
            if damage.part or labelled or magic.start() == 0:
                raise
    if not body or body[:1] == b"<":
        return None
    # The other formats have no mark, so the proof is that they decode. Short streams hold their text
    # as it is, so a body that looks like a page is tried too.
    part = b""
    for codec in (_zlib, _brotli, _deflate):
        for stream in dict.fromkeys((body, body.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n \t"))):
            try:
                inner = codec(stream, limit)
            except Damaged as damage:
                part = max(part, damage.part, key=lambda one: (has_markup(one), len(one)))
            else:
                if _is_plausible(inner, body):
                    return inner
    is_packed = has_markup(part) and part[:64] not in body
    if (is_packed or (labelled and is_binary(body))) and not is_known_file(body):
        raise Damaged(part)
    return None


def _is_plausible(inner: bytes, body: bytes) -> bool:
    """A few bytes of ordinary text can be a whole, tiny stream."""
    return bool(inner) and (is_binary(body) or has_markup(inner) or 2 * len(inner) > len(body) > 16)


def _pour(data: memoryview, stream: Any, out: bytearray, limit: int) -> int | None:
    """Decompress into `out`, which keeps what came before an error. Gives the length of the stream, if
    it ends. Small pieces keep `unused_data` from copying all later members."""
    for at in range(0, len(data), _STEP):
        piece = data[at : at + _STEP]
        out += stream.decompress(piece, limit + 1 - len(out))
        if len(out) > limit:
            raise TooLarge
        if stream.eof:
            return at + len(piece) - len(stream.unused_data)
    return None


def _inflate(data: memoryview, bits: int, limit: int) -> tuple[bytes, int]:
    """The content of one stream, and how many bytes the stream took."""
    stream = zlib.decompressobj(bits)
    out = bytearray()
    try:
        if used := _pour(data, stream, out, limit):
            return bytes(out), used
        # Some servers omit the checksum. If ours completes the stream, nothing else was missing.
        if bits > zlib.MAX_WBITS:
            trailer = struct.pack("<II", zlib.crc32(out), len(out))
        else:
            trailer = struct.pack(">I", zlib.adler32(out))
        if bits > 0 and not stream.decompress(trailer, 1) and stream.eof:
            return bytes(out), len(data)
    except zlib.error:
        pass
    raise Damaged(bytes(out))


def _members(
    data: bytes, magic: bytes, limit: int, read: Callable[[memoryview, int], tuple[bytes, int]]
) -> bytes:
    """Streams that follow each other are one page. Anything else after them is junk."""
    out = bytearray()
    at = 0
    while data.startswith(magic, at):
        try:
            content, used = read(memoryview(data)[at:], limit - len(out))
        except Damaged as damage:
            raise Damaged(bytes(out) + damage.part) from None
        out += content
        at += used
    return bytes(out)


def _gzip(data: bytes, limit: int) -> bytes:
    return _members(data, _GZIP, limit, lambda rest, room: _inflate(rest, zlib.MAX_WBITS + 16, room))


def _zlib(data: bytes, limit: int) -> bytes:
    return _inflate(memoryview(data), zlib.MAX_WBITS, limit)[0]


def _deflate(data: bytes, limit: int) -> bytes:
    """With neither mark nor checksum, one in some hundred of any bytes begins like a whole stream."""
    content, used = _inflate(memoryview(data), -zlib.MAX_WBITS, limit)
    if is_binary(data[used:]) and data[used:].strip(b"\x00"):
        raise Damaged(b"")
    return content


def _zstd(data: bytes, limit: int) -> bytes:
    return _members(data, _ZSTD, limit, _zstd_frame)


def _zstd_frame(data: memoryview, limit: int) -> tuple[bytes, int]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    stream = zstd.ZstdDecompressor()
    out = bytearray()
    try:
        if used := _pour(data, stream, out, limit):
            return bytes(out), used
    except zstd.ZstdError:
        pass
    raise Damaged(bytes(out))


def _brotli(data: bytes, limit: int) -> bytes:
    """The library refuses junk after the end, so the last piece is fed again byte by byte."""
    out, failed_at = _feed_brotli(data, limit, len(data))
    if failed_at is not None:
        out, failed_at = _feed_brotli(data, limit, failed_at)
    if failed_at is not None:
        raise Damaged(out)
    return out


def _feed_brotli(data: bytes, limit: int, slow_from: int) -> tuple[bytes, int | None]:
    import brotli

    stream = brotli.Decompressor()
    out = bytearray()
    at = 0
    try:
        while at < len(data) and not stream.is_finished():
            step = 1024 if at < slow_from else 1
            more = stream.process(data[at : at + step], output_buffer_limit=_STEP)
            while more:
                out += more
                if len(out) > limit:
                    raise TooLarge
                more = b"" if stream.is_finished() else stream.process(b"", output_buffer_limit=_STEP)
            at += step
    except brotli.error:
        return bytes(out), at
    return bytes(out), None if stream.is_finished() else len(data)
