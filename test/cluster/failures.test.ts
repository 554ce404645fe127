// Redis and workers that are absent, that go away, or that send what they should not.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { inspect } from "node:util";
import { Queue, QueueEvents, UnrecoverableError, Worker } from "bullmq";
import { expect, onTestFinished, test, vi } from "vitest";
import { startWorker } from "../../src/cluster/index.js";
import { keysOf, QUEUE, VERSION } from "../../src/cluster/jobs.js";
import { pack } from "../../src/cluster/payload.js";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { ndError } from "../support/helpers.js";
import { listenSilently, startRedis } from "../support/redis.js";
import { addWorkers, digestOnQueue, expectRunsToBeRemoved, keysOfRuns, SENTENCES } from "./support.js";

/** Calls `action` once, when training is half done. */
function halfway(action) {
  let hasActed = false;
  return ({ fraction }) => {
    if (fraction >= 0.5 && !hasActed) action();
    hasActed ||= fraction >= 0.5;
  };
}

test("the bytes are the same after Redis restarts with nothing", { tags: "slow" }, async (context) => {
  const redis = await startRedis(context);
  const warnings = [];
  await addWorkers(redis, 1, { onWarning: (line) => warnings.push(line) });
  const digest = await digestOnQueue(redis);
  const onProgress = halfway(() => setTimeout(() => redis.stop().then(redis.start), 5));
  expect(await digestOnQueue(redis, { onProgress })).toBe(digest);
  expect(warnings).toEqual([expect.stringMatching(/^lost Redis/), expect.stringMatching(/is back$/)]);
  await expectRunsToBeRemoved(redis);
});

test("the bytes are the same after Redis has dropped the jobs of a round", async (context) => {
  const redis = await startRedis(context);
  const run = digestOnQueue(redis, {}, SENTENCES);
  await expect.poll(() => redis.client.llen("bull:ndwasm:wait")).toBeGreaterThan(1);
  await redis.client.flushall();
  await addWorkers(redis);
  expect(await run).toBe(await digestOnQueue(redis));
});

test("a run fails in one line when Redis stays away, and its worker still closes", {
  tags: "slow",
}, async (context) => {
  const redis = await startRedis(context);
  await addWorkers(redis);
  const run = digestOnQueue(redis, { waitSeconds: 1, onProgress: halfway(redis.stop) });
  await expect(run).rejects.toThrow(ndError("io", /^trainOnQueue: Redis at 127.0.0.1:\d+ has not answered for 1 s$/));
});

test("a run with no worker fails in one line, and leaves nothing", async (context) => {
  const redis = await startRedis(context);
  await expect(digestOnQueue(redis, { waitSeconds: 1 })).rejects.toThrow(
    ndError("io", /^[^\n]*no worker.*ndwasm worker --queue[^\n]*$/),
  );
  expect(await keysOfRuns(redis)).toEqual([]);
});

test("no Redis, a wrong password and a wrong URL each get one line, without the password", async (context) => {
  const redis = await startRedis(context, { password: "right" });
  const closed = await listenSilently();
  await closed.close();
  const silent = await listenSilently();
  onTestFinished(silent.close);
  const cases = [
    [`redis://:hunter2@127.0.0.1:${closed.port}`, "io", /cannot reach Redis at 127.0.0.1:\d+: .*ECONNREFUSED/],
    [`redis://:hunter2@127.0.0.1:${redis.port}`, "io", /WRONGPASS/],
    [`redis://127.0.0.1:${redis.port}?password=hunter2`, "io", /WRONGPASS/],
    [`http://:hunter2@127.0.0.1:${redis.port}`, "argument", /must be a URL/],
    [`redis://:hunter2/@127.0.0.1:${redis.port}`, "argument", /must be a URL/],
    [`redis://127.0.0.1:${closed.port}#hunter2@127.0.0.1`, "argument", /must be a URL/],
    ...effort([], [[`redis://:hunter2@127.0.0.1:${silent.port}`, "io", /no answer/]]),
  ];
  for (const [url, code, message] of cases) {
    for (const error of await Promise.all(
      [digestOnQueue({ url }), startWorker({ queue: url })].map((call) => call.catch((e) => e)),
    )) {
      expect(error).toEqual(ndError(code, message));
      expect(error.message).not.toContain("\n");
      expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
    }
  }
});

test("a worker refuses what is not a sound job, and carries on", async (context) => {
  const redis = await startRedis(context);
  const warnings = [];
  await addWorkers(redis, 1, { onWarning: (line) => warnings.push(line) });
  const queue = new Queue(QUEUE, { connection: redis.client });
  onTestFinished(() => queue.close());
  const asText = (fields) => nd.scope(() => pack(fields, { text: nd.array(Buffer.from("\na b")) }));
  const jobs = [
    ["constructor", asText({}), /no kind of job/],
    ["train", nd.scope(() => Buffer.from(nd.encodeAll({ a: nd.zeros([1]) }))), /safetensors/],
    ["train", asText({}), /a job is damaged/],
    ["count", asText({ tokenizer: "./split.js", keepCase: false, rules: 1 }), /a job is damaged: tokenizer/],
  ];
  for (const [name, task] of jobs) {
    const jobId = `${randomUUID()}-0`;
    await redis.client.mset(keysOf(jobId).task, task, keysOf(jobId).result, "");
    await queue.add(name, { version: VERSION }, { jobId });
  }
  await queue.add("train", null, { jobId: "other-key" });
  await digestOnQueue(redis);
  expect(warnings).toEqual(
    [...jobs.map((job) => job[2]), /no job of ndwasm's/].map((line) => expect.stringMatching(line)),
  );
});

test("a job that fails before the coordinator reads events is not taken for lost", async (context) => {
  const redis = await startRedis(context);
  const refuse = vi.fn().mockRejectedValue(new UnrecoverableError("no"));
  const worker = new Worker(QUEUE, refuse, { connection: redis.client });
  onTestFinished(() => worker.close(true));
  const failed = once(worker, "failed");
  const { run } = QueueEvents.prototype;
  using _late = vi.spyOn(QueueEvents.prototype, "run").mockImplementation(async function () {
    await failed;
    return run.call(this);
  });
  await expect(digestOnQueue(redis)).rejects.toThrow(ndError("io", /^trainOnQueue: a job failed: no$/));
  expect(refuse).toHaveBeenCalledOnce();
});

test.for([
  ["bytes that are no payload", () => Buffer.from("nonsense"), /safetensors/],
  [
    "changes of another shape",
    () => nd.scope(() => pack({}, { score: nd.zeros([2]), input: nd.zeros([1, 8], { dtype: "int8" }) })),
    /damaged.*"input"/,
  ],
])("a run refuses %s from a worker", async ([, resultOf, message], context) => {
  const redis = await startRedis(context);
  const answer = ({ id }) => redis.client.set(keysOf(id).result, resultOf(), "XX");
  const worker = new Worker(QUEUE, answer, { connection: redis.client });
  onTestFinished(() => worker.close(true));
  await expect(digestOnQueue(redis, {}, SENTENCES)).rejects.toThrow(ndError("format", message));
  await expectRunsToBeRemoved(redis);
});
