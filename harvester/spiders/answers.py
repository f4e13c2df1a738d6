"""What an answer brings: its row, its links, and the text that rules may read."""

import re
import zlib

from scrapy.http import Response

from harvester.archive.copies import Copy
from harvester.items import PageItem
from harvester.job.model import CHECK, LISTING, SITEMAP, START, Page
from harvester.responses import REFUSED, UNREAD, header
from harvester.run import Run
from harvester.web import local, media, urls
from harvester.web.markup import Markup, TooDeep
from harvester.web.sitemaps import begins_sitemap, read_sitemap
from harvester.worker.hosts import Visit

_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I)


class AnswerReader:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._arguments = run.arguments
        self._resolver = urls.Resolver()

    def read(self, response: Response) -> PageItem:
        meta, headers, body = response.meta, response.headers, response.body
        visit: Visit = meta["visit"]
        visit.is_parsed = True
        content_type = header(headers, b"Content-Type") or ""
        kind = media.media_type(content_type)
        page = Page(
            visit.url, status=response.status, error=meta.get("trouble"), content_type=content_type or None
        )
        page.seconds = meta.get("download_latency")
        item = PageItem(page, visit)
        if visit.role == SITEMAP:
            page.kind = LISTING
        if REFUSED in response.flags or (UNREAD in response.flags and "spooled" not in meta):
            length = header(headers, b"Content-Length") or ""
            page.size = int(length) if length.isdecimal() and len(length) < 19 else None
            body = b""
        else:
            page.size = meta["received"] if "spooled" in meta else len(body)
            page.checksum = zlib.crc32(body)
        if response.status < 300 and not page.error:
            page.etag, page.modified = header(headers, b"Etag"), header(headers, b"Last-Modified")
        if visit.role == CHECK or response.status == 304:
            return item
        is_html = bool(body) and media.is_html(kind, body)
        reads = meta.get("reads") or ()
        is_text = bool(body) and "text" in reads and media.is_text_type(kind) and not media.is_binary(body)
        if is_html or is_text or (body and meta.get("unpack")):
            markup = Markup(visit.url, body, content_type, self._arguments.encoding)
            page.undecodable = int(markup.undecodable)
            if not self._read_sitemap(item, markup):
                item.markup = markup if response.status < 300 else None
                if is_html:
                    self._read_links(item, markup)
        self._read_refresh(item, header(headers, b"Refresh"))
        if (
            (self._arguments.save or self._arguments.warc)
            and page.kind != LISTING
            and page.checksum is not None
        ):
            pairs = [
                (name.decode("latin-1"), one.decode("latin-1"))
                for name, all in headers.items()
                for one in all
            ]
            item.copy = Copy(page, visit.key, meta.get("spooled", body), pairs, is_html, page.error is None)
        return item

    def _read_sitemap(self, item: PageItem, markup: Markup) -> bool:
        page = item.page
        if item.visit.role not in (START, SITEMAP) or (page.status or 0) >= 300:
            return page.kind == LISTING
        if item.visit.role == START and not begins_sitemap(markup.body[:2048]):
            return False
        if sitemap := read_sitemap(markup.text):
            page.kind, item.lists_sitemaps = LISTING, sitemap.is_index
            item.links = self._resolver.resolve_all(sitemap.urls, page.url, "utf-8")
        elif page.kind == LISTING:
            page.error = "not a sitemap: it is neither a <urlset>, a <sitemapindex> nor a list of URLs"
        return page.kind == LISTING

    def _read_links(self, item: PageItem, markup: Markup) -> None:
        try:
            scan = markup.scan
        except TooDeep as error:
            item.page.error, item.markup = f"nested too deeply: {error}", None
            return
        item.page.title = scan.title
        if item.markup is None:  # The links of an error page are not the site's.
            return
        if scan.base.startswith("file:"):
            root = self._run.scope.local_root(markup.url)
            hrefs = [root + href[1:] if re.match("/(?!/)", href) else href for href in scan.hrefs]
            found = self._resolver.resolve_all(hrefs, scan.base, markup.encoding)
            item.links = [local.with_index(url) if url.startswith(root) else url for url in found]
        else:
            item.links = self._resolver.resolve_all(scan.hrefs, scan.base, markup.encoding)
        if scan.refresh and self._run.options.follow_refreshes:
            item.onward = urls.resolve(scan.refresh, markup.url)

    def _read_refresh(self, item: PageItem, refresh: str | None) -> None:
        if refresh and self._run.options.follow_refreshes and (match := _REFRESH.match(refresh)):
            href = (match[match.lastindex or 0]).encode("latin-1").decode(errors="replace")
            item.onward = urls.resolve(href, item.page.url) or item.onward
