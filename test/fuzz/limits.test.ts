// Input just past each limit that the manual states, which must be refused in little time and memory. Most of it would
// take minutes or gigabytes if it were accepted. The limits that cannot be reached cheaply are in lowered-limits.test.ts.
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { Dispatcher } from "../../src/cluster/dispatcher.js";
import { trainOnQueue } from "../../src/cluster/index.js";
import * as embeddings from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { loadOnnx } from "../../src/onnx/index.js";
import { VectorIndex } from "../../src/search/index.js";
import { fastTextFile } from "../embeddings/fasttext-files.js";
import { bytes, npyOf } from "../io/support.js";
import { externalTensor, integers, message, model, scalar, tensor, withSession } from "../onnx/models.js";
import { effort } from "../support/effort.js";
import { temporaryFolder } from "../support/helpers.js";
import { integerText } from "./mutate.js";
import { zipOf } from "./readers/containers.js";
import { expectRefusal } from "./refusal.js";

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
// biome-ignore format: the fields of a message on a line
const takingKind = (kind) => message([[1, 8], [7, [[11, [[1, "x"], [2, [[kind, []]]]]], [12, [[1, "x"]]]]], [8, [[2, 17]]]]);

/** Two files that each fit, but not together. */
function loadWithExternalData() {
  const weights = { a: externalTensor([1], { location: "a" }), b: externalTensor([1], { location: "b" }) };
  return loadOnnx(model({ weights }), { externalData: { a: bytes("1234"), b: sparseFile("", 2 ** 32 - 3) } });
}

/** Runs one node on `x`, with the other inputs as weights. */
function runNode(line, attributes, weights, x = () => nd.zeros([1, 1, 2, 2], { dtype: "float32" })) {
  const file = model({ nodes: [[line, attributes]], weights, inputs: { x: [] }, opset: 20 });
  return withSession(file, (session) => void session.run({ x: x() }));
}

const roiAlign = (attributes) =>
  runNode("y = RoiAlign x boxes images", attributes, {
    boxes: tensor("float32", [1, 4], [0, 0, 1, 1]),
    images: integers(0),
  });

function nestedBranches(depth) {
  const leaf = { nodes: ["y = Neg x"] };
  let graph = leaf;
  for (let level = 0; level < depth; level++)
    graph = { nodes: [["y = If x", { then_branch: graph, else_branch: leaf }]] };
  return model(graph);
}

/** Each function calls the one before it twice. */
function doublingFunctions(count) {
  const bodyOf = (at) => (at ? [`a = local.F${at - 1} x`, `y = local.F${at - 1} a`] : ["y = Neg x"]);
  const functions = Object.fromEntries(Array.from({ length: count }, (_, at) => [`F${at}`, { nodes: bodyOf(at) }]));
  return model({ nodes: [`y = local.F${count - 1} x`], functions });
}

/** With another value for the int32 at `place`. */
function fastTextWith(place, value) {
  const file = fastTextFile();
  file.writeInt32LE(value, 4 * place);
  return embeddings.loadFastText(file);
}

/** Each run brings a new word, and so a new root for the tree. */
async function deepenTree() {
  let from = await embeddings.train([["a", "b"]], { dim: 1, epochs: 1, minCount: 1, loss: "hierarchical" });
  for (let run = 0; run < 256; run++) {
    using earlier = from;
    from = await embeddings.train([["a", `w${run}`]], { from: earlier });
  }
}

/** Each word has about 3,000 n-grams, in few buckets. */
function trainOnLongWords() {
  const words = Array.from({ length: 90_000 }, (_, word) => String(word).padStart(108, "x"));
  return embeddings.train([words], { dim: 1, minCount: 1, subwords: { min: 1, max: 32, buckets: 10 } });
}

