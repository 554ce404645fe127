// The limits that take minutes or gigabytes to reach, here lowered to within reach.
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { test, vi } from "vitest";
import { loadFastText, loadVectors, train, trainDocuments } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { VectorIndex } from "../../src/search/index.js";
import { fastTextFile } from "../embeddings/fasttext-files.js";
import { bytes, npyOf } from "../io/support.js";
import { expectRefusal } from "./refusal.js";

vi.mock("../../src/io/limits.js", async (original) => ({
  ...(await original()),
  MAX_INFLATED_BYTES: 2 ** 20,
  MAX_HELD_BYTES: 2 ** 20,
  MAX_ZIP_DIRECTORY_BYTES: 2 ** 10,
  MAX_JSON_STRUCTURES: 30,
  MAX_STRINGS: 100,
  MAX_DISTINCT_WORDS: 200,
  MAX_CHARACTERS: 1000,
}));

const words = (count) => Array.from({ length: count }, (_, index) => `w${index}`);
const table = (keys) => bytes(keys.map((key) => `${key} 0.5\n`).join(""));
const named = (count) => Object.fromEntries(words(count).map((name) => [name, nd.zeros([1])]));
const large = () => nd.zeros([2 ** 21]);

async function addKeys(count) {
  // The scope around the call would dispose it.
  using index = nd.keep(new VectorIndex({ dim: 1 }));
  await index.add(words(count), new Float32Array(count));
}

function fastTextWithEntries(count) {
  const file = fastTextFile();
  file.writeInt32LE(count, 64);
  file.writeInt32LE(count - 3, 68);
  return Buffer.concat([file, Buffer.alloc(20 * count)]);
}

function saveStashWith(key) {
  using stash = nd.stash("long keys");
  stash.put(key, nd.zeros([0]));
  nd.encodeStash(stash);
}

/** Every pair of neighbours is a phrase. */
const pairs = (count) => words(count).map((word, index) => [word, `w${(index + 1) % count}`]);

test.for([
  ["a gzip file", () => nd.load(gzipSync(nd.encode(large()))), /inflates to over 1 MiB/],
  ["a zip in a stream", () => nd.load(new Blob([nd.encodeAll({ a: large() })]).stream()), /zip of over 1 MiB/],
  ["a zip's directory to write", () => nd.encodeAll(named(30)), /1 KiB/],
  ["a safetensors header to write", () => nd.encodeAll(named(5), { format: "safetensors" }), /JSON of over 30/],
  ["a list's characters", () => nd.decodeStrings(npyOf("'|S600'", "(2,)", "x".repeat(1200))), /1000 characters/],
  ["a CSV's cells of text", () => nd.loadCsv(bytes("a\n".repeat(102))), /over 100 cells of text/],
  ["a CSV's characters", () => nd.loadCsv(bytes("a\n", "b".repeat(1001))), /over 1000 characters/],
  [
    "a CSV in a stream that must be read twice",
    () => nd.loadCsv(new Blob(["a\n", "1\n".repeat(2 ** 19), "9007199254740993"]).stream()),
    /stream of over 1 MiB/,
  ],
  ["a table's keys", () => loadVectors(table(words(101))), /over 100 keys/],
  ["a table's characters", () => loadVectors(table(["a".repeat(600), "b".repeat(600)])), /1000 characters/],
  [
    "a DL4J vocabulary",
    () => loadVectors(zipSync({ "syn0.bin": bytes(""), "vocabulary.json": bytes(" ".repeat(1001)) })),
    /takes 1001 bytes/,
  ],
  ["a model's words", () => train([words(101)], { minCount: 1 }), /at most 100 words/],
  ["a corpus's distinct words", () => train([words(201)]), /at most 200 distinct words/],
  ["a corpus's tags", () => trainDocuments(words(101).map((tag) => ({ tag, text: "a" }))), /at most 100 tags/],
  [
    "the phrases of a pass",
    () => train(pairs(101), { phrases: { scoring: "npmi", minCount: 1, threshold: 0 } }),
    /at most 100 phrases/,
  ],
  ["a fastText model's entries", () => loadFastText(fastTextWithEntries(101)), /over 100 entries/],
  ["an index's keys", () => addKeys(101), /at most 100 keys/],
  ["a saved stash's keys", () => saveStashWith("k".repeat(251)), /250 characters/],
])("%s", ([, call, message]) => expectRefusal(call, "limit", message));
