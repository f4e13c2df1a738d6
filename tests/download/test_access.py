import json
import subprocess
import sys

import pytest

from tests.support import programs
from tests.support.command import PLAIN_ENV, ROOT
from tests.support.sites import html, redirect


def test_credentials_reach_their_host_and_nothing_else(scrapy, serve, tmp_path):
    other = serve({"*": html()}, address="127.0.0.2")
    site = serve({"/": html("", "/a", f"{other.url}/linked"), "/a": html(), "/away": redirect(other.url)})
    (tmp_path / "cookies.txt").write_text(
        "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tcookie-secret\r\n"
    )
    done = scrapy.crawl(
        f"http://ann:url-secret@{site.host}/ {site.url}/away",
        headers="X-Token: header-secret\nAccept-Language: de",
        cookies="cookies.txt",
        warc="warc",
        JOBDIR="job",
        LOG_LEVEL="DEBUG",
    )
    for hit in site.hits:
        sent = [hit.headers[name] for name in ("authorization", "x-token", "cookie", "accept-language")]
        assert sent == ["Basic YW5uOnVybC1zZWNyZXQ=", "header-secret", "session=cookie-secret", "de"]
    assert sorted(other.paths) == ["/", "/linked"]
    assert not any({"authorization", "x-token", "cookie"} & hit.headers.keys() for hit in other.hits)
    kept = b"".join(path.read_bytes() for path in (tmp_path / "job").iterdir())
    assert "secret" not in done.err + json.dumps(done.rows) + kept.decode("latin-1")


@pytest.fixture
def secure_site(need, tmp_path):
    need("nginx", "openssl")
    (tmp_path / "index.html").write_text(html("home", "a.html"))
    (tmp_path / "a.html").write_text(html("a"))
    with programs.nginx(
        tmp_path, f"root {tmp_path}; {programs.make_certificates(tmp_path)}", listen="ssl http2"
    ) as port:
        yield f"https://127.0.0.1:{port}/"


def test_an_unknown_authority_is_refused_until_it_is_trusted(scrapy, secure_site, tmp_path):
    assert "-s HARVESTER_CA_FILE=" in scrapy.crawl(secure_site, status=1).err
    assert scrapy.crawl(secure_site, HARVESTER_CA_FILE="ca.pem").column("title") == ["a", "home"]
    assert "200 /a.html HTTP/2.0" in (tmp_path / "access.log").read_text()


@pytest.mark.parametrize("kind", ["http", "socks5h"])
def test_a_proxy_with_a_password_carries_the_crawl(scrapy, need, secure_site, tmp_path, kind):
    need("tinyproxy", "microsocks")
    port = programs.free_port()
    (tmp_path / "proxy.conf").write_text(f"Listen 127.0.0.1\nPort {port}\nBasicAuth ann secret\n")
    command = ["tinyproxy", "-d", "-c", tmp_path / "proxy.conf"]
    if kind != "http":
        command = ["microsocks", "-i", "127.0.0.1", "-p", port, "-u", "ann", "-P", "secret"]
    with programs.serving(command, port):
        scrapy.env["https_proxy"] = f"{kind}://ann:secret@127.0.0.1:{port}"
        assert scrapy.crawl(secure_site, HARVESTER_CA_FILE="ca.pem").column("title") == ["a", "home"]
        scrapy.env["https_proxy"] = f"{kind}://ann:wrong-secret@127.0.0.1:{port}"
        assert (
            "secret" not in scrapy.crawl(secure_site, HARVESTER_CA_FILE="ca.pem", RETRY_TIMES=0, status=1).err
        )


# It runs in an empty network namespace, where the public-looking address is its own loopback's.
PUBLIC_CRAWL = """
import json, subprocess, sys
from pathlib import Path
from tests.support.command import Scrapy
from tests.support.sites import Site, html, redirect

subprocess.run("ip link set lo up && ip address add 11.22.33.44/32 dev lo", shell=True, check=True)
private = Site({"*": html("private")})
by_name = private.url.replace("127.0.0.1", "localhost")
home = html("public", private.url + "/link", by_name + "/name")
public = Site({"/": home, "/away": redirect(private.url)}, "11.22.33.44")
done = Scrapy(Path(sys.argv[1])).crawl(f"{public.url} {public.url}/away", external="check")
print(json.dumps([len(private.hits), done.column("error")]))
"""


def test_a_public_crawl_never_connects_to_a_private_address(need, tmp_path):
    need("unshare", "ip", root=programs.IS_ROOT)
    command = ["unshare", "--net", sys.executable, "-c", PUBLIC_CRAWL, tmp_path]
    hits, errors = json.loads(subprocess.check_output(command, cwd=ROOT, env=PLAIN_ENV))
    assert hits == 0
    assert [error and error.partition(":")[0] for error in errors] == [None, *["private address"] * 3]
