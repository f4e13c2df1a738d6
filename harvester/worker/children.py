"""`workers=N`: the further processes of one command. They write no feed, and end with their parent."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings

logger = logging.getLogger(__name__)

_MOST_RESTARTS = 20


class Children:
    def __init__(
        self, count: int, spider: type, arguments: dict[str, Any], settings: BaseSettings, job: str
    ) -> None:
        chosen = {
            name: settings[name]
            for name in settings
            if settings.getpriority(name) != SETTINGS_PRIORITIES["default"]
        }
        chosen = {
            name: dict(value) if isinstance(value, BaseSettings) else value for name, value in chosen.items()
        }
        chosen |= {
            "FEEDS": {},
            "FEED_URI": None,
            "JOBDIR": job,
            "LOG_LEVEL": "WARNING",
            "LOG_FILE_APPEND": True,
        }
        # They go through a pipe, since anyone can read a command line.
        self._order = (
            pickle.dumps((spider, arguments | {"refresh": "false", "_child": True}, chosen)) if count else b""
        )
        self._restarts = 0
        self._processes = [self._start() for _ in range(count)]

    def replace_dead(self) -> None:
        for place, process in enumerate(self._processes):
            if process.poll() and self._restarts < _MOST_RESTARTS:
                logger.warning(
                    "Worker process %d ended with status %d; starting another.",
                    process.pid,
                    process.returncode,
                )
                self._restarts += 1
                self._processes[place] = self._start()

    def stop(self) -> None:
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            bufsize=0,
            # On scrapyd, the path holds the egg.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )

        def send() -> None:
            with suppress(OSError):
                assert process.stdin
                process.stdin.write(self._order)

        threading.Thread(target=send, daemon=True).start()
        return process


def _main() -> None:
    from scrapy.crawler import AsyncCrawlerProcess

    from harvester.worker.process import run_spider

    spider, arguments, settings = pickle.load(sys.stdin.buffer)

    def end_with_parent() -> None:
        os.read(0, 1)
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=end_with_parent, daemon=True).start()
    sys.exit(run_spider(AsyncCrawlerProcess(Settings(settings, "cmdline")), spider, arguments)[0])


if __name__ == "__main__":
    _main()
