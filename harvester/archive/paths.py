"""File names that resemble a URL, are valid everywhere, and stay inside their folder."""

import re
import unicodedata
from hashlib import blake2b
from urllib.parse import unquote

#: In bytes. File systems allow 255 for a name, and a suffix may still be added.
_LONGEST_NAME = 120
#: macOS allows 1,024 bytes for a whole path.
_LONGEST_FOLDER = 600
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|[. ]$|^[. ]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(?=\.|$)", re.I)
#: A path begins with its host, and is a cell of index.csv.
_NOT_A_FORMULA = re.compile(r"^[-=+@]")
_EXTENSION = re.compile(r"(?<=.)\.\w{1,8}$")


def wished_path(url: str, is_html: bool) -> list[str]:
    """Folders, then the file's name. Two URLs may wish for the same; the job decides."""
    address, _, query = url.partition("?")
    host, *folders, name = address.partition("://")[2].split("/")
    name = unquote(name) or ("index.html" if is_html else "index")
    stem, extension = _split(name)
    if is_html and extension.lower() not in (".html", ".htm", ".xhtml"):
        stem, extension = name, ".html"
    if query:
        stem += "@" + unquote(query)
    parts = [_safe(_NOT_A_FORMULA.sub("_", host) or "local"), *(_safe(unquote(folder)) for folder in folders)]
    while len("/".join(parts).encode()) > _LONGEST_FOLDER:
        parts.pop()
    return [*parts, _safe(stem) + extension]


def with_mark(name: str, url: str) -> str:
    """The name to take if another URL has this one."""
    stem, extension = _split(name)
    return f"{stem}~{blake2b(url.encode(), digest_size=4).hexdigest()}{extension}"


def folded(path: str) -> str:
    """Windows and macOS take names for the same that differ in letter case or in how accents are coded."""
    return unicodedata.normalize("NFD", path).casefold()


def _split(name: str) -> tuple[str, str]:
    extension = _EXTENSION.search(name)
    return (name[: extension.start()], extension[0]) if extension else (name, "")


def _safe(name: str) -> str:
    name = _FORBIDDEN.sub("_", name.encode()[:_LONGEST_NAME].decode(errors="ignore")) or "_"
    return "_" + name if _DEVICE.match(name) else name
