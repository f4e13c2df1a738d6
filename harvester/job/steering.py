"""Changes to a running job. Workers read them within a second; requests under way finish first."""

from harvester.errors import BadInput, suggest
from harvester.job import crew
from harvester.job.store import Job
from harvester.web import urls


def set_paused(job: Job, paused: bool) -> None:
    job.db.write(lambda: job.db.run("UPDATE job SET paused = ?", int(paused)))


def steer_host(job: Job, host: str, concurrency: int | None, delay: float | None) -> None:
    url = urls.parse(host if "://" in host else f"http://{host}")
    name = url.host if url else host
    sql = """UPDATE hosts SET steered_concurrency = coalesce(?, steered_concurrency),
             steered_delay = coalesce(?, steered_delay) WHERE name = ? RETURNING 1"""
    if not job.db.write(lambda: job.db.value(sql, concurrency, delay, name)):
        known = [row[0] for row in job.db.rows("SELECT name FROM hosts ORDER BY pages DESC LIMIT 20")]
        raise BadInput(f"The job has no host '{name}'. {suggest(name, known)}")


def steer_workers(job: Job, worker: str | None, concurrency: int) -> None:
    """One worker, by its id or name, or all."""
    living = [member for member in crew.members(job.db) if not member.is_dead(job.db)]
    ids = [member.id for member in living if worker in (None, str(member.id), member.name)]
    if not ids:
        running = ", ".join(str(member.id) for member in living) or "none"
        raise BadInput(f"No such worker is running. The job's workers: {running}.")
    sql = "UPDATE workers SET steered_concurrency = ? WHERE id IN {numbers}"
    job.db.write(lambda: job.db.run(sql, concurrency, ids))
