import { describe, expect, onTestFinished, test } from "vitest";
import { training } from "../../build/modules/training.js";
import { train } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { plainKernelsOf } from "../../src/runtime/runtime.js";
import { useSlowClock } from "../support/clock.js";
import { effort } from "../support/effort.js";
import { expectClose, ndError, scoped, useMemoryLimit, useThreads } from "../support/helpers.js";
import { digestOfTraining, MODES, plantedSentences, purity, QUICK } from "./corpora.js";

/** Deterministic training takes a lane for each 250,000 words, so this has three. */
const THREE_LANES = Buffer.from(plantedSentences(51_000, { words: 300 }).join("\n"));

describe.each(MODES)("$model with $loss loss", (mode) => {
  test.each([
    [false, 21],
    [true, 16],
  ])("finds planted topics, with deterministic %s and dim %i", async (deterministic, dim) => {
    await useThreads(2);
    using model = await train(plantedSentences(4000), { ...mode, dim, deterministic });
    expect(model.vectors.matrix.shape).toEqual([120, dim]);
    expect(purity(model.vectors)).toBeGreaterThan(0.98);
    expect(model.losses).toHaveLength(5);
    expect(model.losses[4]).toBeLessThan(model.losses[0]);
    expect(model.losses[0]).toBeLessThan(Math.LN2);
  });

  test("gives the same bytes on any number of threads when several lanes are averaged", async () => {
    const digests = new Set();
    // In the quick form each model and each loss meets fewer threads than lanes once, and more once.
    const few = (mode.model === "cbow") === (mode.loss === "negative");
    for (const threads of effort([1, few ? 2 : 5], [1, 2, 5])) {
      await useThreads(threads);
      digests.add(await digestOfTraining(THREE_LANES, { ...mode, epochs: 1, window: 2, negatives: effort(1, 5) }));
    }
    expect(digests.size).toBe(1);
  });

  test("names the rate when training diverges", async () => {
    for (const learningRate of [50, 1e30]) {
      const attempt = train(plantedSentences(1000), { ...mode, learningRate });
      await expect(attempt).rejects.toThrow(ndError("diverged", String(learningRate).replace("+", "\\+")));
    }
  });

  test("trains a vocabulary of one word", async () => {
    using model = await train(["echo echo echo"], { ...QUICK, ...mode });
    expect(model.vectors.keys).toEqual(["echo"]);
  });
});

test("threads that keep their own copies of the top of a large tree still learn", async () => {
  await useThreads(4);
  using model = await train(plantedSentences(30_000, { words: 100 }), { loss: "hierarchical", dim: 16, epochs: 2 });
  expect(purity(model.vectors)).toBeGreaterThan(0.98);
});

test.each(["skipgram", "cbow"])(
  "%s threads that merge their copies of common words learn as one does",
  async (model) => {
    const corpus = plantedSentences(12_000, { words: 100, length: 6 }).map((text, index) => {
      const common = `t${index % 10}common`;
      return `${common} ${text} ${common}`;
    });
    const lossOn = async (threads) => {
      await useThreads(threads);
      using trained = await train(corpus, { model, dim: 18, epochs: 2, sample: 0 });
      return trained.losses[1];
    };
    expect(Math.abs((await lossOn(4)) / (await lossOn(1)) - 1)).toBeLessThan(0.03);
  },
);

test("the seed decides the result", async () => {
  const digests = await Promise.all(
    [1, 1, 2, 2 ** 32 + 1].map((seed) => digestOfTraining(plantedSentences(50), { seed })),
  );
  expect(digests.map((digest) => digests.indexOf(digest))).toEqual([0, 0, 2, 3]);
});

test("the vocabulary has the words that reach minCount, commonest first", async () => {
  using model = await train(["c b a b", "a d a c", "__proto__ __proto__"], { minCount: 2 });
  expect(model.vectors.keys).toEqual(["a", "c", "b", "__proto__"]);
});

test("the loss of an untrained model is that of guessing", async () => {
  using model = await train(plantedSentences(500), { ...QUICK, learningRate: 1e-12 });
  expectClose(model.losses, [Math.LN2, Math.LN2], 1e-6);
});