const expr = (text) => nd.expr(Object.assign([text], { raw: [text] }));
const training = (options) => embeddings.train(endless("", "x "), options);
const skipGram = (negatives) => {
  const table = nd.zeros([2, 2], { dtype: "float32" });
  return new nd.SkipGram({ table, row: 0, learningRate: 1, negative: { table, positive: 1, negatives } });
};
const column = (length) => nd.broadcastTo(nd.zeros([]), [length]);
const random = () => nd.defaultRng(1);

// biome-ignore format: a limit to a line
const ARRAYS = [
  ["an array's bytes", () => nd.zeros([2 ** 29]), "out_of_memory", /4 GiB/],
  ["threads", () => nd.configure({ threads: 257 }), "argument", /256/],
  ["axes", () => nd.zeros(Array(33).fill(1)), "limit", /32 axes/],
  ["a broadcast view", () => vast(2 ** 31), "limit", /2147483647 elements/],
  ["a sliding window", () => nd.slidingWindowView(vast(2 ** 30 + 1), 2), "limit", /2147483647/],
  ["an indexed axis", () => nd.take(nd.zeros([2 ** 31, 0]), [0], { axis: 0 }), "limit", /2\^31/],
  ["a side of a matrix", () => nd.svdvals(nd.zeros([2 ** 31 + 1, 0])), "limit", /2147483648/],
  ["an array as lists", () => vast(2 ** 26 + 1).toArray(), "limit", /67108864 elements/],
  ["the lists of an empty array", () => nd.zeros([2 ** 23, 0]).toArray(), "limit", /8388608 lists/],
  ["the parts of a split", () => nd.arraySplit(vast(3), 2 ** 22 + 1), "argument", /4194304/],
  ["a histogram's bins", () => nd.histogram(vast(3), { bins: 2 ** 26 + 1 }), "argument", /67108864/],
  ["the bins of histogram2d", () => nd.histogram2d(vast(3), vast(3), { bins: 2 ** 26 + 1 }), "argument", /67108864/],
  ["the operands of einsum", () => nd.einsum(Array(65).fill("i").join(), ...Array(65).fill(vast(3))), "limit", /64/],
  ["a transform's n", () => nd.fft(column(3), { n: 2 ** 28 + 1 }), "limit", /268435456/],
  ["a transform's input", () => nd.rfft(vast(2 ** 28 + 1)), "limit", /268435456/],
  ["a transform's first axis", () => nd.fft2(vast(2 ** 28 + 1, 1)), "limit", /268435456/],
  ["convolve", () => nd.convolve(vast(2 ** 29 + 1), column(3)), "limit", /536870912/],
  ["correlate", () => nd.correlate(column(3), vast(2 ** 29 + 1)), "limit", /536870912/],
  ["kaiser's beta", () => nd.kaiser(2 ** 26, 700.001), "argument", /700/],
  ["polyint's m", () => nd.polyint([1], { m: 171 }), "argument", /170/],
  ["a population to permute", () => random().permutation(2 ** 32), "argument", /4294967295/],
  ["a population to choose from", () => random().choice(2 ** 32), "argument", /4294967295/],
  ["poisson's lam", () => random().poisson([2 ** 26], { lam: 2 ** 52 + 1 }), "argument", /lam/],
  ["binomial's n", () => random().binomial([2 ** 26], { n: 2 ** 52 + 1, p: 0.5 }), "argument", /\bn\b/],
  ["multinomial's n", () => random().multinomial([2 ** 26], { n: 2 ** 52 + 1, pvals: [1] }), "argument", /\bn\b/],
  ["an expression's depth", () => expr(`${"(".repeat(100)}1${")".repeat(100)}`), "limit", /100 deep/],
  ["an expression's power", () => expr("2 ** 4097"), "limit", /4096 bits/],
  ["an expression's shift", () => expr("1 << 2 ** 40"), "limit", /4096 bits/],
  ["an expression's numeral", () => expr("9".repeat(1234)), "limit", /4096 bits/],
  ["a batch", () => new nd.Batch(Array(513).fill(skipGram([]))), "limit", /512/],
  ["an aggregate's list", () => skipGram(Array(65).fill(0)), "limit", /64/],
  ["a proxy's keys", () => new nd.AveragingProxy(nd.zeros([2, 2])).writeable(0, 4096), "argument", /4095/],
];

