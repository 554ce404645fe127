// Runs that are stopped, refused or started again, and what they leave behind.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test, vi } from "vitest";
import { loadModel, train, trainDocuments } from "../../src/embeddings/index.js";
import { engine } from "../../src/runtime/runtime.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { QUICK } from "./corpora.js";

const CORPUS = ["a b c", "b c"];

/** The bytes of the model after each epoch. */
async function checkpointsOf(options) {
  const saved = [];
  (await train(CORPUS, { ...options, checkpoint: (bytes) => void saved.push(bytes) })).dispose();
  return saved;
}

/** A stream that gives nothing until `send` is called. */
function silentStream() {
  let controller = null;
  const stream = new ReadableStream({
    start(given) {
      controller = given;
    },
  });
  const send = (bytes) => {
    controller.enqueue(bytes);
    controller.close();
  };
  return { stream, send };
}

async function someTurns() {
  for (let turn = 0; turn < 1000; turn++) await new Promise(setImmediate);
}

test("an unfinished run is replaced only by a run that goes on from it, even on the same corpus", async () => {
  const checkpoint = join(temporaryFolder(), "run.npz");
  const [, base] = await checkpointsOf(QUICK);
  const [unfinished] = await checkpointsOf({ from: base });
  const [ofAnotherSeed] = await checkpointsOf({ from: base, seed: 2 });
  writeFileSync(checkpoint, unfinished);
  for (const options of [{ from: base }, { resume: ofAnotherSeed }]) {
    await expect(train(CORPUS, { ...options, checkpoint })).rejects.toThrow(ndError("argument", /unfinished/));
  }
  expect(readFileSync(checkpoint).equals(unfinished)).toBe(true);
  for (const options of [{ resume: unfinished }, { from: checkpoint }]) {
    writeFileSync(checkpoint, unfinished);
    (await train(CORPUS, { ...options, checkpoint })).dispose();
    using saved = await loadModel(checkpoint);
    expect(saved.isFinished).toBe(true);
  }
});

test("a signal stops the loading of a model to go on from, and a model that comes later is freed", async () => {
  const [saved] = await checkpointsOf(QUICK);
  const { stream, send } = silentStream();
  await expect(train(CORPUS, { resume: stream, signal: AbortSignal.timeout(5) })).rejects.toThrow(ndError("aborted"));
  send(saved);
  await someTurns();
});

test("no progress is reported after a run has been stopped", async () => {
  const { stream, send } = silentStream();
  const onProgress = vi.fn();
  await expect(train(stream, { onProgress, signal: AbortSignal.timeout(30) })).rejects.toThrow(ndError("aborted"));
  onProgress.mockClear();
  send(Buffer.from("a b c\n"));
  await someTurns();
  expect(onProgress).not.toHaveBeenCalled();
});

test.each([
  ["bytes", Buffer.from("a b\n")],
  ["sentences", "a b"],
])("a stream of %s is closed when the run is refused", async (_, item) => {
  const stream = Readable.from(Array(100).fill(item));
  await expect(train(stream, { dim: 0 })).rejects.toThrow(ndError("argument", /dim/));
  await expect.poll(() => stream.destroyed).toBe(true);
});

test("a model that has been searched and inferred with can still be freed by the garbage collector", async () => {
  using model = await trainDocuments([{ tag: 1, text: "a b c" }], { ...QUICK, model: "dm", loss: "hierarchical" });
  const before = engine().ledger.lentBytes();
  model.vectors.similar("a");
  model.infer("a b").dispose();
  expect(engine().ledger.lentBytes()).toBe(before);
});

test('a window of "all" limits no document for a model that has no windows', async () => {
  const documents = [{ tag: 1, text: Array(10_001).fill("a") }];
  using model = await trainDocuments(documents, { ...QUICK, window: "all" });
  expect(model.losses.at(-1)).toBeLessThan(Math.LN2);
  await expect(trainDocuments(documents, { model: "dm", window: "all" })).rejects.toThrow(ndError("limit"));
});