test("no window crosses the end of a sentence", async () => {
  const sentences = Array(100)
    .fill([["a"], ["b"], ["x", "y"]])
    .flat();
  using slow = await train(sentences, { ...QUICK, learningRate: 0.01 });
  using fast = await train(sentences, QUICK);
  const [before, after] = [slow, fast].map(({ vectors }) => vectors.matrix.toArray());
  expect(before.map((row, index) => row.every((value, at) => value === after[index][at]))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test('items train as they are, and a window of "all" reaches across the sequence', async () => {
  // The two ends of a basket belong together, and have only items of every basket between them.
  const filler = Array.from({ length: 12 }, (_, index) => index);
  const baskets = Array.from({ length: 3000 }, (_, index) => [
    `t${index % 10}A ${index % 7}`,
    ...filler,
    `t${index % 10}b${index % 3}`,
  ]);
  const purityWith = async (window) => {
    using model = await train(baskets, {
      window,
      dim: 16,
      sample: 0,
      samplingExponent: -0.5,
      deterministic: true,
      epochs: 10,
    });
    expect([model.vectors.has("t0A 0"), model.vectors.has(11)]).toEqual([true, true]);
    const keys = model.vectors.keys.filter((key) => key.includes("A"));
    const found = model.vectors.similarMany(keys, { k: 1, filter: (key) => key.includes("A") });
    return found.filter(([{ key }], index) => key[1] === keys[index][1]).length / keys.length;
  };
  expect(await purityWith("all")).toBeGreaterThan(0.9);
  expect(await purityWith(5)).toBeLessThan(0.5);
  await expect(train([Array(10_001).fill("a")], { window: "all" })).rejects.toThrow(ndError("limit", /10001/));
});

test.each([0.75, 0, -1])(
  "the alias table draws words in proportion to count^%d",
  scoped((exponent) => {
    const counts = [5000, 900, 900, 70, 8, 1, 1];
    const table = nd.zeros([counts.length, 2], { dtype: "uint32" });
    plainKernelsOf(training).buildSampler(table.address, nd.array(counts).address, counts.length, exponent);
    const shares = counts.map(() => 0);
    table.toArray().forEach(([chance, alias], word) => {
      shares[word] += chance / 2 ** 32 / counts.length;
      shares[alias] += (1 - chance / 2 ** 32) / counts.length;
    });
    const total = counts.reduce((sum, count) => sum + count ** exponent, 0);
    expectClose(
      shares,
      counts.map((count) => count ** exponent / total),
      1e-9,
    );
  }),
);

test("the event loop gets turns all through counting and training", async () => {
  useSlowClock();
  let progress = null;
  const seen = [];
  let handle = setImmediate(function turn() {
    seen.push(progress);
    handle = setImmediate(turn);
  });
  onTestFinished(() => clearImmediate(handle));
  using _ = await train(plantedSentences(20_000), { dim: 4, epochs: 1, onProgress: (latest) => (progress = latest) });
  const counted = new Set(seen.filter((then) => then?.phase === "counting").map(({ words }) => words));
  expect(counted.size).toBeGreaterThan(2);
  const fractions = [0, ...seen.map((then) => then?.fraction ?? 0), 1];
  expect(Math.max(...fractions.slice(1).map((fraction, turn) => fraction - fractions[turn]))).toBeLessThan(0.1);
});

test("reports progress up to the end", async () => {
  const reports = [];
  const onProgress = (progress) => reports.push(progress);
  using model = await train(plantedSentences(20_000), { dim: 8, epochs: 2, onProgress });
  const fractions = reports.map(({ fraction }) => fraction);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect(reports.at(-1)).toMatchObject({
    phase: "training",
    epoch: 2,
    epochs: 2,
    fraction: 1,
    words: 400_000,
    secondsLeft: 0,
    loss: model.losses[1],
  });
});

test("a signal stops it: before it starts, while it trains, and while a stream is silent", async () => {
  const corpus = plantedSentences(100);
  await expect(train(corpus, { signal: AbortSignal.abort() })).rejects.toThrow(ndError("aborted"));
  const controller = new AbortController();
  const onProgress = ({ epoch }) => epoch === 2 && controller.abort();
  await expect(train(corpus, { epochs: 1e9, signal: controller.signal, onProgress })).rejects.toThrow(
    ndError("aborted"),
  );
  await expect(train(new ReadableStream(), { signal: AbortSignal.timeout(10) })).rejects.toThrow(ndError("aborted"));
});

test("shutdown() in the middle is an error that leaves training usable", async () => {
  const corpus = plantedSentences(100);
  const onProgress = ({ epoch }) => epoch === 2 && nd.shutdown();
  const before = await digestOfTraining(corpus);
  await expect(train(corpus, { onProgress })).rejects.toThrow(ndError("disposed", /shutdown/));
  expect(await digestOfTraining(corpus)).toBe(before);
});

test("an error from onProgress comes through, and nothing is leaked", async () => {
  const onProgress = ({ epoch }) => epoch === 2 && expect.fail("mine");
  await expect(train(plantedSentences(100), { onProgress })).rejects.toThrow("mine");
});

test.each([
  [{ dim: 0 }, /dim must be an integer of at least 1, got 0/],
  [{ window: 1.5 }, /window/],
  [{ negatives: 0 }, /negatives/],
  [{ epochs: "5" }, /epochs .* got "5"/],
  [{ sample: -1 }, /sample/],
  [{ learningRate: 0 }, /learningRate/],
  [{ seed: Number.NaN }, /seed/],
  [{ model: "dbow" }, /"skipgram", "cbow"/],
  [{ min_count: 1 }, /unknown option "min_count"/],
  [{ tokenizer: "spaces" }, /tokenizer/],
  [{ encoding: "klingon" }, /unknown encoding/],
  [{ signal: true }, /AbortSignal/],
  [{ minCount: 9 }, /no word reaches the minCount of 9: the commonest, "b", has a count of 2/],
])("refuses %o", async (options, message) => {
  await expect(train(["a b b"], { minCount: 1, ...options })).rejects.toThrow(ndError("argument", message));
});

test("a table too large for memory is an error that leaves training usable", async () => {
  useMemoryLimit(16 << 20);
  for (const dim of [20_000, 2 ** 40]) {
    await expect(train(plantedSentences(500), { dim })).rejects.toThrow(
      ndError("out_of_memory", /120 words of \d+ dimensions/),
    );
  }
  using model = await train(plantedSentences(500), QUICK);
  expect(model.vectors.size).toBe(120);
});

test("a corpus of one short sentence is learnt from, whatever the seed", async () => {
  for (let seed = 0; seed < 10; seed++) {
    using model = await train(["two words"], { minCount: 1, epochs: 1, dim: 4, seed });
    expect(model.losses[0]).toBeGreaterThan(0);
  }
});
