"""Defaults. docs/settings.md says what each means.

The `site` spider adds the components that only it can use: see `harvester.spiders.components`.
"""

from importlib.util import find_spec

from harvester import __version__

BOT_NAME = "harvester"
SPIDER_MODULES = ["harvester.spiders"]
COMMANDS_MODULE = "harvester.commands"

DUPEFILTER_CLASS = "harvester.dupefilter.UrlManager"
DOWNLOADER_MIDDLEWARES = {
    "harvester.middlewares.compression.GzipFallbackMiddleware": 610,
}
ITEM_PIPELINES = {"harvester.pipelines.ExtractionPipeline": 0}

# Manners and safety.
USER_AGENT = f"harvester/{__version__}"
ROBOTSTXT_OBEY = True
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# Each host starts at two requests at a time, and earns more by staying quick.
CONCURRENT_REQUESTS = 256
CONCURRENT_REQUESTS_PER_DOMAIN = 16

# Limits.
DOWNLOAD_MAXSIZE = 32 << 20
URLLENGTH_LIMIT = 8000
HARVESTER_DOCUMENT_MAXSIZE = 4 << 30
HARVESTER_DRIP_TIME = 20
HARVESTER_HOST_PATIENCE = 60
HARVESTER_LONGEST_WAIT = 300
HARVESTER_REGEX_TIME = 1

FEED_MODE = "append"
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    "csv": "harvester.feeds.exporters.CsvExporter",
    "json": "harvester.feeds.exporters.JsonExporter",
    **dict.fromkeys(("jsonl", "jsonlines", "jl"), "harvester.feeds.exporters.JsonLinesExporter"),
    "xml": "harvester.feeds.exporters.XmlExporter",
    "xlsx": "harvester.feeds.xlsx.XlsxExporter",
}

LOG_LEVEL = "WARNING"
LOGSTATS_INTERVAL = 10

TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = "uvloop.Loop" if find_spec("uvloop") else "asyncio.SelectorEventLoop"
