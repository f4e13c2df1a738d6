"""A real scrapyd, with this project deployed to it from a copy of the checkout."""

import json
import shutil
import subprocess
import urllib.parse
import urllib.request
from contextlib import ExitStack

from tests.support import programs
from tests.support.command import BIN, PLAIN_ENV, ROOT, wait_for

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def copy_checkout(folder):
    """Builds leave files behind, so they run in a copy."""
    folder.mkdir()
    for name in ("scrapy.cfg", "setup.py", "pyproject.toml", "requirements.txt", "README.md"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "harvester", folder / "harvester", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


class Scrapyd:
    def __init__(self, folder, address="127.0.0.1", port=6800, prefix=(), env=None):
        self.folder = folder / f"scrapyd-{address}"
        self.folder.mkdir()
        self.url = f"http://{address}:{port}"
        settings = (
            f"bind_address={address}\nhttp_port={port}\npoll_interval=0.1\nitems_dir={self.folder}/items"
        )
        (self.folder / "scrapyd.conf").write_text(f"[scrapyd]\n{settings}\n")
        self._stack = ExitStack()
        self._serving = programs.serving(
            [*prefix, BIN / "scrapyd"], port, address, cwd=self.folder, env=PLAIN_ENV | (env or {})
        )

    def __enter__(self):
        with ExitStack() as stack:
            self.process = stack.enter_context(self._serving)
            project = copy_checkout(self.folder / "checkout")
            settings = project / "scrapy.cfg"
            if self.url != "http://127.0.0.1:6800":
                settings.write_text(settings.read_text().replace("http://localhost:6800", self.url))
            subprocess.run(
                [BIN / "scrapyd-deploy"], cwd=project, env=PLAIN_ENV, capture_output=True, check=True
            )
            # scrapyd-deploy exits with 0 whatever happened.
            assert self.call("listspiders.json?project=harvester").get("spiders") == ["site"]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def get(self, path, form=None):
        data = form and urllib.parse.urlencode(form, doseq=True).encode()
        with _DIRECT.open(f"{self.url}/{path}", data, timeout=30) as response:
            return response.read().decode()

    def call(self, path, **form):
        return json.loads(self.get(path, form or None))

    def schedule(self, **given):
        """Upper-case names are settings, the others arguments."""
        settings = [f"{name}={value}" for name, value in given.items() if name.isupper()]
        arguments = {name: value for name, value in given.items() if not name.isupper()}
        return self.call("schedule.json", project="harvester", spider="site", setting=settings, **arguments)[
            "jobid"
        ]

    def wait(self, job, seconds=240):
        wait_for(lambda: self.call(f"status.json?job={job}")["currstate"] == "finished", seconds, every=0.1)

    def log(self, job):
        return self.get(f"logs/harvester/site/{job}.log")

    def rows(self, job):
        return [json.loads(line) for line in self.get(f"items/harvester/site/{job}.jl").splitlines()]
