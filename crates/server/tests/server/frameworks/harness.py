"""What the Python programs here share. SERVER_URL names the server, and has no default."""

import contextlib
import os
import subprocess
import sys
import time

URL = os.environ["SERVER_URL"]
PATIENCE = 60


@contextlib.contextmanager
def worker(*arguments):
    """Runs Python with `arguments` as another process, in this folder."""
    process = subprocess.Popen([sys.executable, *arguments], cwd=os.path.dirname(__file__))
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(PATIENCE)
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
