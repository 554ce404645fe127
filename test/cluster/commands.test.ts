// `ndwasm worker` and `ndwasm train --queue` as processes, which can be killed.
// @module-tag slow
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { PACKAGE_VERSION } from "../../build/kernels.js";
import { trainOnQueue } from "../../src/cluster/index.js";
import { encodeVectors } from "../../src/embeddings/index.js";
import { plantedSentences } from "../embeddings/corpora.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { startRedis } from "../support/redis.js";
import { addWorkers, digestOnQueue, expectRunsToBeRemoved, keysOfRuns, SMALL, TEXT } from "./support.js";

let programs = "";

beforeAll(async () => {
  // Inside the checkout, where the bundle finds its packages.
  programs = mkdtempSync("build/commands-");
  const { outputFiles } = await build({
    entryPoints: ["src/cli/main.ts"],
    inject: ["src/platform/dispose-symbol.ts"],
    alias: { fflate: "fflate/browser" },
    external: ["commander", "papaparse", "bullmq", "ioredis"],
    bundle: true,
    platform: "node",
    target: "es2022",
    format: "esm",
    write: false,
  });
  const [{ text }] = outputFiles;
  writeFileSync(join(programs, "ndwasm.js"), text);
  writeFileSync(
    join(programs, "other.js"),
    text.replace(`PACKAGE_VERSION = "${PACKAGE_VERSION}"`, 'PACKAGE_VERSION = "9.9.9"'),
  );
  return () => rmSync(programs, { recursive: true });
});

function start(words, program = "ndwasm.js") {
  const child = spawn(process.execPath, [join(programs, program), ...words]);
  const run = { child, stdout: "", stderr: "", ended: once(child, "close").then(([code]) => code) };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (run[name] += text));
  onTestFinished(() => void child.kill("SIGKILL"));
  return run;
}

async function startWorker({ url }, program = undefined) {
  const worker = start(["worker", "--queue", url, "--threads", "1", "--lock-seconds", "0.3"], program);
  await expect.poll(() => worker.stdout + worker.stderr).toMatch(/^Waiting for jobs/);
  return worker;
}

/** Stops a worker's process while it has a training job whose result is not yet in. */
async function freezeInMidJob({ client }, { child }) {
  const isBusy = async () => {
    const [id] = await client.lrange("bull:ndwasm:active", 0, 0);
    const [name, task, bytes] = await Promise.all([
      client.hget(`bull:ndwasm:${id}`, "name"),
      client.exists(`ndwasm:${id}:task`),
      client.strlen(`ndwasm:${id}:result`),
    ]);
    return name === "train" && task === 1 && bytes === 0;
  };
  for (;;) {
    if (!(await isBusy())) continue;
    child.kill("SIGSTOP");
    await new Promise((wake) => setTimeout(wake, 20));
    if (await isBusy()) return;
    child.kill("SIGCONT");
  }
}

test("the bytes are the same after a worker is killed in mid-job, a job runs twice, or a worker leaves", async (context) => {
  const redis = await startRedis(context);
  const corpus = Buffer.from(plantedSentences(6000).join("\n"));
  const options = { dim: 64 };
  const digests = [];
  for (const signals of [["SIGKILL"], ["SIGCONT"], ["SIGTERM", "SIGCONT"]]) {
    const worker = await startWorker(redis);
    const stalls = [];
    const onProgress = () => stalls.push(redis.client.xrange("bull:ndwasm:events", "-", "+"));
    const run = digestOnQueue(redis, { ...options, onProgress }, corpus);
    await freezeInMidJob(redis, worker);
    const signal = () => signals.map((name) => worker.child.kill(name));
    // The frozen worker wakes only after another has taken its job, and then does that job too.
    if (signals[0] !== "SIGCONT") signal();
    const [relief] = await addWorkers(redis, 1, { lockSeconds: 0.3 });
    if (signals[0] !== "SIGTERM") await expect.poll(async () => String(await stalls.at(-1))).toContain("stalled");
    if (signals[0] === "SIGCONT") signal();
    digests.push(await run);
    if (signals[0] === "SIGCONT") worker.child.kill("SIGINT");
    expect([await worker.ended, worker.stderr]).toEqual([signals[0] === "SIGKILL" ? null : 0, ""]);
    await expectRunsToBeRemoved(redis);
    await relief.close();
  }
  await addWorkers(redis);
  expect(digests).toEqual(Array(3).fill(await digestOnQueue(redis, options, corpus)));
});

