"""Finds the page that kills its worker.

A URL that was leased when a worker died is a suspect. Suspects download side by side like any other.
But our code handles one at a time, and the job knows which, so a further death has a name.
"""

import asyncio
from typing import TYPE_CHECKING

from harvester.job import crew
from harvester.worker.hosts import Visit

if TYPE_CHECKING:
    from harvester.worker.worker import Worker


class Suspects:
    def __init__(self, worker: "Worker") -> None:
        self._worker = worker
        self._turn = asyncio.Lock()
        self._handled: Visit | None = None

    async def watch(self, visit: Visit) -> None:
        if self._handled is not visit and visit.lease and not visit.is_over:
            await self._turn.acquire()
            self._handled = visit
            self._mark(visit.lease.id)

    def clear(self, visit: Visit) -> None:
        """It is back to waiting for the network, or has ended."""
        if self._handled is visit:
            self._handled = None
            self._turn.release()
            self._worker.commit()
            self._mark(None)

    def _mark(self, url_id: int | None) -> None:
        db = self._worker.run.job.db
        self._worker.guarded(lambda: db.write(lambda: crew.mark_handling(db, self._worker.id, url_id)))
