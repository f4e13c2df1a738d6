import subprocess
import sys

from tests.support import programs
from tests.support.command import PLAIN_ENV, ROOT


def test_three_nodes_lose_no_record_to_a_kill_a_cut_and_a_restart(need):
    need("unshare", "nsenter", "ip", "initdb", root=programs.IS_ROOT)
    drill = subprocess.run(
        [sys.executable, "-m", "tests.support.fleet", "--short"],
        cwd=ROOT,
        env=PLAIN_ENV,
        capture_output=True,
        text=True,
    )
    assert "wrote the 2,400 records" in drill.stdout, drill.stdout + drill.stderr
