"""redis-py's Lock, which guards a counter that several processes read and then write."""

import contextlib
import sys

from redis import Redis
from redis.exceptions import LockNotOwnedError

from harness import PATIENCE, URL, worker

client = Redis.from_url(URL)
if sys.argv[1:] == ["count"]:
    for _ in range(100):
        with client.lock("guard", timeout=PATIENCE, sleep=0.001, blocking_timeout=PATIENCE):
            client.set("counter", int(client.get("counter") or 0) + 1)
    sys.exit()

lock = client.lock("own", timeout=100)
assert lock.acquire() and not client.lock("own").acquire(blocking=False)
assert lock.extend(100) and client.ttl("own") > 100
assert lock.reacquire() and client.ttl("own") <= 100
client.set("own", "another's token")
with contextlib.suppress(LockNotOwnedError):
    lock.release()
    raise AssertionError("it released another's lock")

with contextlib.ExitStack() as stack:
    workers = [stack.enter_context(worker("lock.py", "count")) for _ in range(3)]
    assert [process.wait(PATIENCE) for process in workers] == [0, 0, 0]
assert client.get("counter") == b"300" and not client.exists("guard")
print("done")
