"""A folder on disk, read as a site."""

import mimetypes
import os
from html import escape
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

_INDEXES = ("index.html", "index.htm")


def path_of(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path).replace("\x00", "\ufffd"))


def file_url(path: Path) -> str:
    """A folder is its index page, or else ends with a slash."""
    uri = Path(os.path.normpath(path.absolute())).as_uri()
    return with_index(uri.rstrip("/") + "/") if path.is_dir() else uri


def with_index(url: str) -> str:
    """Queries select nothing on disk."""
    url = url.partition("?")[0]
    path = path_of(url)
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a long name)
        return url
    return url.rstrip("/") + "/" + next((name for name in _INDEXES if (path / name).is_file()), "")


def is_confined(url: str, root: str) -> bool:
    """Symbolic links and escaped slashes can lead out of a folder that the URL seems to be in."""
    return Path(os.path.realpath(path_of(url))).is_relative_to(os.path.realpath(path_of(root)))


def media_type_of(path: Path) -> str:
    media, packing = mimetypes.guess_type(path.name)
    return f"application/{packing}" if packing else media or "application/octet-stream"


def listing(folder: Path) -> bytes:
    names = sorted(entry.name for entry in folder.iterdir() if not entry.name.startswith("."))
    links = "".join(f'<a href="./{quote(os.fsencode(name))}"></a>' for name in names)
    return f"<meta charset=utf-8><title>{escape(folder.name)}</title>{links}".encode(errors="replace")