// biome-ignore format: a limit to a line
const FILES = [
  ["an array as JSON", () => vast((383 << 20) + 1).toJSON(), "limit", /383 MiB/],
  ["a member's name", () => nd.encodeAll({ ["x".repeat(65_532)]: vast(1) }), "argument", /65531 bytes/],
  ["strings to write", () => nd.encodeStrings(Array(1025).fill("x".repeat(2 ** 20))), "limit", /too large/],
  ["an array in a stream", () => nd.load(endless(npyOf("'|u1'", `(${2 ** 32},)`))), "limit", /4 GiB/],
  ["a .npy header", () => nd.load(endless(`\x93NUMPY\x02\0${integerText(2 ** 20 + 1, 4)}`)), "limit", /1 MiB/],
  ["strings in a stream", () => nd.loadStrings(endless(npyOf("'|S1'", `(${2 ** 24 + 1},)`))), "limit", /16777216/],
  ["one string", () => nd.loadStrings(endless(npyOf(`'|S${2 ** 28 + 1}'`, "()"))), "limit", /256 MiB/],
  ["a safetensors header", () => nd.load(endless(`${integerText(100_000_001, 8)}{`)), "limit", /95\.4 MiB/],
  ["a zip's directory", () => nd.load(sparseFile("PK\x03\x04", 2 ** 28 + 1, directoryOf(2 ** 28 + 1))), "limit", /256 MiB/],
  ["a zip's member", () => nd.load(zipClaiming("a.npy", 2 ** 34 + 1)), "limit", /16 GiB/],
  ["a CSV's columns", () => nd.loadCsv(bytes(`${"1,".repeat(2 ** 17)}1\n`)), "limit", /131072/],
  ["a CSV's columns to write", () => nd.save(join(temporaryFolder(), "a.csv"), vast(1, 2 ** 17 + 1)), "limit", /131072/],
  ["a CSV's row", () => nd.loadCsv(endless("a\n", "x")), "limit", /4194304/],
  ["a CSV's open quote", () => nd.loadCsv(endless('a\n"', "x\n")), "limit", /4194304/],
  ["a word vector", () => embeddings.loadVectors(endless(`1 ${2 ** 19 + 1}\nking `)), "limit", /524288/],
  ["a row of word vectors", () => embeddings.loadVectors(endless("king 1\n", "x")), "limit", /16 MiB/],
  ["a fastText model's dimensions", () => fastTextWith(2, 2 ** 16 + 1), "format", /65536/],
  ["a fastText model's n-grams of words", () => fastTextWith(7, 65), "format", /64/],
  ["a fastText model's n-grams of characters", () => fastTextWith(12, 65), "format", /64/],
];

// biome-ignore format: a limit to a line
const EMBEDDINGS = [
  ["a line of a corpus", () => embeddings.train(endless("", "x")), "limit", /16777216 characters/],
  ["a line of JSON", () => embeddings.trainDocuments(endless("", "x ")), "limit", /16777216 characters/],
  ["a line of questions", () => withDocuments(({ documents }) => embeddings.evaluateAnalogies(documents, endless("", "x "))), "limit", /16777216 char/],
  ["a window", () => training({ window: 10_001 }), "argument", /10000/],
  ["a sentence that is one window", () => embeddings.train([Array(10_001).fill("a")], { window: "all" }), "limit", /10000/],
  ["negatives", () => training({ negatives: 1001 }), "argument", /1000/],
  ["epochs of inference", () => withDocuments((trained) => trained.infer("x", { epochs: 1_000_001 })), "argument", /1000000/],
  ["a subword's characters", () => training({ subwords: { max: 33 } }), "argument", /32/],
  ["buckets", () => training({ subwords: { buckets: 100_000_001 } }), "argument", /100000000/],
  ["passes for phrases", () => training({ phrases: { passes: 9 } }), "argument", /8/],
  ["pairs for phrases", () => training({ phrases: { maxPairs: 2 ** 26 + 1 } }), "argument", /67108864/],
  ["shards", () => trainOnQueue(["a b"], { shards: 1025 }), "argument", /1024/],
  // It is refused before the dispatcher uses its queue, so there need be none.
  ["a job on a queue", () => Dispatcher.prototype.add.call({}, "train", Buffer.alloc(2 ** 29 + 1)), "limit", /512 MiB/],
  ["an index's dimensions", () => new VectorIndex({ dim: 16_385 }), "argument", /16384/],
  ["the length of a vector in an index", () => new VectorIndex({ dim: 1, metric: "dot" }).search([1.001e15]), "argument", /1e15|1000000000000000/],
];

