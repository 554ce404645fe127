// What every call owes its caller: arguments read once and in full, saves of one moment, and turns for the event loop.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as embeddings from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { useSlowClock } from "../support/clock.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { digestOf, QUICK } from "./corpora.js";

const { encodeVectors, loadModel, loadVectors, saveVectors, train, trainDocuments, WordVectors } = embeddings;
const DOCUMENTS = [{ tag: 7, text: ["1", "2", "3"] }];

test("options and lists are read at the call", async () => {
  const options = { ...QUICK };
  const sentences = ["a b"];
  const runs = [2, 3, 4].map((dim) => {
    options.dim = dim;
    sentences.push(`a w${dim}`);
    return train(sentences, options);
  });
  const models = await Promise.all(runs);
  expect(models.map(({ vectors }) => [vectors.size, vectors.dim])).toEqual([
    [3, 2],
    [4, 3],
    [5, 4],
  ]);
  for (const model of models) model.dispose();
});

test("no argument or option is ignored", async () => {
  using model = await trainDocuments(DOCUMENTS, { ...QUICK, model: "dm" });
  const { vectors } = model;
  const path = join(temporaryFolder(), "out.bin");
  const calls = [
    [vectors, "has", 1],
    [vectors, "get", 1],
    [vectors, "similar", 1, {}],
    [vectors, "similarMany", [1], {}],
    [vectors, "similarity", 1, 2],
    [vectors, "mean", "1", {}],
    [WordVectors, "from", vectors.keys, vectors.matrix],
    [model, "infer", "1", {}],
    [model, "inferMany", ["1"], {}],
    [model, "encode"],
    [embeddings, "encodeVectors", vectors, {}],
  ];
  const tooMany = ndError("argument", /an argument too many/);
  for (const [owner, name, ...given] of calls) expect(() => owner[name](...given, { k: 1 }), name).toThrow(tooMany);
  const promises = [
    [model, "save", path],
    [embeddings, "saveVectors", path, vectors, {}],
    ...["train", "trainDocuments", "loadModel", "loadVectors"].map((name) => [embeddings, name, path, {}]),
    ...["evaluateAnalogies", "evaluateWordPairs"].map((name) => [embeddings, name, vectors, path, {}]),
  ];
  for (const [owner, name, ...given] of promises) await expect(owner[name](...given, 1), name).rejects.toThrow(tooMany);
  for (const options of [{ encoding: "latin1" }, { extensions: ["txt"] }, { skipInvalid: true }]) {
    await expect(train(["a b"], options)).rejects.toThrow(ndError("argument", /applies only to files/));
  }
  await expect(trainDocuments(DOCUMENTS, { tagField: 1 })).rejects.toThrow(ndError("argument", /tagField must/));
});

test("a bigint is taken wherever an integer is", async () => {
  const integers = { dim: 4, window: 2, negatives: 3, minCount: 1, epochs: 2, seed: 5 };
  const bigints = Object.fromEntries(Object.entries(integers).map(([name, value]) => [name, BigInt(value)]));
  const options = { ...QUICK, model: "dm" };
  using plain = await trainDocuments(DOCUMENTS, { ...options, ...integers });
  using big = await trainDocuments([{ tag: 7n, text: [1n, 2n, 3n] }], { ...options, ...bigints });
  expect(big.encode()).toEqual(plain.encode());
  (await trainDocuments(DOCUMENTS, { ...bigints, resume: big })).dispose();
  nd.scope(() => {
    expect(big.vectors.similar(1n, { k: 1n })).toEqual(plain.vectors.similar(1, { k: 1 }));
    expect(big.infer([2n], { epochs: 3n }).toArray()).toEqual(plain.infer([2], { epochs: 3 }).toArray());
    expect(WordVectors.from([2n ** 63n], nd.zeros([1, 1])).has("9223372036854775808")).toBe(true);
  });
  using first = await loadVectors(encodeVectors(big.vectors), { limit: 1n });
  expect(first.keys).toEqual(["1"]);
});

test.each(["before", "after"])("a save holds the values at its call, with the matrix taken %s it", async (when) => {
  const folder = temporaryFolder();
  const model = await trainDocuments(DOCUMENTS, { ...QUICK, model: "dm" });
  const expected = [model.encode(), encodeVectors(model.vectors), encodeVectors(model.documents, { format: "text" })];
  const take = () => [model.vectors.matrix, model.documents.matrix];
  const early = when === "before" ? take() : undefined;
  const paths = ["model.npz", "words.bin", "documents.txt"].map((name) => join(folder, name));
  const saves = [model.save(paths[0]), saveVectors(paths[1], model.vectors), saveVectors(paths[2], model.documents)];
  for (const matrix of early ?? take()) nd.copyTo(matrix, 9);
  model.dispose();
  await Promise.all(saves);
  expect(paths.map((path) => new Uint8Array(readFileSync(path)))).toEqual(expected);
});

test("long work pauses, and gives what it gives at once", async () => {
  const corpus = [Array.from({ length: 20_000 }, (_, index) => `w${index}`)];
  const options = { ...QUICK, dim: 32, epochs: 1, window: 1 };
  using model = await train(corpus, options);
  useSlowClock();
  async function inTurns(start) {
    let turns = 0;
    let timer = null;
    const tick = () => {
      turns++;
      timer = setImmediate(tick);
    };
    tick();
    const result = await start().finally(() => clearImmediate(timer));
    expect(turns).toBeGreaterThan(3);
    return result;
  }
  using trained = await inTurns(() => train(corpus, options));
  using loaded = await inTurns(() => loadModel(model.encode()));
  const digests = [trained, loaded].map(({ vectors }) => digestOf(vectors));
  for (const format of ["binary", "text"]) {
    using vectors = await inTurns(() => loadVectors(encodeVectors(model.vectors, { format })));
    digests.push(digestOf(vectors));
  }
  expect(digests).toEqual(Array(4).fill(digestOf(model.vectors)));
  await inTurns(() => embeddings.evaluateAnalogies(model.vectors, Buffer.from("w1 w2 w3 w4")));
  await inTurns(() => embeddings.evaluateWordPairs(model.vectors, Buffer.from("w1 w2 1\nw3 w4 2")));
});

test("an array is no corpus, and the error says what is", async () => {
  using ids = nd.zeros([2, 5], { dtype: "int32" });
  await expect(train(ids)).rejects.toThrow(ndError("argument", /toArray\(\)/));
});
