"""harvester outside its checkout: on scrapyd, from a wheel, and from a git URL."""

import subprocess
import sys

import pytest

from tests.support import programs
from tests.support.command import PLAIN_ENV, ROOT, read_rows, wait_for
from tests.support.scrapyd import Scrapyd, copy_checkout
from tests.support.sites import tree

RULES = """[[rule]]
name = "heading"
layers = ['<h1>(?P<text>.*?)</h1>']
"""


def test_a_job_on_scrapyd_is_cancelled_resumed_and_read_whole(serve, tmp_path, need):
    need(**{"a free port 6800": not programs.is_listening(6800)})
    site = serve(tree(400), latency=0.1)
    with Scrapyd(tmp_path) as node:
        given = {"start": site.url, "rules": RULES, "JOBDIR": tmp_path / "job", "jobid": "books"}
        node.schedule(**given)
        wait_for(lambda: len(site.hits) > 30)
        node.call("cancel.json", project="harvester", job="books")
        node.wait("books")
        assert "Exit status 3" in node.log("books")
        assert 0 < len(node.rows("books")) < 400

        node.schedule(**given, workers=2)
        wait_for(lambda: node.log("books").count("Exit status") == 2)
        assert node.log("books").endswith("Exit status 0\n")
        assert "starting another" not in node.log("books")
        assert sorted(row["text"] for row in node.rows("books")) == sorted(f"page {n}" for n in range(400))

        node.wait(bundled := node.schedule(start=site.url, rules="links", depth=0))
        assert len(node.rows(bundled)) == 5
        node.wait(wrong := node.schedule(start=site.url, rules="nothing"))
        assert node.log(wrong).endswith("Exit status 2\n")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_works_from_any_folder(tmp_path, need, source):
    need("git")

    def run(*command, **options):
        subprocess.run(
            command, **{"cwd": tmp_path, "env": PLAIN_ENV} | options, check=True, capture_output=True
        )

    project = copy_checkout(tmp_path / "checkout")
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=project)
        [package] = project.glob("dist/*.whl")
    else:
        for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m test"):
            run("git", *command.split(), cwd=project)
        package = f"git+{project.as_uri()}"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        "site",
        package,
    )
    env = PLAIN_ENV | {"PYTHONPATH": str(tmp_path / "site")}
    harvester = tmp_path / "site/bin/harvester"
    run(
        harvester,
        "crawl",
        "site",
        "-a",
        f"start={ROOT}/examples/shop",
        "-a",
        "rules=meta",
        "-s",
        "JOBDIR=job",
        "-O",
        "r.json",
        env=env,
    )
    run(harvester, "report", "job", env=env)
    assert len(read_rows(tmp_path / "r.json")) == 8
    assert "Pages by rank" in (tmp_path / "report.html").read_text("utf-8")
