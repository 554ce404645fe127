import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { train, trainDocuments } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { ndError, temporaryFolder, useThreads } from "../support/helpers.js";
import { digestOf, plantedSentences, purity, QUICK, TOPICS, topicOf } from "./corpora.js";

const tagged = (texts) => texts.map((text, index) => ({ tag: `t${index % TOPICS}d${index}`, text }));
const jsonLines = (rows) => Buffer.from(rows.map((row) => JSON.stringify(row)).join("\n"));

async function digestOfDocuments(documents, options = {}) {
  using model = await trainDocuments(documents, { ...QUICK, ...options });
  return digestOf(model.documents);
}

// On so few words the default rate leaves PV-DM under- or overtrained, as it does in gensim.
const KINDS = [
  { model: "dbow" },
  { model: "dbow", loss: "hierarchical" },
  { model: "dbow", trainWords: true },
  { model: "dm", learningRate: 0.15 },
  { model: "dm", loss: "hierarchical", learningRate: 0.015 },
];

describe.each(KINDS)("%o", (kind) => {
  const documents = tagged(plantedSentences(300, { length: 40, words: 100 }));

  test("groups documents by topic, and infers a text's own document without changing a table", async () => {
    await useThreads(3);
    using model = await trainDocuments(documents, { ...kind, dim: 32, sample: 0, epochs: 30 });
    expect(purity(model.documents)).toBeGreaterThan(0.95);
    const before = model.encode();
    using inferred = model.inferMany(documents.map(({ text }) => text));
    const found = model.documents.similarMany(inferred, { k: 1 });
    expect(found.filter(([{ key }], index) => key === documents[index].tag).length).toBeGreaterThan(270);
    expect(Buffer.compare(model.encode(), before)).toBe(0);

    using alone = model.infer(documents[7].text.toUpperCase());
    using together = inferred.slice(7);
    expect(alone.toArray()).toEqual(together.toArray());
    using fresh = model.infer("t4w1 t4w2 t4w3 t4w4 t4w5 unheard t4w6 t4w7");
    expect(topicOf(model.documents.similar(fresh)[0].key)).toBe(4);
  });

  test("is the same on any number of threads when deterministic", async () => {
    const many = tagged(plantedSentences(13_000, { length: 20 }));
    const digests = new Set();
    for (const threads of [1, 3]) {
      await useThreads(threads);
      digests.add(await digestOfDocuments(many, { ...kind, epochs: 1, window: 2 }));
    }
    expect(digests.size).toBe(1);
  });
});

test("a list, JSON Lines and a folder give the same model", async () => {
  const documents = ["a.txt", "b/c.md", "d"].map((tag, index) => ({
    tag,
    text: plantedSentences(4, { seed: index }).join("\n"),
  }));
  const folder = temporaryFolder();
  mkdirSync(join(folder, "b"));
  for (const { tag, text } of documents) writeFileSync(join(folder, tag), text);
  const expected = await digestOfDocuments(documents);
  const windows = Buffer.from(`\ufeff${String(jsonLines(documents)).replaceAll("\n", "\r\n\r\n")}`);
  for (const form of [folder, jsonLines(documents), windows]) expect(await digestOfDocuments(form)).toBe(expected);
  const renamed = jsonLines(documents.map(({ tag, text }) => ({ id: tag, body: text.split(/\s/) })));
  expect(await digestOfDocuments(renamed, { tagField: "id", textField: "body" })).toBe(expected);
});

test("files of one name in two folders stay two documents", async () => {
  const folders = ["good", "bad"].map((name) => join(temporaryFolder(), name));
  for (const folder of folders) {
    mkdirSync(folder);
    writeFileSync(join(folder, "1.txt"), "a review");
  }
  using model = await trainDocuments({ files: [folders[0], `${folders[1]}/`] }, QUICK);
  expect(model.documents.keys).toEqual(folders.map((folder) => `${folder}/1.txt`));
  await expect(trainDocuments(join(folders[0], "1.txt"))).rejects.toThrow(ndError("format", /give their folder/));
});

test("documents that share a tag share a vector, and one with no known word is near nothing", async () => {
  using model = await trainDocuments(
    [
      { tag: 1, text: "a b a" },
      { tag: "empty", text: "" },
      { tag: "1", text: "b a b" },
    ],
    QUICK,
  );
  expect(model.documents.keys).toEqual(["1", "empty"]);
  expect(model.documents.similar(1)).toEqual([{ key: "empty", score: 0 }]);
});

test("a document longer than a block keeps its tag throughout", async () => {
  const text = `${"padding ".repeat(200_000)}${"t1w1 t1w2 ".repeat(500)}`;
  const others = [
    { tag: "like its end", text: "t1w1 t1w2 ".repeat(500) },
    { tag: "unlike", text: "t2w1 t2w2 ".repeat(500) },
  ];
  using model = await trainDocuments([...others, { tag: "long", text }], { dim: 16, deterministic: true });
  expect(model.documents.similarity("long", "like its end")).toBeGreaterThan(
    model.documents.similarity("long", "unlike") + 0.2,
  );
});

test("a malformed line is reported with its number", async () => {
  const good = '{"tag":"a","text":"b c"}\r\n\r\n';
  await expect(trainDocuments(Buffer.from(`${good}{"tag":`))).rejects.toThrow(
    ndError("format", /line 3 of the input is not JSON/),
  );
  await expect(trainDocuments(Buffer.from(`${good}{"id":1,"text":""}`))).rejects.toThrow(
    ndError("format", /line 3 .* "tag", or another tagField; its fields are \["id", "text"\]/),
  );
  await expect(trainDocuments(Buffer.from(`[\n${good}]`))).rejects.toThrow(ndError("format", /a line of its own/));
  await expect(trainDocuments([{ tag: "a" }])).rejects.toThrow(ndError("argument", /document 0 needs text/));
});

test("says what a model cannot do", async () => {
  using model = await trainDocuments([{ tag: "a", text: "b c" }], QUICK);
  using words = await train(["b c"], QUICK);
  expect(() => model.infer("nothing known")).toThrow(
    ndError("argument", /the text has no known word: "nothing known"/),
  );
  expect(() => model.inferMany(["b", ""])).toThrow(ndError("argument", /text 1 has no known word/));
  expect(() => model.vectors).toThrow(ndError("unsupported", /trainWords/));
  expect(() => words.infer("b")).toThrow(ndError("unsupported", /trainDocuments/));
  expect(nd.scope(() => model.inferMany([]).shape)).toEqual([0, 8]);
  model.dispose();
  expect(() => model.infer("b")).toThrow(ndError("disposed"));
});

test("text is inferred by a model that was trained on tokens with capitals", async () => {
  using model = await trainDocuments([{ tag: "a", text: ["Paris", "in", "May"] }], QUICK);
  const inferred = (text) => nd.scope(() => model.infer(text).toArray());
  expect(inferred("In Paris")).toEqual(inferred(["in", "Paris"]));
});
