"""The tables of a job. A change needs a new FORMAT, and a migration from every released one."""

from harvester.job.model import DONE, LEASED, PENDING

FORMAT = 1

#: The SQL type of each field of `Page`.
PAGE_COLUMNS = (
    "url text, kind int, status int, error text, title text, content_type text, size bigint, "
    "seconds float8, undecodable int, record_count int, checksum bigint, etag text, modified text, "
    "onward bigint, hops text, saved text, warc text, warc_offset bigint, "
    "links bytea, wants bytea, records bytea"
)

TABLES = [
    # `round` counts refreshes. `pages` and `records` count what this round has committed.
    """CREATE TABLE job (
        format int NOT NULL, definition text NOT NULL, round int NOT NULL DEFAULT 1,
        depth_limit int, max_pages bigint, pages bigint NOT NULL DEFAULT 0,
        records bigint NOT NULL DEFAULT 0, paused int NOT NULL DEFAULT 0, finished int NOT NULL DEFAULT 0)""",
    # `moved`: its claim has improved since it was leased, so that of its links may too.
    """CREATE TABLE urls (
        id {id}, key bigint NOT NULL UNIQUE, url text NOT NULL, host text NOT NULL, role int NOT NULL,
        state int NOT NULL, reason text, depth int NOT NULL, via bigint NOT NULL, referrer bigint NOT NULL,
        turn int NOT NULL, owner bigint, deaths int NOT NULL DEFAULT 0, moved int NOT NULL DEFAULT 0)""",
    f"CREATE INDEX urls_pending ON urls (host, turn, id) WHERE state = {PENDING}",
    f"CREATE INDEX urls_leased ON urls (owner) WHERE state = {LEASED}",
    f"CREATE INDEX urls_unfinished ON urls (depth) WHERE state < {DONE}",
    f"CREATE INDEX urls_moved ON urls (id) WHERE moved = 1 AND state = {DONE}",
    f"""CREATE TABLE pages (
        id {{rising_id}}, round int NOT NULL, url_id bigint NOT NULL, {PAGE_COLUMNS},
        UNIQUE (url_id, round))""",
    # `waiting`: it may have pending URLs. `shared`: workers other than its owner may take a seat.
    # `down`: why this run gave up on it. `steered_*`: what the user set while it ran.
    """CREATE TABLE hosts (
        name text PRIMARY KEY, waiting int NOT NULL DEFAULT 1, owner bigint, shared int NOT NULL DEFAULT 0,
        down text, good_url text, resume_at float8 NOT NULL DEFAULT 0, spacing float8 NOT NULL DEFAULT 0,
        concurrency int, latency float8, pages bigint NOT NULL DEFAULT 0, bytes bigint NOT NULL DEFAULT 0,
        steered_concurrency int, steered_delay float8)""",
    "CREATE INDEX hosts_waiting ON hosts (owner) WHERE waiting = 1 AND down IS NULL",
    # A seat is a worker's right to `slots` requests at once to a host.
    """CREATE TABLE seats (
        host text NOT NULL, worker bigint NOT NULL, slots int NOT NULL, PRIMARY KEY (host, worker))""",
    # `handling`: the suspect URL whose answer it is working on.
    """CREATE TABLE workers (
        id {rising_id}, name text NOT NULL, lock text NOT NULL, joined float8 NOT NULL, seen float8 NOT NULL,
        handling bigint, pages bigint NOT NULL DEFAULT 0, rate float8 NOT NULL DEFAULT 0,
        steered_concurrency int)""",
    # What every worker must learn, in order: scope entries, cookies, addresses of starts, folders.
    """CREATE TABLE facts (
        id {rising_id}, kind text NOT NULL, name text NOT NULL, value text NOT NULL, UNIQUE (kind, name))""",
    # Names taken in the folder of saved pages, case-folded. The key is 0 for a folder.
    "CREATE TABLE paths (name text PRIMARY KEY, key bigint NOT NULL)",
    # `size`: how much of the file holds committed pages.
    "CREATE TABLE warcs (name text PRIMARY KEY, worker bigint NOT NULL, size bigint NOT NULL)",
]
