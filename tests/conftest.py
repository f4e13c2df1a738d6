import os
import uuid

import pytest

from tests.support import programs
from tests.support.command import Scrapy
from tests.support.sites import Site


@pytest.fixture(scope="session")
def need():
    """Skips a test, saying why, unless the machine has each program, or each condition holds."""

    def check(*names, **conditions):
        missing = [name for name in names if not programs.find(name)]
        missing += [name for name, holds in conditions.items() if not holds]
        if missing:
            end = pytest.fail if os.environ.get("LEAVE_NOTHING_OUT") else pytest.skip
            end(f"left out: this machine lacks {', '.join(missing)}")

    return check


@pytest.fixture
def scrapy(tmp_path):
    command = Scrapy(tmp_path)
    yield command
    command.end_all()


@pytest.fixture
def serve():
    sites = []

    def start(routes, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture(scope="session")
def postgres(need):
    need("initdb")
    with programs.Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def job(request, tmp_path):
    """The settings that name a new job, in each database."""
    if request.param == "sqlite":
        return {"JOBDIR": str(tmp_path / "job")}
    return {"HARVESTER_DATABASE": request.getfixturevalue("postgres").url, "HARVESTER_JOB": uuid.uuid4().hex}
