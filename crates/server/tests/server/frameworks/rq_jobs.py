"""RQ with a worker and its scheduler."""

import time
from datetime import timedelta

from redis import Redis
from rq import Queue

from harness import URL, wait_until, worker

queue = Queue(connection=Redis.from_url(URL))
with worker("-m", "rq.cli", "worker", "--with-scheduler", "--url", URL):
    job = queue.enqueue("math.factorial", 5)
    failing = queue.enqueue("math.sqrt", -1)
    wait_until(lambda: job.is_finished and failing.is_failed)
    assert job.return_value() == 120
    assert queue.failed_job_registry.get_job_ids() == [failing.id]

    asked_at = time.time()
    delayed = queue.enqueue_in(timedelta(seconds=2), "time.time")
    wait_until(lambda: delayed.is_finished)
    # RQ schedules to the whole second.
    assert delayed.return_value() >= asked_at + 1
print("done")
