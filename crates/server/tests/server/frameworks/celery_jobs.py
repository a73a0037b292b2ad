"""Celery with the server as its broker and its store of results."""

import os

from celery import Celery, chord

from harness import PATIENCE, URL, worker

app = Celery("celery_jobs", broker=URL, backend=URL)


@app.task(name="add")
def add(a, b):
    return a + b


@app.task(name="total")
def total(numbers):
    return sum(numbers)


@app.task(name="flaky", bind=True)
def flaky(self):
    if self.request.retries < 2:
        raise self.retry(countdown=0.1)
    return {"retries": self.request.retries, "pid": os.getpid()}


if __name__ == "__main__":
    with worker("-m", "celery", "-A", "celery_jobs", "worker", "--concurrency", "2"):
        assert add.delay(2, 3).get(PATIENCE) == 5
        result = flaky.delay().get(PATIENCE)
        assert result["retries"] == 2 and result["pid"] != os.getpid(), result
        assert chord(add.s(n, n) for n in range(10))(total.s()).get(PATIENCE) == 90
        # Remote control goes through Pub/Sub.
        assert len(app.control.ping(timeout=PATIENCE, limit=1)) == 1
    print("done")
