// A decoder's loop, as its users write it: each present is fed back as the past, and nothing is disposed.
import { expect, test, vi } from "vitest";
import * as nd from "../../src/index.js";
import ort from "../../src/ort/index.js";
import { CpuTensor } from "../../src/ort/tensor.js";
import { effort } from "../support/effort.js";
import { collectGarbage } from "../support/garbage.js";
import { expectClose, useMemoryLimit } from "../support/helpers.js";
import { CACHE_NAMES, cacheDims, DECODER, decoderModel } from "./decoder.js";
import { onnxruntimeWeb } from "./peer.js";

/** Runs `use(step)` on a library. `step(tokens, earlier)` gives the outputs that follow the earlier ones. */
async function withDecoder({ InferenceSession, Tensor }, use) {
  const session = await InferenceSession.create(decoderModel(), { logSeverityLevel: 4 });
  const empty = new Tensor("float32", [], cacheDims(0));
  const step = (tokens, earlier = {}) => {
    const past = CACHE_NAMES.map((name) => [`past_key_values.${name}`, earlier[`present.${name}`] ?? empty]);
    const total = past[0][1].dims[2] + tokens.length;
    return session.run({
      input_ids: new Tensor("int64", tokens, [1, tokens.length]),
      attention_mask: new Tensor("int64", Array(total).fill(1), [1, total]),
      ...Object.fromEntries(past),
    });
  };
  try {
    return await use(step);
  } finally {
    await session.release();
  }
}

/** Only the collector frees a cache that was never read. */
async function expectCollected(usedBytes) {
  await vi.waitFor(async () => {
    await collectGarbage();
    expect(nd.memory().usedBytes).toBe(usedBytes);
  }, 20_000);
}

test("a cache that is kept, fed twice, read or overwritten behaves as onnxruntime-web's", async (context) => {
  const program = async (step) => {
    const prompt = await step([1, 2, 3]);
    const [left, right] = await Promise.all([step([4], prompt), step([5], prompt)]);
    const further = await step([6], left);
    right["present.0.value"].data.fill(1);
    return [prompt, left, right, further, await step([7], right), await step([8], left)];
  };
  const expected = await withDecoder(onnxruntimeWeb(context), program);
  // The session has been released by the time that most of these are read.
  for (const [index, outputs] of (await withDecoder(ort, program)).entries()) {
    for (const [name, { dims, data }] of Object.entries(outputs)) {
      expect([dims, data.buffer instanceof ArrayBuffer]).toEqual([expected[index][name].dims, true]);
      expectClose(data, expected[index][name].data, 1e-4);
    }
  }
});

test("the cache is extended where it lies, and is freed once nothing refers to it", async () => {
  const { usedBytes } = nd.memory();
  const addresses = await withDecoder(ort, async (step) => {
    const seen = new Set();
    for (let count = 0, outputs = {}; count < 200; count++) {
      outputs = await step([count % DECODER.vocabulary], outputs);
      seen.add(CpuTensor.residentOf(outputs["present.1.key"]).address);
    }
    return seen;
  });
  expect(addresses.size).toBeLessThan(20);
  await expectCollected(usedBytes);
});

test("a tight loop of generations makes more caches than a small memory holds", { tags: "slow" }, async () => {
  const LIMIT = 16 << 20;
  useMemoryLimit(LIMIT);
  const { usedBytes } = nd.memory();
  // A long past in JavaScript's heap starts a new cache at each run, for little arithmetic.
  const dims = cacheDims(500);
  const past = new ort.Tensor(new Float32Array(dims.reduce((a, b) => a * b)), dims);
  const earlier = Object.fromEntries(CACHE_NAMES.map((name) => [`present.${name}`, past]));
  await withDecoder(ort, async (step) => {
    for (let made = 0; made < effort(2, 50) * LIMIT; made += CACHE_NAMES.length * past.data.byteLength)
      await step([1], earlier);
  });
  await expectCollected(usedBytes);
});
