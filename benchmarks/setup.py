"""Installs the sites, the servers, and the other crawlers in an environment of their own."""

import subprocess
import sys
from pathlib import Path

WORK = Path(__file__).parent / ".work"
PEERS = WORK / "peers/bin/python"

SITES = {
    "openjdk-17-doc": "/usr/share/doc/openjdk-17-doc/api",
    "python3.11-doc": "/usr/share/doc/python3.11/html",
    "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
    "sqlite3-doc": "/usr/share/doc/sqlite3",
    "apache2-doc": "/usr/share/doc/apache2-doc/manual",
}
_PACKAGES = [*SITES, "iproute2", "nginx-light", "openssl", "postgresql", "wget", "wget2"]
_PEERS = ["scrapy==2.20.*", "scrapling[fetchers]==0.5.*", "crawlee[parsel]==1.11.*", "uvloop"]


def main():
    if subprocess.run(["dpkg", "--status", *_PACKAGES], capture_output=True).returncode:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", *_PACKAGES], check=True)
    if not (done := WORK / "peers/installed").exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / "peers"], check=True)
        subprocess.run([PEERS, "-m", "pip", "install", "--quiet", *_PEERS], check=True)
        done.touch()


if __name__ == "__main__":
    main()
