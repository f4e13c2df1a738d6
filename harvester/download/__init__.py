"""Download handlers: HTTP through libcurl, and local folders."""
