"""What the Python programs here share. SERVER_URL names the server, and has no default."""

import contextlib
import os
import signal
import subprocess
import sys
import time

URL = os.environ["SERVER_URL"]
PATIENCE = 60


@contextlib.contextmanager
def worker(*arguments):
    """Runs Python with `arguments` as another process, in this folder."""
    folder = os.path.dirname(__file__)
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, start_new_session=True)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            # RQ unsubscribes before it stops its listener, which may then wait a minute for a message.
            os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
