import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { encodeVectors, loadModel, loadVectors, train, trainDocuments } from "../../src/embeddings/index.js";
import { bucketsOf, countNgrams } from "../../src/embeddings/subwords.js";
import * as nd from "../../src/index.js";
import { expectClose, ndError, seeded, useThreads } from "../support/helpers.js";
import { runPython } from "../support/outside.js";
import { digestOf, digestOfTraining, MODES, plantedSentences, purity, QUICK, topicOf } from "./corpora.js";

const SUBWORDS = { min: 2, max: 4, buckets: 5000 };
const OPTIONS = { ...QUICK, subwords: SUBWORDS };

function listOf(vectors, key) {
  using vector = vectors.get(key);
  return vector.toArray();
}

function meanOf(rows) {
  return rows[0].map((_, at) => rows.reduce((sum, row) => sum + row[at], 0) / rows.length);
}

test("n-grams fall in the buckets that gensim gives them", (context) => {
  const random = seeded(1);
  const letters = [..."abcé漢😀<"];
  const cases = Array.from({ length: 200 }, () => {
    const word = Array.from({ length: random() * 9 }, () => letters[Math.floor(random() * letters.length)]).join("");
    const min = 1 + Math.floor(random() * 4);
    return [word, min, min + Math.floor(random() * 4), 2_000_000];
  });
  const program = `import json, sys
from gensim.models.fasttext import ft_ngram_hashes
print(json.dumps([ft_ngram_hashes(*case) for case in json.load(sys.stdin.buffer)]))`;
  expect(cases.map(([word, min, max, buckets]) => bucketsOf(word, { min, max, buckets }))).toEqual(
    JSON.parse(runPython(context, ["-c", program], JSON.stringify(cases))),
  );
});

test("a word's n-grams are counted without being listed", () => {
  const words = fc.string({ unit: fc.constantFrom(..."aé漢😀", "\ud800", "\udc00") });
  const property = fc.property(words, fc.integer({ min: 1, max: 9 }), fc.nat(9), (word, min, more) => {
    const settings = { min, max: min + more, buckets: 10 };
    expect(countNgrams(word, settings)).toBe(bucketsOf(word, settings).length);
  });
  fc.assert(property);
});

describe.each(MODES)("$model with $loss loss", (mode) => {
  test("puts words never seen among those of their topic", async () => {
    await useThreads(2);
    using model = await train(plantedSentences(2000), { ...mode, dim: 21, subwords: true });
    expect(purity(model.vectors)).toBeGreaterThan(0.98);
    for (const word of ["t3w99", "t7wx"]) {
      expect(model.vectors.has(word)).toBe(false);
      expect(model.vectors.similar(word, { k: 3 }).map(({ key }) => topicOf(key))).toEqual(
        Array(3).fill(topicOf(word)),
      );
    }
  });
});

test("gives the same bytes on any number of threads", async () => {
  const corpus = plantedSentences(26_000, { words: 100 });
  const digests = new Set();
  for (const threads of [1, 3]) {
    await useThreads(threads);
    digests.add(await digestOfTraining(corpus, { ...OPTIONS, epochs: 1, window: 2 }));
  }
  expect(digests.size).toBe(1);
});

test.each([2, "all"])(
  "words too short for an n-gram train as without subwords, with a window of %s",
  async (window) => {
    // No word comes twice in a sentence, so a mean stands for its row exactly.
    const corpus = Array.from({ length: 60 }, (_, start) =>
      Array.from({ length: 9 }, (_, at) => (start * 7 + at * 3) % 40),
    );
    using plain = await train(corpus, { ...QUICK, window });
    using composed = await train(corpus, { ...QUICK, window, subwords: { min: 9 } });
    expectClose(composed.vectors.matrix.toTypedArray(), plain.vectors.matrix.toTypedArray(), 1e-5);
  },
);

test("a saved model holds the rows that its words and other words are the means of", async () => {
  using model = await train(["the café sat", "a cat sat on the mat"], OPTIONS);
  const bytes = model.encode();
  using file = await nd.loadAll(bytes);
  using loaded = await loadModel(bytes);
  const [buckets, input] = ["buckets", "input"].map((name) => file.get(name).toArray());
  const own = input.filter((_, row) => buckets[row] === -1);
  const ngramsOf = (word) =>
    bucketsOf(word, SUBWORDS)
      .map((bucket) => input[buckets.indexOf(bucket)])
      .filter(Boolean);
  expect(loaded.settings.subwords).toEqual(SUBWORDS);
  for (const { vectors } of [model, loaded]) {
    for (const [row, word] of vectors.keys.entries())
      expectClose(listOf(vectors, word), meanOf([own[row], ...ngramsOf(word)]), 1e-6);
    for (const word of ["cafés", "cafe\u0301s"]) expectClose(listOf(vectors, word), meanOf(ngramsOf("cafés")), 1e-6);
    expect(() => vectors.get("zzz")).toThrow(ndError("index", /"zzz"/));
  }
});

test("the known words' vectors go into a file of vectors", async () => {
  using model = await train(["the cat sat"], OPTIONS);
  using loaded = await loadVectors(encodeVectors(model.vectors, { format: "binary" }));
  expect(digestOf(loaded)).toBe(digestOf(model.vectors));
});

test("only a model with subwords needs version 2, and its buckets must fit its words", async () => {
  const headerOf = (file) => JSON.parse(Buffer.from(file.get("ndwasm_model").toTypedArray()).toString());
  using plain = await train(["a cat"], QUICK);
  using model = await train(["a cat"], OPTIONS);
  using first = await nd.loadAll(plain.encode());
  using second = await nd.loadAll(model.encode());
  expect([first, second].map((file) => headerOf(file).version)).toEqual([1, 2]);
  second.get("buckets").data[1] += 1;
  await expect(loadModel(nd.encodeAll(second))).rejects.toThrow(ndError("format", /buckets do not fit/));
});

test("a run resumes to the same bytes, and goes on with new words", async () => {
  const corpus = plantedSentences(100);
  const saved = [];
  using whole = await train(corpus, { ...OPTIONS, checkpoint: (bytes) => void saved.push(bytes) });
  using resumed = await train(corpus, { resume: saved[0], subwords: { ...SUBWORDS } });
  expect(digestOf(resumed.vectors)).toBe(digestOf(whole.vectors));

  using grown = await train(["xyz qrs"], { from: whole });
  expect(grown.vectors.keys.slice(-2)).toEqual(["xyz", "qrs"]);
  expectClose(listOf(grown.vectors, "t1w1"), listOf(whole.vectors, "t1w1"), 1e-3);
  for (const subwords of [false, true])
    await expect(train(corpus, { from: whole, subwords })).rejects.toThrow(
      ndError("argument", /subwords is .*"min":2/),
    );
});

test.each([
  [{ min: 0 }, /subwords.min/],
  [{ max: 2 }, /subwords.max .* got 2/],
  [{ buckets: 2 ** 31 }, /subwords.buckets/],
  [{ minn: 3 }, /unknown option "minn"/],
  [null, /subwords/],
  ["yes", /subwords/],
])("refuses %o", async (subwords, message) => {
  await expect(train(["a b"], { minCount: 1, subwords })).rejects.toThrow(ndError("argument", message));
});

test("documents take no subwords", async () => {
  const attempt = trainDocuments([{ tag: 1, text: "a b" }], { subwords: true });
  await expect(attempt).rejects.toThrow(ndError("argument", /unknown option "subwords"/));
});
