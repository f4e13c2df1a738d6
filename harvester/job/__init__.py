"""The job: all the state of a crawl, in SQLite or PostgreSQL."""
