import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadModel, train, trainDocuments } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { expectClose, ndError, temporaryFolder } from "../support/helpers.js";
import { runPython } from "../support/outside.js";
import { digestOf, MODES, plantedSentences, purity, QUICK } from "./corpora.js";

const VERSION_1 = join(import.meta.dirname, "../io/released/model-1.npz");

async function encoded(run, corpus, options) {
  using model = await run(corpus, options);
  return Buffer.from(model.encode());
}

describe("a deterministic run that is stopped again and again ends as one that was not", () => {
  const sentences = plantedSentences(27_000);
  const documents = sentences.map((text, index) => ({ tag: index % 500, text }));
  test.each([
    ["skip-gram", train, sentences, {}],
    ["CBOW on a tree", train, sentences, { model: "cbow", loss: "hierarchical" }],
    ["PV-DM", trainDocuments, documents, { model: "dm" }],
  ])("%s", async (_, run, corpus, kind) => {
    const options = { ...QUICK, window: 2, negatives: 1, ...kind };
    let saved = null;
    const checkpoint = (bytes) => {
      saved = bytes;
    };
    for (const stopAt of [0, 0.3, 0.5, 0.8]) {
      const controller = new AbortController();
      const onProgress = ({ phase, fraction }) => phase === "training" && fraction >= stopAt && controller.abort();
      const attempt = run(corpus, {
        ...(saved ? { resume: saved } : options),
        checkpoint,
        signal: controller.signal,
        onProgress,
      });
      await expect(attempt).rejects.toThrow(ndError("aborted"));
      using stopped = await loadModel(saved);
      expect(stopped.isFinished).toBe(false);
    }
    const whole = await encoded(run, corpus, options);
    expect((await encoded(run, corpus, { resume: saved, checkpoint })).equals(whole)).toBe(true);
    expect((await encoded(run, corpus, { ...options, resume: saved })).equals(whole)).toBe(true);
  });
});

test.each(MODES)("$model with $loss loss goes on with new text and new words", async (mode) => {
  using first = await train(plantedSentences(4000), { ...mode, dim: 24, deterministic: true });
  const before = digestOf(first.vectors);
  using second = await train(plantedSentences(4000, { firstTopic: 5 }), { from: first, epochs: 6 });
  expect(digestOf(first.vectors)).toBe(before);
  expect(second.vectors.keys.slice(0, 120)).toEqual(first.vectors.keys);
  expect([second.vectors.size, second.losses.length]).toEqual([180, 11]);
  expect(purity(second.vectors)).toBeGreaterThan(0.95);
  using reloaded = await loadModel(second.encode());
  expect(digestOf(reloaded.vectors)).toBe(digestOf(second.vectors));
});

test("new text that contradicts a model is not taken for divergence", async () => {
  const options = { ...QUICK, dim: 24, epochs: 20, loss: "hierarchical" };
  using first = await train(plantedSentences(1000, { words: 3 }), options);
  const mixed = Array.from({ length: 3 }, (_, word) => Array.from({ length: 10 }, (_, topic) => `t${topic}w${word}`));
  using second = await train(mixed, { from: first });
  expect(second.losses[20]).toBeGreaterThan(2 * Math.LN2);
  expect(second.losses[39]).toBeLessThan(second.losses[20]);
  await expect(train(mixed, { from: first, learningRate: 50 })).rejects.toThrow(ndError("diverged"));
});

test("documents can be added to a model", async () => {
  using first = await trainDocuments([{ tag: "old", text: "a b c" }], QUICK);
  using second = await trainDocuments([{ tag: "new", text: "c d" }], { from: first.encode() });
  expect(second.documents.keys).toEqual(["old", "new"]);
  expect(nd.scope(() => second.documents.get("old").toArray())).toEqual(
    nd.scope(() => first.documents.get("old").toArray()),
  );
});

