"""One process's part in a job: its leases, its hosts, and its commits."""
