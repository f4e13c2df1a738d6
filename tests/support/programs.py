"""Real servers from the system's packages."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.command import BIN, PLAIN_ENV, wait_for

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def find(name):
    postgres = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which(name, path=os.pathsep.join([str(BIN), *postgres, os.environ["PATH"], "/usr/sbin"]))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port, address="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


@contextmanager
def serving(command, port, address="127.0.0.1", **options):
    assert not is_listening(port, address), f"port {port} is taken"
    options = {"env": PLAIN_ENV, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    process = subprocess.Popen(list(map(str, command)), **options)
    try:
        wait_for(lambda: process.poll() is not None or is_listening(port, address))
        assert process.poll() is None, f"{command} did not start"
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def nginx(folder, server, http="", listen=""):
    """Gives its port. Its log of `status path` lines is `folder`/access.log."""
    port = free_port()
    temporary = "".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / f"{port}.conf").write_text(
        f"""daemon off; master_process off; pid {folder}/{port}.pid; events {{ worker_connections 4096; }}
        http {{ types {{ text/html html; text/plain txt py; image/svg+xml svg; }} {temporary}
            default_type application/octet-stream; sendfile on; keepalive_requests 100000;
            log_format short '$status $request_uri $server_protocol $msec';
            access_log {folder}/access.log short;
            {http} server {{ listen 127.0.0.1:{port} {listen}; {server} }} }}"""
    )
    with serving([find("nginx"), "-e", folder / "error.log", "-c", folder / f"{port}.conf"], port):
        yield port


def make_certificates(folder):
    """An authority of our own in ca.pem, and nginx's lines for a certificate of 127.0.0.1 from it."""
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    for command in (
        f"{new} -subj /CN=test-ca -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        f"{new} -subj /CN=site -keyout site.key -out site.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run([find("openssl"), *command.split()], cwd=folder, check=True, capture_output=True)
    return f"ssl_certificate {folder}/site.pem; ssl_certificate_key {folder}/site.key;"


class Postgres:
    PASSWORD = "s3cret-of-the-database"

    def __init__(self, address="127.0.0.1", durable=False):
        self._folder = Path(tempfile.mkdtemp(prefix="harvester-pg-"))
        port = free_port()
        self.url = f"postgresql://harvester:{self.PASSWORD}@{address}:{port}/postgres"
        (self._folder / "password").write_text(self.PASSWORD)
        if IS_ROOT:  # PostgreSQL refuses to run as root.
            shutil.chown(self._folder, "postgres")
        self._run(
            "initdb",
            "--no-sync",
            "-U",
            "harvester",
            "--pwfile=password",
            "-A",
            "md5",
            "-E",
            "UTF8",
            "-D",
            "data",
        )
        with (self._folder / "data/pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet md5\n")
        with (self._folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"port={port}\nlisten_addresses='{address}'\nunix_socket_directories=''\nfsync={durable}\n"
            )
        self.start()

    def start(self):
        self._run("pg_ctl", "start", "-D", "data", "-l", "log")

    def stop(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "fast")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        user = "postgres" if IS_ROOT else None
        subprocess.run(
            [find(program), *arguments], cwd=self._folder, user=user, check=True, stdout=subprocess.DEVNULL
        )
