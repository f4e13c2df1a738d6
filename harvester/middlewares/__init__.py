"""Downloader middlewares. An answer meets them in this order: cookies, compression, redirects, retries."""
