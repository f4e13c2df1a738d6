"""Copies of what was fetched: a folder of files, and WARC."""
