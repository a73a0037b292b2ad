// BullMQ with a worker in another process. SERVER_URL names the server, and has no default.

const assert = require("node:assert/strict");
const { fork } = require("node:child_process");
const { FlowProducer, Queue, QueueEvents, Worker } = require("bullmq");

const { hostname: host, port } = new URL(process.env.SERVER_URL);
const options = { connection: { host, port: Number(port) } };
const PATIENCE = 60_000;

const handlers = {
  double: async (job) => ({ twice: job.data.n * 2, pid: process.pid }),
  now: async () => Date.now(),
  flaky: async (job) => {
    if (job.attemptsMade < 2) throw new Error("not yet");
    return job.attemptsMade;
  },
  sum: async (job) => Object.values(await job.getChildrenValues()).reduce((sum, child) => sum + child.twice, 0),
};

async function produce(worker) {
  const [queue, events, flows] = [new Queue("jobs", options), new QueueEvents("jobs", options), new FlowProducer(options)];
  await events.waitUntilReady();
  const result = async (adding) => (await adding).waitUntilFinished(events, PATIENCE);

  assert.deepEqual(await result(queue.add("double", { n: 21 }, { priority: 1 })), { twice: 42, pid: worker.pid });
  assert.equal(await result(queue.add("flaky", {}, { attempts: 3, backoff: 50 })), 2);
  const askedAt = Date.now();
  assert.ok((await result(queue.add("now", {}, { delay: 300 }))) >= askedAt + 300);
  await assert.rejects(result(queue.add("flaky", {})), /not yet/);
  const children = [1, 2, 3].map((n) => ({ name: "double", queueName: "jobs", data: { n } }));
  assert.equal(await result((await flows.add({ name: "sum", queueName: "jobs", children })).job), 12);
  assert.deepEqual(await queue.getJobCounts("completed", "failed", "active"), { completed: 7, failed: 1, active: 0 });
  await Promise.all([queue.close(), events.close(), flows.close()]);
}

if (process.argv[2] === "work") {
  new Worker("jobs", (job) => handlers[job.name](job), { ...options, concurrency: 2 });
  process.on("disconnect", () => process.exit());
} else {
  const worker = fork(__filename, ["work"]);
  produce(worker).then(() => console.log("done")).finally(() => worker.kill());
}