test("a checkpoint at odds with the options or the corpus is refused, and stays untouched", async () => {
  const folder = temporaryFolder();
  const path = join(folder, "run.npz");
  const corpus = ["a b c", "b c"];
  const bytes = await encoded(train, corpus, { ...QUICK, checkpoint: path });
  const refusals = [
    [corpus, { resume: path, dim: 9 }, /dim is 9, but the model to go on from has 8/],
    [corpus, { resume: path, epochs: 3 }, /epochs is 3/],
    [corpus, { from: path, loss: "hierarchical" }, /loss is "hierarchical"/],
    [corpus, { from: path, keepCase: true }, /keepCase/],
    [corpus, { from: path, resume: path }, /not both/],
    [["a b c", "c b"], { resume: path }, /another corpus/],
    [["x y z", "y z"], { resume: path }, /another corpus/],
  ];
  for (const [text, options, message] of refusals) {
    await expect(train(text, { ...options, checkpoint: path })).rejects.toThrow(ndError("argument", message));
  }
  await expect(loadModel(path, { tokenizer: "whitespace" })).rejects.toThrow(ndError("argument", /model has "words"/));
  await expect(trainDocuments([], { from: path })).rejects.toThrow(ndError("argument", /got "skipgram"/));
  await expect(train(corpus, { checkpoint: join(folder, "no/such.npz") })).rejects.toThrow(
    ndError("io", /cannot write/),
  );
  expect([readdirSync(folder), readFileSync(path).equals(bytes)]).toEqual([["run.npz"], true]);
});

test("a damaged or newer model is refused with the reason", async () => {
  const bytes = await encoded(train, ["a b c d"], { ...QUICK, loss: "hierarchical" });
  const json = (value) => nd.array(Buffer.from(JSON.stringify(value)));
  const changed = (change) =>
    nd.scope(() => {
      const members = Object.fromEntries(nd.decodeAll(bytes));
      const header = JSON.parse(Buffer.from(members.ndwasm_model.toTypedArray()));
      return nd.encodeAll({ ...members, ...change(header) });
    });
  const refusals = [
    [bytes.subarray(0, -30), "format", /./],
    [bytes.map((byte, index) => (index === 200 ? byte ^ 1 : byte)), "format", /CRC|checksum/i],
    [nd.scope(() => nd.encodeAll({ a: nd.zeros([1]) })), "format", /not a saved model/],
    [changed((header) => ({ ndwasm_model: json({ ...header, version: 3 }) })), "unsupported", /version 3/],
    [changed(() => ({ ndwasm_model: json(null) })), "format", /damaged/],
    [
      changed((header) => ({ ndwasm_model: json({ ...header, position: { ...header.position, epoch: 9 } }) })),
      "format",
      /epoch/,
    ],
    [changed(() => ({ words: json(["a", "a", "b", "c"]) })), "format", /words repeat/],
    [changed(() => ({ output: nd.zeros([3, 8], { dtype: "float32" }) })), "format", /"output" of shape \[4, 8\]/],
    [changed(() => ({ input: nd.full([4, 8], Number.NaN, { dtype: "float32" }) })), "format", /not finite/],
    [changed(() => ({ tree: nd.array([0, 1, 2, 3, 0, 5, -1], { dtype: "int32" }) })), "format", /not a tree/],
    [changed(() => ({ counts: nd.array([1, 0, 1, 1]) })), "format", /count/],
  ];
  for (const [damaged, code, message] of refusals)
    await expect(loadModel(damaged)).rejects.toThrow(ndError(code, message));
});

test("a tokenizer of the caller's own has to be given again", async () => {
  const tokenizer = (text) => text.split("|");
  const bytes = await encoded(trainDocuments, [{ tag: 1, text: "a b|c" }], { ...QUICK, tokenizer });
  using without = await loadModel(bytes);
  using again = await loadModel(bytes, { tokenizer });
  expect(() => without.infer("a b|c")).toThrow(ndError("argument", /tokenizer of your own/));
  expect(nd.scope(() => again.infer("a b|c").toArray())).toEqual(nd.scope(() => without.infer(["a b", "c"]).toArray()));
});

