"""Pub/Sub, MONITOR and the server's reports, as redis-py parses them. Takes a URL and a protocol."""

import sys

import redis

client = redis.Redis.from_url(sys.argv[1], protocol=int(sys.argv[2]), decode_responses=True)

with client.pubsub() as listener:
    listener.subscribe("news")
    listener.psubscribe("n*")
    assert [listener.get_message(timeout=10)["data"] for _ in range(2)] == [1, 2]
    assert client.publish("news", "hello") == 2
    messages = [listener.get_message(timeout=10) for _ in range(2)]
    assert [(m["type"], m["data"]) for m in messages] == [("message", "hello"), ("pmessage", "hello")]
    assert client.pubsub_channels() == ["news"] and client.pubsub_numpat() == 1

with client.monitor() as monitor:
    client.set("greeting", "hi")
    seen = next(line for line in monitor.listen() if line["command"].startswith("SET"))
    assert (seen["db"], seen["client_type"], seen["command"]) == (0, "tcp", "SET greeting hi")

description = client.client_info()
for field in "id age idle db sub psub multi qbuf qbuf-free obl argv-mem oll omem tot-mem".split():
    assert isinstance(description[field], int), field
assert client.role() == ["master", 0, []]

info = client.info()
assert len(str(info["run_id"])) == 40 and info["used_memory_peak"] >= info["used_memory"] > 0
assert info["mem_fragmentation_ratio"] > 0 and info["rdb_last_save_time"] > 0
print("done")
