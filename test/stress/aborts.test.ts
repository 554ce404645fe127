// Asynchronous work that is stopped at a random moment, by its signal or by `shutdown()`.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { train } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { VectorIndex } from "../../src/search/index.js";
import { plantedSentences, QUICK } from "../embeddings/corpora.js";
import { keysOf, LARGE } from "../search/support.js";
import { effort, SEED } from "../support/effort.js";
import { ndError, seeded, temporaryFolder } from "../support/helpers.js";
import { oneIn } from "./sample.js";
import { ASYNCHRONOUS_WORKLOADS, digestOf, prepare, variantsOf } from "./workloads/index.js";

const random = seeded(SEED);
const sentences = plantedSentences(6000);

async function* trickle() {
  for (const [index, sentence] of sentences.entries()) {
    if (index % 500 === 0) await setImmediate();
    yield sentence;
  }
}

/** Calls `attempt(signal)`, which says whether it was aborted, until that has happened `count` times within `duration`. */
async function abortAtRandom(count, duration, attempt) {
  for (let aborted = 0, reach = duration; aborted < count; ) {
    const wasAborted = await attempt(AbortSignal.timeout(Math.floor(random() * reach)));
    aborted += Number(wasAborted);
    reach = wasAborted ? duration : reach / 2;
  }
}

/** What a call gives, and the milliseconds that it took. */
async function timed(call) {
  const start = performance.now();
  return [await call(), performance.now() - start];
}

/** Whether the call was aborted. If it was not, what it gives must have the digest `expected`. */
async function isAborted(calling, expected) {
  const [{ value, reason }] = await Promise.allSettled([calling]);
  if (reason) expect(reason).toEqual(ndError("aborted"));
  else expect(digestOf(value)).toBe(expected);
  return Boolean(reason);
}

test.each(oneIn(2, [{ subwords: { buckets: 500 }, phrases: { threshold: 0.001 } }, {}]))(
  "training with %j that is aborted at any moment leaves no byte, and any checkpoint resumes to the same model",
  async (options) => {
    const settings = { ...QUICK, ...options };
    const [expected, duration] = await timed(() => train(sentences, settings).then(digestOf));
    await abortAtRandom(effort(3, 150), duration, async (signal) => {
      const folder = temporaryFolder();
      const checkpoint = join(folder, "run.npz");
      const corpus = random() < 0.5 ? sentences : trickle();
      const wasAborted = await isAborted(train(corpus, { ...settings, checkpoint, signal }), expected);
      expect(nd.memory().usedBytes).toBe(0);
      if (readdirSync(folder).length > 0) {
        expect(readdirSync(folder)).toEqual(["run.npz"]);
        expect(digestOf(await train(sentences, { resume: checkpoint }))).toBe(expected);
      }
      return wasAborted;
    });
  },
);

test("an add that makes an index's lists happens whole or not at all", async () => {
  using vectors = nd.defaultRng(1).normal([LARGE, 8], { dtype: "float32" });
  using small = new VectorIndex({ dim: 8 });
  await small.add(["5", "other"], [Array(8).fill(1), Array(8).fill(-1)]);
  const before = digestOf(small.encode());
  const grown = async (signal) => {
    using index = await VectorIndex.load(small.encode());
    await index.add(keysOf(LARGE), vectors, { signal }).catch((error) => {
      expect(digestOf(index.encode())).toBe(before);
      throw error;
    });
    // A signal that comes too late leaves the tuning to the next add, so the files may differ.
    return [index.keys(), index.get("5"), index.search(Array(8).fill(1), { effort: Infinity })];
  };
  const [expected, duration] = await timed(() => grown().then(digestOf));
  await abortAtRandom(effort(1, 60), duration, (signal) => isAborted(grown(signal), expected));
});

test("a session that is aborted at any moment runs again, with the same result", async () => {
  using x = nd.defaultRng(1).normal([300, 300], { dtype: "float32" });
  using graph = new nd.Graph();
  let y = graph.input("x");
  for (let layer = 0; layer < 30; layer++) y = graph.softmax(graph.matmul(y, x));
  graph.output("y", y);
  using session = new nd.Session(graph);
  const [expected, duration] = await timed(() => session.runAsync({ x }).then(digestOf));
  await abortAtRandom(effort(2, 100), duration, async (signal) => {
    const wasAborted = await isAborted(session.runAsync({ x }, { signal }), expected);
    expect(digestOf(session.run({ x }))).toBe(expected);
    return wasAborted;
  });
});

/** The longer the delay, the coarser its steps: microtasks, then turns of the event loop, then time. */
async function delay(steps) {
  if (steps < 64) for (let step = 0; step < steps; step++) await null;
  else if (steps < 128) for (let step = 64; step <= steps; step++) await setImmediate();
  else await sleep(steps - 127);
}

test.each(oneIn(23, Object.keys(ASYNCHRONOUS_WORKLOADS)))(
  "shutdown in the middle of %s never lets it touch the next memory",
  async (name) => {
    const [variant] = await variantsOf(name, 20, temporaryFolder(), 1);
    for (let steps = 0, isOver = false; !isOver; steps += 1 + Math.floor(random() * effort(60, 1))) {
      using prepared = await prepare(name, variant);
      const settling = Promise.allSettled([prepared.call()]);
      isOver = Boolean(await Promise.race([settling, delay(steps)]));
      nd.shutdown();
      using bystander = nd.full([1 << 20], 7, { dtype: "uint8" });
      const [{ value, reason }] = await settling;
      if (reason) expect(reason, `after ${steps} steps`).toEqual(ndError("disposed", /shutdown/));
      const parts = value instanceof Map ? [...value.values()] : Object.values(value ?? {});
      for (const part of [value, ...parts]) part?.dispose?.();
      expect(nd.scope(() => [nd.min(bystander).item(), nd.max(bystander).item()])).toEqual([7, 7]);
    }
  },
);