test("NumPy opens a model", async (context) => {
  const path = join(temporaryFolder(), "model.npz");
  using model = await train(["größe ist größe"], QUICK);
  await model.save(path);
  const program = `import json, sys, numpy
saved = numpy.load(sys.argv[1])
print(json.dumps([json.loads(saved["words"].tobytes()), saved["counts"].tolist(), saved["input"].tolist()]))`;
  expect(JSON.parse(runPython(context, ["-c", program, path]))).toEqual([
    ["größe", "ist"],
    [2, 1],
    model.vectors.matrix.toArray(),
  ]);
});

test("a file of version 1 opens whole, and its run can be finished", async () => {
  const documents = [
    { tag: "pets", text: "The cat chased the dog" },
    { tag: "café", text: "the tea and the coffee" },
  ];
  using model = await loadModel(VERSION_1);
  expect(model.settings).toMatchObject({ model: "dm", loss: "hierarchical", dim: 3, epochs: 3, deterministic: true });
  expect(model.vectors.keys).toEqual(["the", "cat", "chased", "dog", "tea", "and", "coffee"]);
  expect(model.documents.keys).toEqual(["pets", "café"]);
  expectClose(model.vectors.matrix.toArray()[0], [-0.21500589, -0.09707961, 0.32267088], 1e-8);
  expectClose(model.documents.matrix.toArray()[1], [0.00019763, 0.00016733, -0.00030304], 1e-8);
  using finished = await trainDocuments(documents, { resume: VERSION_1 });
  expect([model.isFinished, finished.isFinished, finished.losses.length]).toEqual([false, true, 3]);
});

test("a model from before the present word boundaries keeps its own, so that it resumes", async () => {
  const text = "Dampf\u00adschiff col·lecció";
  const saved = [];
  const whole = await encoded(train, ["dampf schiff col lecció"], {
    ...QUICK,
    checkpoint: (bytes) => void saved.push(bytes),
  });
  const old = nd.scope(() => {
    const members = Object.fromEntries(nd.decodeAll(saved[0]));
    const header = Buffer.from(members.ndwasm_model.toTypedArray()).toString().replace(',"rules":2', "");
    return nd.encodeAll({ ...members, ndwasm_model: nd.array(Buffer.from(header)) });
  });
  using expected = await loadModel(whole);
  using resumed = await train([text], { resume: old });
  expect(digestOf(resumed.vectors)).toBe(digestOf(expected.vectors));
  using continued = await train([text], { from: resumed.encode() });
  expect(continued.vectors.keys).toEqual(["dampf", "schiff", "col", "lecció"]);
  await expect(train([text], { resume: saved[0] })).rejects.toThrow(ndError("argument", /another corpus/));
});

test("keys that look like JSON's own marks survive in a long list", async () => {
  const keys = Array.from({ length: 20_000 }, (_, index) => `${index}${['","', "\\", ",", '\\"]', "é"][index % 5]}`);
  using model = await loadModel(await encoded(train, [keys], { ...QUICK, dim: 1, epochs: 1 }));
  expect(model.vectors.keys).toEqual(keys);
});

test("a checkpoint replaces neither the corpus nor an unfinished run", async () => {
  const folder = temporaryFolder();
  const [corpus, link, checkpoint] = ["c.txt", "link.npz", "run.npz"].map((name) => join(folder, name));
  writeFileSync(corpus, "a b c");
  symlinkSync(corpus, link);
  for (const path of [corpus, link]) {
    await expect(train(corpus, { ...QUICK, checkpoint: path })).rejects.toThrow(ndError("argument", /no saved model/));
  }
  expect(readFileSync(corpus, "utf8")).toBe("a b c");

  const saved = [];
  const whole = await encoded(train, corpus, { ...QUICK, checkpoint: (bytes) => void saved.push(bytes) });
  writeFileSync(checkpoint, saved[0]);
  await expect(train(corpus, { ...QUICK, checkpoint })).rejects.toThrow(ndError("argument", /unfinished.*resume/));
  await encoded(train, corpus, { resume: checkpoint, checkpoint });
  expect(readFileSync(checkpoint).equals(whole)).toBe(true);
  const other = await encoded(train, corpus, { ...QUICK, dim: 3, checkpoint });
  expect(readFileSync(checkpoint).equals(other)).toBe(true);
});
