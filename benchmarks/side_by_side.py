"""harvester and the other crawlers, in turn, on the same sites."""

from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from benchmarks.setup import PEERS, SITES
from benchmarks.timing import crawl, debian_site, in_turn, print_table
from tests.support import programs
from tests.support.command import PLAIN_ENV, read_rows
from tests.support.sites import tree

SCRIPTS = Path(__file__).parent / "peers"
PYTHON_PEERS = {"Scrapy": "stock_scrapy.py", "Scrapling": "with_scrapling.py", "Crawlee": "with_crawlee.py"}

RULES = {
    "regex": r"""[[rule]]
        layers = ['<h[23][^>]*>.*?</h[23]>', '<h(?P<level>\d)[^>]*>(?P<text>.*)</h']""",
    "css": """[[rule]]
        layers = [{ css = "h2, h3" }]
        fields = { text = { xpath = "string()" }, id = { xpath = "@id" } }""",
}


def peer(name, start, work="titles"):
    return [PEERS, SCRIPTS / PYTHON_PEERS[name], start, work], PLAIN_ENV


def page_of(url):
    path = unquote(url.partition("#")[0].partition("?")[0]).split("/", 3)[3]
    return path + "index.html" if path.endswith("/") or not path else path


def titles(folder):
    rows = (row for row in read_rows(folder / "rows.jsonl") if row.get("status", 200) == 200)
    pages = {page_of(row["url"]): " ".join((row["title"] or "").split()) for row in rows}
    return {page: title for page, title in pages.items() if page.endswith(".html")}


def compare(title, start, folder, wgets=True, workers=False, **ours):
    contestants = {"harvester": [crawl(start, **ours)]}
    if workers:
        contestants["harvester, workers=2"] = [crawl(start, workers=2, **ours)]
    contestants |= {name: peer(name, start) for name in PYTHON_PEERS}
    for name in ("wget", "wget2") if wgets else ():
        contestants[name] = [name, "-q", "-r", "-l", "0", "-nH", start], PLAIN_ENV, (0, 8)
    timings = in_turn(contestants, folder)
    expected, rows = titles(folder / "harvester"), []
    for name, timing in timings.items():
        if name.startswith("wget"):
            found = {
                page_of("///" + str(path.relative_to(folder / name)))
                for path in (folder / name).rglob("*.html")
            }
            extra, missing = sorted(found - expected.keys()), expected.keys() - found
        else:
            found = titles(folder / name).items()
            extra, missing = sorted(found - expected.items()), expected.items() - found
        agreement = (
            f"{len(missing)} fewer, {len(extra)} others {extra[:3] or ''}" if extra or missing else "same"
        )
        ratios = [
            f"{timing.seconds / timings[one].seconds:.2f}" for one in timings if one.startswith("harvester")
        ]
        rows.append(
            [
                name,
                f"{timing.seconds:.2f}",
                timing.runs,
                f"{timing.megabytes:.0f}",
                " / ".join(ratios),
                agreement,
            ]
        )
    print_table([f"{title} ({len(expected):,} pages)", "s", "runs", "MB", "times ours", "rows"], rows)


def sites(folder):
    (small := folder / "small").mkdir()
    for path, page in tree(10).items():
        (small / f"{path[1:] or 'index'}.html").write_text(
            page.replace('">link', '.html">link').replace("/.html", "/")
        )
    for name in (small, *reversed(SITES)):
        with debian_site(name, folder) as start:
            compare(Path(name).name, start, folder, workers=name == "openjdk-17-doc")


def tls(folder):
    server = f"root {SITES['openjdk-17-doc']}; access_log off; gzip on; {programs.make_certificates(folder)}"
    with programs.nginx(folder, server, listen="ssl") as port:
        start = f"https://127.0.0.1:{port}/"
        compare(
            "openjdk-17-doc, TLS and gzip", start, folder, wgets=False, HARVESTER_CA_FILE=folder / "ca.pem"
        )


def rules(folder):
    rows = []
    for site in ("postgresql-doc-15", "python3.11-doc"):
        with debian_site(site, folder) as start:
            for kind, text in RULES.items():
                timings = in_turn(
                    {"ours": [crawl(start, rules=text)], "stock": peer("Scrapy", start, kind)}, folder
                )
                ours, stock = (read_rows(folder / name / "rows.jsonl") for name in timings)
                counted = [
                    Counter(tuple(row[name] for name in stock[0]) for row in found) for found in (ours, stock)
                ]
                fewer, more = (counted[0] - counted[1]).total(), (counted[1] - counted[0]).total()
                differing = len(counted[0].keys() ^ counted[1].keys())
                same = f"{differing} differ" if differing else "same"
                same += f"; Scrapy has {fewer} fewer, {more} more" if fewer or more else ""
                ratio = f"{timings['stock'].seconds / timings['ours'].seconds:.1f}"
                rows.append([site, kind, f"{len(ours):,}, {same}", *timings.values(), ratio])
    print_table(["site", "rules", "rows", "harvester", "Scrapy", "times ours"], rows)
