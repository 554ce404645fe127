// Asynchronous work that is stopped at a random moment, by its signal or by `shutdown()`.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { train } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { plantedSentences, QUICK } from "../embeddings/corpora.js";
import { effort, SEED } from "../support/effort.js";
import { ndError, seeded, temporaryFolder } from "../support/helpers.js";
import { digestOf, prepare, variantsOf, WORKLOADS } from "./workloads/index.js";

const random = seeded(SEED);
const sentences = plantedSentences(6000);

async function* trickle() {
  for (const [index, sentence] of sentences.entries()) {
    if (index % 500 === 0) await setImmediate();
    yield sentence;
  }
}

test("training that is aborted at any moment leaves no byte, and any checkpoint resumes to the same model", async () => {
  const start = performance.now();
  const expected = digestOf(await train(sentences, QUICK));
  const duration = performance.now() - start;
  for (let aborted = 0, patience = 1; aborted < effort(4, 300); ) {
    const folder = temporaryFolder();
    const checkpoint = join(folder, "run.npz");
    const signal = AbortSignal.timeout(Math.floor(random() * duration * patience));
    const outcome = await train(random() < 0.5 ? sentences : trickle(), { ...QUICK, checkpoint, signal }).catch(Object);
    if (outcome instanceof Error) expect(outcome).toEqual(ndError("aborted"));
    else expect(digestOf(outcome)).toBe(expected);
    aborted += Number(outcome instanceof Error);
    patience = outcome instanceof Error ? 1 : patience / 2;
    expect(nd.memory().usedBytes).toBe(0);
    if (readdirSync(folder).length === 0) continue;
    expect(readdirSync(folder)).toEqual(["run.npz"]);
    expect(digestOf(await train(sentences, { resume: checkpoint }))).toBe(expected);
  }
});

const ASYNCHRONOUS = Object.keys(WORKLOADS).filter((name) =>
  /^(load|save|train)|stream|binary vectors|ONNX m/.test(name),
);

/** The longer the delay, the coarser its steps: microtasks, then turns of the event loop, then time. */
async function delay(steps) {
  if (steps < 64) for (let step = 0; step < steps; step++) await null;
  else if (steps < 128) for (let step = 64; step <= steps; step++) await setImmediate();
  else await sleep(steps - 127);
}

test.each(ASYNCHRONOUS)("shutdown in the middle of %s never lets it touch the next memory", async (name) => {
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
});
