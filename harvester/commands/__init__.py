"""The commands. Scrapy imports them all at every start, so each imports what it needs when it runs."""
