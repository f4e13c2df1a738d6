import sys
import tempfile
from pathlib import Path

from benchmarks import archives, interfaces, manners, scale, side_by_side, store

BENCHMARKS = {
    "sites": side_by_side.sites,
    "tls": side_by_side.tls,
    "rules": side_by_side.rules,
    "manners": manners.run,
    "scale": scale.run,
    "store": store.run,
    "archives": archives.run,
    "interfaces": interfaces.run,
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose among: {', '.join(BENCHMARKS)}.")
sys.stdout.reconfigure(line_buffering=True)
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n## {name}\n")
    with tempfile.TemporaryDirectory() as folder:
        BENCHMARKS[name](Path(folder))
