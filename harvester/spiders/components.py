"""The components of our own spiders. They go into Scrapy's base settings, so that a user's
`-s ITEM_PIPELINES=…` adds to them, and other spiders in the project keep Scrapy's."""

from typing import Any

from scrapy.settings import BaseSettings

from harvester import settings as project

#: Without a reactor, Scrapy writes its own handlers for these into the base setting.
NO_HANDLERS: dict[str, str | None] = dict.fromkeys(("http", "https", "ftp", "ftps"))


def for_feeds(settings: BaseSettings) -> dict[str, Any]:
    """For any spider that delivers a job's rows."""
    extensions = ["harvester.extensions.stats.CoreStats", "harvester.feeds.extension.FeedExporter"]
    extensions.append("scrapy.extensions.closespider.CloseSpider")
    # These cost a tenth of a second to import.
    optional = {
        "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
        "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
    }
    extensions += [path for name, path in optional.items() if settings.getbool(name)]
    if settings.getint("MEMUSAGE_LIMIT_MB") or settings.getint("MEMUSAGE_WARNING_MB"):
        extensions.append("scrapy.extensions.memusage.MemoryUsage")
    storages = dict.fromkeys(("", "file"), "harvester.feeds.storage.FileStorage")
    return {
        "EXTENSIONS_BASE": dict.fromkeys(extensions, 0),
        "SPIDER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES_BASE": {},
        "FEED_STORAGES_BASE": {**settings["FEED_STORAGES_BASE"], **storages},
        "FEED_EXPORTERS_BASE": {**settings["FEED_EXPORTERS_BASE"], **project.FEED_EXPORTERS},
        "ITEM_PROCESSOR": "harvester.feeds.delivery.PipelineManager",
        "LOG_FORMATTER": "harvester.extensions.stats.LogFormatter",
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
    }


def for_crawls(settings: BaseSettings) -> dict[str, Any]:
    middlewares = {
        "harvester.middlewares.retries.RetryMiddleware": 550,
        "harvester.middlewares.redirects.RedirectMiddleware": 600,
        **project.DOWNLOADER_MIDDLEWARES,
        "harvester.middlewares.cookies.CookiesMiddleware": 700,
    }
    if settings["HTTPAUTH_USER"]:
        middlewares["scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware"] = 300
    if settings.getbool("HTTPCACHE_ENABLED"):
        middlewares["scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware"] = 900
    components = for_feeds(settings)
    components["EXTENSIONS_BASE"]["harvester.extensions.progress.Progress"] = 0
    handlers = NO_HANDLERS | dict.fromkeys(("http", "https"), "harvester.download.http.HttpHandler")
    handlers["file"] = "harvester.download.files.FileHandler"
    return components | {
        "SCHEDULER": "harvester.scheduler.Scheduler",
        "DOWNLOADER": "harvester.downloader.Downloader",
        "DOWNLOADER_MIDDLEWARES_BASE": middlewares,
        "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
        "ITEM_PIPELINES_BASE": project.ITEM_PIPELINES,
        "DOWNLOAD_HANDLERS": {**handlers, **settings["DOWNLOAD_HANDLERS"]},
        "DOWNLOAD_HANDLERS_BASE": {},
    }
