// Input just past each limit that can be reached cheaply. Most of it would take minutes or gigabytes if it were
// accepted. The limits of each part's own kind, such as a batch's, are tested with that part,
// and those that cannot be reached cheaply in lowered-limits.test.ts.
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as embeddings from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { loadOnnx } from "../../src/onnx/index.js";
import { bytes, npyOf } from "../io/support.js";
import { externalTensor, message, model } from "../onnx/models.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { integerText } from "./mutate.js";
import { zipOf } from "./readers/containers.js";

/** A file of `size` bytes that takes no room on the disk. */
function sparseFile(start, size, end = "") {
  const path = join(temporaryFolder(), "sparse");
  writeFileSync(path, bytes(start));
  truncateSync(path, size);
  writeFileSync(path, bytes(end), { flag: "a" });
  return path;
}

async function* endless(start, filler = "\0") {
  yield bytes(start);
  for (const piece = Buffer.alloc(1 << 20, filler); ; ) yield piece;
}

/** A zip whose directory says, in a zip64 field, that its one member unpacks to `size` bytes. */
function zipClaiming(name, size) {
  const zip = zipOf({ [name]: "x" }, true);
  const [entry, end] = [zip.indexOf("PK\x01\x02"), zip.length - 22];
  const file = bytes(zip.slice(0, end), `\x01\0\x08\0${integerText(size, 8)}`, zip.slice(end));
  file.writeUInt32LE(0xffffffff, entry + 24);
  file.writeUInt16LE(12, entry + 30);
  file.writeUInt32LE(end + 12 - entry, file.length - 10);
  return file;
}

const vast = (...shape) => nd.broadcastTo(nd.zeros([], { dtype: "uint8" }), shape);
const directoryOf = (length) => `PK\x05\x06\0\0\0\0\x01\0\x01\0${integerText(length, 4)}\0\0\0\0\0\0`;

async function withDocuments(use) {
  using trained = await embeddings.trainDocuments([{ tag: "a", text: "x y" }], { minCount: 1, dim: 2, epochs: 1 });
  return await use(trained);
}

/** A graph whose one input has the type that field `kind` of a TypeProto stands for. */
const takingKind = (kind) =>
  message([
    [1, 8],
    [
      7,
      [
        [
          11,
          [
            [1, "x"],
            [2, [[kind, []]]],
          ],
        ],
        [12, [[1, "x"]]],
      ],
    ],
    [8, [[2, 17]]],
  ]);

/** Two files that each fit, but not together. */
function loadWithExternalData() {
  const weights = { a: externalTensor([1], { location: "a" }), b: externalTensor([1], { location: "b" }) };
  return loadOnnx(model({ weights }), { externalData: { a: bytes("1234"), b: sparseFile("", 2 ** 32 - 3) } });
}

test.for([
  ["an array's bytes", () => nd.zeros([2 ** 29]), "out_of_memory", /4 GiB/],
  ["axes", () => nd.zeros(Array(33).fill(1)), "limit", /32 axes/],
  ["a broadcast view", () => vast(2 ** 31), "limit", /2147483647 elements/],
  ["an array as JSON", () => vast((383 << 20) + 1).toJSON(), "limit", /383 MiB/],
  ["an array as lists", () => vast(2 ** 26 + 1).toArray(), "limit", /67108864 elements/],
  ["the lists of an empty array", () => nd.zeros([2 ** 23, 0]).toArray(), "limit", /8388608 lists/],
  ["an indexed axis", () => nd.take(nd.zeros([2 ** 31, 0]), [0], { axis: 0 }), "limit", /2\^31/],
  ["the parts of a split", () => nd.arraySplit(vast(3), 2 ** 22 + 1), "argument", /4194304/],
  ["a histogram's bins", () => nd.histogram(vast(3), { bins: 2 ** 26 + 1 }), "argument", /67108864/],
  ["a population", () => nd.defaultRng(1).permutation(2 ** 32), "argument", /4294967295/],
  ["threads", () => nd.configure({ threads: 257 }), "argument", /256/],
  ["a member's name", () => nd.encodeAll({ ["x".repeat(65_532)]: vast(1) }), "argument", /65531 bytes/],
  ["strings to write", () => nd.encodeStrings(Array(1025).fill("x".repeat(2 ** 20))), "limit", /too large/],
  ["an array in a stream", () => nd.load(endless(npyOf("'|u1'", `(${2 ** 32},)`))), "limit", /4 GiB/],
  ["strings in a stream", () => nd.loadStrings(endless(npyOf("'|S1'", `(${2 ** 24 + 1},)`))), "limit", /16777216/],
  ["one string", () => nd.loadStrings(endless(npyOf(`'|S${2 ** 28 + 1}'`, "()"))), "limit", /256 MiB/],
  ["a safetensors header", () => nd.load(endless(`${integerText(100_000_001, 8)}{`)), "limit", /95\.4 MiB/],
  [
    "a zip's directory",
    () => nd.load(sparseFile("PK\x03\x04", 2 ** 28 + 1, directoryOf(2 ** 28 + 1))),
    "limit",
    /256 MiB/,
  ],
  ["a zip's member", () => nd.load(zipClaiming("a.npy", 2 ** 34 + 1)), "limit", /16 GiB/],
  ["a line of a corpus", () => embeddings.train(endless("", "x")), "limit", /16777216 characters/],
  ["a line of JSON", () => embeddings.trainDocuments(endless("", "x ")), "limit", /16777216 characters/],
  [
    "a line of questions",
    () => withDocuments(({ documents }) => embeddings.evaluateAnalogies(documents, endless("", "x "))),
    "limit",
    /16777216 char/,
  ],
  [
    "epochs of inference",
    () => withDocuments((trained) => trained.infer("x", { epochs: 1_000_001 })),
    "argument",
    /1000000/,
  ],
  ["a window", () => embeddings.train(endless("", "x "), { window: 10_001 }), "argument", /10000/],
  ["negatives", () => embeddings.train(endless("", "x "), { negatives: 1001 }), "argument", /1000/],
  ["an ONNX file", () => loadOnnx(sparseFile("\x08\x08", 2 ** 31 + 1)), "limit", /2 GiB/],
  [
    "an ONNX file's fields",
    () => loadOnnx(model({ weights: { w: { tensor: [[1, new Uint8Array(2 ** 23)]] } } })),
    "limit",
    /8388608 fields/,
  ],
  ["an ONNX model's external files", loadWithExternalData, "limit", /"b".*4 GiB/],
  ["an ONNX map", () => loadOnnx(takingKind(5)), "unsupported", /maps/],
  ["an ONNX sparse tensor", () => loadOnnx(takingKind(8)), "unsupported", /sparse tensors/],
])("%s", async ([, call, code, message]) => {
  const attempt = async () => nd.scope(() => [call()])[0];
  await expect(attempt()).rejects.toThrow(ndError(code, message));
});
