// Threads that are terminated from outside, at random moments. The only outcomes are a right result or a "thread" error.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { host } from "#host";
import * as nd from "../../src/index.js";
import { engine } from "../../src/runtime/runtime.js";
import { effort, SEED } from "../support/effort.js";
import { ndError, seeded, useThreads } from "../support/helpers.js";
import { bundleLibrary } from "../support/workers.js";

const random = seeded(SEED);

beforeEach(() => nd.shutdown());

function expectWorkToBeRight() {
  nd.scope(() => {
    const stash = nd.stash("contested");
    const ones = nd.ones([200, 200]);
    stash.put("mine", nd.matmul(ones, ones));
    expect(nd.sum(stash.get("mine")).item()).toBe(200 ** 3);
  });
}

/**
 * Runs `source` on a thread that another terminates, since this one will be busy. That happens a random delay
 * after `source` sets `gate[0]`, and `gate[1]` then says that the thread has gone.
 */
function startVictim(source, message) {
  const gate = new Int32Array(new SharedArrayBuffer(8));
  const killer = `
    const { Worker, workerData: { source, message, gate, delay } } = require("node:worker_threads");
    const victim = new Worker(source, { eval: true, workerData: { message, gate } });
    (async () => {
      while (!Atomics.load(gate, 0)) await new Promise((wake) => setTimeout(wake, 1));
      Atomics.wait(gate, 1, 0, delay);
      await victim.terminate();
      Atomics.store(gate, 1, 1);
    })();`;
  const prologue = `const { message, gate } = require("node:worker_threads").workerData;`;
  const workerData = { source: `${prologue}${source}`, message, gate, delay: 20 + 30 * random() };
  return { gate, exit: once(new Worker(killer, { eval: true, workerData, execArgv: [] }), "exit") };
}

/** Works until the victim has gone, and then shows that `shutdown` cures all. Says whether a call failed. */
async function outlive({ gate, exit }) {
  engine().kernels.setWaiting(true, 300);
  let hasFailed = false;
  try {
    while (!Atomics.load(gate, 1)) expectWorkToBeRight();
    expectWorkToBeRight();
  } catch (error) {
    expect(error).toEqual(ndError("thread", /presumed dead; call shutdown/));
    expect(() => nd.zeros([1])).toThrow(ndError("thread"));
    hasFailed = true;
  }
  await exit;
  nd.shutdown();
  return hasFailed;
}

/** Repeats `attempt`, which says whether the death was felt, until that has happened often enough. */
async function repeat(attempt) {
  for (let felt = 0; felt < effort(1, 30); ) felt += Number(await attempt());
  expectWorkToBeRight();
  nd.shutdown();
}

test("a pool worker that is killed during jobs", { tags: "slow" }, async () => {
  const startWorker = vi.spyOn(host, "startWorker");
  onTestFinished(() => startWorker.mockRestore());
  await repeat(() => {
    let victim = null;
    startWorker.mockImplementationOnce((program, message) => {
      victim = startVictim(`Atomics.store(gate, 0, 1); (${program})(message);`, message);
    });
    nd.configure({ threads: 2 });
    expectWorkToBeRight();
    return outlive(victim);
  });
});

test("an attached worker that is killed while it uses a stash", async () => {
  const source = `${await bundleLibrary()}
    nd.attach(message);
    const stash = nd.stash("contested");
    for (let key = 0; key < 3000; key++) nd.scope(() => stash.put(key, nd.array(key)));
    Atomics.store(gate, 0, 1);
    for (const { kernels } = nd.engine(); ; ) kernels.release(stash.kernels("keys").listStashKeys(stash.handle));`;
  await repeat(() => outlive(startVictim(source, nd.share())));
});

test("a pool worker that is killed while idle is not missed", async () => {
  const started = once(process, "worker");
  await useThreads(2);
  await sleep(20);
  await (await started)[0].terminate();
  for (let round = 0; round < 10; round++) expectWorkToBeRight();
  nd.shutdown();
});
