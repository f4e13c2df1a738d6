"""The report as one HTML file. Crawled text reaches it only as JSON, which its script shows as text."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

import jinja2
import msgspec

from harvester.job.store import Job
from harvester.report.findings import gather


def render(job: Job) -> str:
    template, style, script = (
        (files("harvester.report") / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    findings = gather(job)
    tables = msgspec.json.encode([table.rows for table in findings.tables]).decode()
    page: jinja2.Template = jinja2.Template(template, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return page.render(
        **findings._asdict(),
        style=style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=tables.replace("<", "\\u003c"),
    )
