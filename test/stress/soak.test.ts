// Mixed work for a long time: every result stays right, and no kind of memory creeps up.
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort, SEED } from "../support/effort.js";
import { collectGarbage } from "../support/garbage.js";
import { seeded, temporaryFolder, useThreads } from "../support/helpers.js";
import { inWorker } from "../support/workers.js";
import { run, variantsOf, workloadNames } from "./workloads/index.js";

const MIB = 2 ** 20;
const PERIODS = effort(4, 20);
const PERIOD_MS = effort(200, 20_000);
const SIDES = effort([6], [6, 37]);
const NAMES = await workloadNames(97);

/** A thread of the user's that joins, uses a stash with a limit, and leaves. */
function visit(nd, ticket) {
  nd.attach(ticket);
  const stash = nd.stash("visited", { maxBytes: 2 ** 20, ttlMs: 50 });
  for (let key = 0; key < 3000; key++) nd.scope(() => void stash.put(key, nd.zeros([key])));
  nd.shutdown();
}

async function measure() {
  nd.stash("visited").dispose();
  while (nd.memory().usedBytes > 0) await collectGarbage();
  await collectGarbage();
  const { rss, heapUsed } = process.memoryUsage();
  return { linear: nd.memory().reservedBytes / MIB, heap: heapUsed / MIB, resident: rss / MIB };
}

test("memory stays flat under mixed work", { tags: "slow" }, async () => {
  const random = seeded(SEED);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const folder = temporaryFolder();
  await useThreads(4);
  const jobs = [];
  for (const name of NAMES) {
    for (const side of SIDES)
      for (const variant of await variantsOf(name, side, folder, 2)) jobs.push({ name, variant });
  }

  const samples = [];
  for (let period = 0; period < PERIODS; period++) {
    const visitor = inWorker(visit, nd.share());
    let calls = 0;
    for (const end = performance.now() + PERIOD_MS; performance.now() < end; calls++) {
      const { name, variant } = pick(jobs);
      if ((await run(name, variant)) !== variant.expected) expect.fail(`${name} changed on ${JSON.stringify(variant)}`);
      // Left for the finalizer.
      nd.zeros([Math.floor(random() * 100)]);
      if (calls % 50 === 0) nd.configure({ threads: pick([1, 2, 3, 4]) });
      await setImmediate();
    }
    await visitor;
    samples.push({ calls, ...(await measure()) });
    if (effort(false, true)) console.log(`period ${period + 1}: ${JSON.stringify(samples.at(-1))}`);
  }

  const [early, late] = [samples.slice(0, PERIODS / 2), samples.slice(PERIODS / 2)];
  const rise = (kind) => Math.max(...late.map((each) => each[kind])) - Math.max(...early.map((each) => each[kind]));
  expect(rise("linear"), "MiB more of linear memory").toBeLessThan(4);
  expect(rise("heap"), "MiB more of JavaScript heap").toBeLessThan(4);
  // In a short run this only shows the compilers at work.
  if (effort(false, true)) expect(rise("resident"), "MiB more of resident memory").toBeLessThan(64);
});
