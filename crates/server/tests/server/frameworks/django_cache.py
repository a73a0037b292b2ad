"""Django's cache, filled by two processes with ten times what the server may keep."""

import sys

from django.conf import settings
from django.core.cache import cache

from harness import PATIENCE, URL, worker

backend = "django.core.cache.backends.redis.RedisCache"
settings.configure(CACHES={"default": {"BACKEND": backend, "LOCATION": URL}})
PAGES, PAGE = 2000, "x" * 5000

if sys.argv[1:]:
    for n in range(PAGES):
        cache.set(f"{sys.argv[1]}:{n}", PAGE)
        cache.incr("views")
        assert cache.get("home") == {"title": "Home"}
    sys.exit()

assert cache.add("views", 0) and not cache.add("views", 9)
cache.set("home", {"title": "Home"}, timeout=None)
with worker("django_cache.py", "a") as a, worker("django_cache.py", "b") as b:
    assert a.wait(PATIENCE) == b.wait(PATIENCE) == 0
assert cache.get("views") == 2 * PAGES
kept = cache.get_many([f"{name}:{n}" for name in "ab" for n in range(PAGES)])
assert 0 < len(kept) < PAGES / 4 and set(kept.values()) == {PAGE}, len(kept)
print("done")
