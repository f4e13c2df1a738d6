"""`save=DIR`: each page as a file, and index.csv."""

import csv
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from harvester.archive.copies import Copy
from harvester.archive.paths import folded, wished_path, with_mark
from harvester.job.store import Job
from harvester.web.text import spreadsheet_text

INDEX = "index.csv"

_FOLDER = 0
_MOST_FOLDERS = 100_000


class Mirror:
    def __init__(self, job: Job, folder: Path) -> None:
        self._job = job
        self._folder = folder
        #: The folder that each wished-for folder got.
        self._folders: dict[tuple[str, ...], str] = {}
        self._made: set[str] = set()
        self._part = f"{folder}/.{os.getpid()}.part"

    def write(self, copies: Sequence[Copy]) -> None:
        """Names are committed first, so a page that a crash makes us fetch again gets the same file."""
        copies = [copy for copy in copies if (copy.page.status or 0) < 300]
        if len(self._folders) > _MOST_FOLDERS:
            self._folders, self._made = {}, set()
        paths, folders = self._job.db.write(lambda: self._reserve(copies))
        self._folders |= folders
        for copy, path in zip(copies, paths, strict=True):
            if (parent := path.rpartition("/")[0]) not in self._made:
                (self._folder / parent).mkdir(parents=True, exist_ok=True)
                self._made.add(parent)
            if isinstance(copy.body, Path):
                shutil.move(copy.body, self._part)
            else:
                with open(self._part, "wb") as file:  # noqa: PTH123
                    file.write(copy.body)
            os.replace(self._part, f"{self._folder}/{path}")  # noqa: PTH105
            copy.page.saved = path

    def write_index(self) -> None:
        sql = """SELECT id, saved, url, status, content_type, size FROM pages
                 WHERE id > ? AND round = (SELECT round FROM job) AND saved IS NOT NULL
                 ORDER BY id LIMIT 5000"""
        after = 0
        with Path(self._part).open("w", encoding="utf-8", newline="") as file:
            index = csv.writer(file)
            index.writerow(("path", "url", "status", "content_type", "size"))
            while rows := self._job.db.rows(sql, after):
                after = rows[-1][0]
                index.writerows((*row[1:4], spreadsheet_text(row[4] or ""), row[5]) for row in rows)
        Path(self._part).replace(self._folder / INDEX)

    def _reserve(self, copies: Sequence[Copy]) -> tuple[list[str], dict[tuple[str, ...], str]]:
        paths = []
        new: dict[tuple[str, ...], str] = {}
        for copy in copies:
            *wished, name = wished_path(copy.page.url, copy.is_html)
            parent = self._folder_for(tuple(wished), new)
            paths.append(self._take(parent, name, copy.key, copy.page.url))
        return paths, new

    def _folder_for(self, wished: tuple[str, ...], new: dict[tuple[str, ...], str]) -> str:
        if not wished:
            return ""
        if not (folder := self._folders.get(wished) or new.get(wished)):
            folder = new[wished] = (
                self._take(self._folder_for(wished[:-1], new), wished[-1], _FOLDER, "") + "/"
            )
        return folder

    def _take(self, parent: str, name: str, key: int, url: str) -> str:
        sql = "INSERT INTO paths VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET key = paths.key RETURNING key"
        while parent + name == INDEX or self._job.db.value(sql, folded(parent + name), key) != key:
            name = with_mark(name, url)
        return parent + name