// biome-ignore format: a limit to a line
const ONNX = [
  ["an ONNX file", () => loadOnnx(sparseFile("\x08\x08", 2 ** 31 + 1)), "limit", /2 GiB/],
  ["an ONNX file's fields", () => loadOnnx(model({ weights: { w: { tensor: [[1, new Uint8Array(2 ** 23)]] } } })), "limit", /8388608 fields/],
  ["an ONNX file's nesting", () => loadOnnx(nestedBranches(33)), "limit", /100 deep/],
  ["an ONNX model's external files", loadWithExternalData, "limit", /"b".*4 GiB/],
  ["an ONNX opset", () => loadOnnx(model({ nodes: ["y = Neg x"], opset: 28 })), "unsupported", /28/],
  ["an ONNX map", () => loadOnnx(takingKind(5)), "unsupported", /maps/],
  ["an ONNX sparse tensor", () => loadOnnx(takingKind(8)), "unsupported", /sparse tensors/],
  ["an ONNX sequence", () => runNode("y = SplitToSequence x", {}, {}, () => vast(2 ** 20 + 1)), "limit", /1048576/],
  ["a pool's axes", () => runNode("y = MaxPool x", { kernel_shape: [1, 1, 1, 1] }, {}, () => vast(1, 1, 2, 2, 2, 2)), "unsupported", /3/],
  ["RoiAlign's bins", () => roiAlign({ output_height: 1025 }), "limit", /1024/],
  ["RoiAlign's samples", () => roiAlign({ sampling_ratio: 1025 }), "limit", /1024/],
  ["MaxRoiPool's bins", () => runNode("y = MaxRoiPool x boxes", { pooled_shape: [1, 1025] }, { boxes: tensor("float32", [1, 5], [0, 0, 0, 1, 1]) }), "format", /1024/],
  ["mel bands", () => runNode("y = MelWeightMatrix x n n low low", {}, { n: integers(8000), low: scalar(0) }, () => nd.array(65_537n)), "argument", /65536/],
  ["a pool of bytes", () => runNode("y = com.microsoft.QLinearGlobalAveragePool x s z s z", {}, { s: scalar(1), z: tensor("uint8", [], [0]) }, () => vast(1, 1, 1, 2 ** 23 + 1)), "limit", /8388608/],
  ["MatMulNBits' K", () => runNode("y = com.microsoft.MatMulNBits x x x", { K: 2 ** 24 + 1, N: 1, block_size: 16 }, {}), "limit", /16777216/],
];

/** Each takes a second or two. */
// biome-ignore format: a limit to a line
const SLOW = [
  ["blank lines among word vectors", () => embeddings.loadVectors(endless("king 1\n", "\n")), "limit", /16 MiB/],
  ["the depth of a tree", deepenTree, "limit", /grown too many times/],
  ["the subwords of a vocabulary", trainOnLongWords, "limit", /268435456/],
  ["an ONNX model's functions", () => loadOnnx(doublingFunctions(19)), "limit", /524288/],
];

test.for([...ARRAYS, ...FILES, ...EMBEDDINGS, ...ONNX, ...effort([], SLOW)])("%s", ([, call, code, message]) =>
  expectRefusal(call, code, message),
);