test("a killed coordinator leaves only what expires, and goes on from its checkpoint", async (context) => {
  const redis = await startRedis(context, { password: "hunter2" });
  const [worker] = await addWorkers(redis);
  const folder = temporaryFolder();
  const [corpus, output, checkpoint] = ["corpus.txt", "out.bin", "run.npz"].map((name) => join(folder, name));
  writeFileSync(corpus, TEXT);
  using whole = await trainOnQueue(TEXT, { ...SMALL, epochs: 5, queue: redis.url });
  const words = ["train", corpus, "-o", output, "--queue", redis.url, "--checkpoint", checkpoint];
  const settings = "--dim 8 --min-count 1 --sample 0 --deterministic --shards 3 --rounds 3".split(" ");

  const killed = start([...words, ...settings]);
  await expect.poll(() => existsSync(checkpoint)).toBe(true);
  await worker.close();
  await expect.poll(() => redis.client.llen("bull:ndwasm:wait")).toBeGreaterThan(0);
  killed.child.kill("SIGKILL");
  await killed.ended;
  const left = await redis.client.keys("ndwasm:*");
  const lives = await Promise.all(left.map((key) => redis.client.ttl(key)));
  expect(new Set(lives.map((seconds) => seconds > 0 && seconds <= 30))).toEqual(new Set([true]));
  await redis.client.del(left);

  await addWorkers(redis);
  const resumed = start([...words, "--resume", checkpoint, "--json"]);
  expect([await resumed.ended, resumed.stderr]).toEqual([0, ""]);
  expect(readFileSync(output).equals(encodeVectors(whole.vectors, { format: "binary" }))).toBe(true);
  expect(resumed.stdout + readFileSync(checkpoint, "latin1")).not.toContain("hunter2");
  await expectRunsToBeRemoved(redis);
});

test("Ctrl-C takes a run out of Redis", async (context) => {
  const redis = await startRedis(context);
  const run = start(["train", "-", "-o", join(temporaryFolder(), "out.bin"), "--queue", redis.url]);
  run.child.stdin.end(TEXT);
  await expect.poll(() => redis.client.llen("bull:ndwasm:wait")).toBe(1);
  run.child.kill("SIGINT");
  expect([await run.ended, run.stderr]).toEqual([130, "error: training was interrupted\n"]);
  expect(await keysOfRuns(redis)).toEqual([]);
});

test("a worker of another version gets one line on each side, and outlasts Redis", async (context) => {
  const redis = await startRedis(context, { password: "hunter2" });
  const worker = await startWorker(redis, "other.js");
  const line = `a job failed: the worker has ndwasm 9.9.9 .* and the run has ${PACKAGE_VERSION} .*every machine`;
  await expect(digestOnQueue(redis)).rejects.toThrow(ndError("unsupported", new RegExp(`^trainOnQueue: ${line}$`)));
  await expect.poll(() => worker.stderr).toMatch(new RegExp(`^warning: ${line}\n$`));
  expect(await keysOfRuns(redis)).toEqual([]);
  await redis.stop();
  await expect.poll(() => worker.stderr).toContain("lost Redis");
  worker.child.kill("SIGTERM");
  expect(await worker.ended).toBe(0);
  expect(worker.stdout + worker.stderr).not.toContain("hunter2");
});

test("a mistyped command gets one line, without the password", async (context) => {
  const redis = await startRedis(context);
  await redis.stop();
  const url = `redis://:hunter2@127.0.0.1:${redis.port}`;
  const train = ["train", "-o", join(temporaryFolder(), "out.bin")];
  const cases = [
    [[...train, "-", "--queue", url], /^error: train: cannot reach Redis at .*\n$/],
    [[...train, "-", `--qeueu=${url}`], /^error: unknown option/],
    [[...train, url], /^error: .*redis:\/\/127.0.0.1.*\n$/],
    [[...train, "-", "--shards", "2"], /^error: train: --shards applies only with --queue\n$/],
  ];
  for (const [words, line] of cases) {
    const run = start(words);
    run.child.stdin.end(TEXT);
    expect([await run.ended, run.stderr]).toEqual([1, expect.stringMatching(line)]);
    expect(run.stderr).not.toContain("hunter2");
  }
});
