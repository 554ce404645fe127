// Each kind of job at its usual size and at ten times that. Work that grows with the square of the size takes a hundred
// times as long, so the caps are wide: scripts/bench has the timings.
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeDecoder } from "../../../scripts/bench/decoder/model.js";
import * as embeddings from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import * as nn from "../../../src/nn/index.js";
import { loadOnnx } from "../../../src/onnx/index.js";
import { InferenceSession, Tensor } from "../../../src/ort/index.js";
import { VectorIndex } from "../../../src/search/index.js";
import { plantedSentences } from "../../embeddings/corpora.js";
import { fastTextFile } from "../../embeddings/fasttext-files.js";
import { integers, model, randomTensor, scalar, tensor } from "../../onnx/models.js";
import { cloud, keysOf } from "../../search/support.js";
import { collectGarbage } from "../../support/garbage.js";
import { seeded, temporaryFolder } from "../../support/helpers.js";
import { costOf } from "../cost.js";
import { QUEUE_WORKLOADS } from "../workloads/sharing.js";

/** How many times the usual cost the large job may have. Caches and the logarithms of sorts take their share. */
const MAX_TIME_RATIO = 35;
const MAX_MEMORY_RATIO = 20;
/** A smaller cost is mostly noise, and counts as this. */
const LEAST = { seconds: 0.03, linear: 4, resident: 50 };

const range = (length) => [...Array(length).keys()];
const noise = (...shape) => nd.defaultRng(1).uniform(shape, { dtype: "float32" });
const expr = (raw, values) => nd.expr(Object.assign(raw, { raw }), ...values);
const chainOf = (length, a) => range(length).reduce((x) => nd.add(nd.sin(x), a), a);
const total = (arrays) => arrays.map((a) => nd.sum(a)).reduce((a, b) => nd.add(a, b));
const csvOf = (rows, lineAt) => Buffer.from(range(rows).map(lineAt).join("\n"));
const SMALL = { dim: 16, epochs: 1, minCount: 1 };

/** Its vocabulary grows with it. */
const corpusOf = (sentences) => Buffer.from(plantedSentences(sentences, { words: sentences / 20 }).join("\n"));

async function runModel(contents, inputs, how = "run") {
  using session = new nd.Session(await loadOnnx(model(contents)));
  await session[how](inputs);
}

async function indexOf(count) {
  const index = new VectorIndex({ dim: 16 });
  await index.add(keysOf(count), cloud(count, 16));
  return index;
}

function loopOf(turns, nodes, start) {
  const body = { inputs: { turn: ["int64"], on: ["bool"], before: ["float32"] }, nodes, outputs: ["on", "after", "x"] };
  const weights = { turns: integers(turns) };
  return { nodes: [start, ["last, y = Loop turns _ first", { body }]], weights };
}

async function generate(tokens) {
  const size = { width: 32, hidden: 64, layers: 1, heads: 2, keyHeads: 1, vocabulary: 20, accuracyLevel: 4 };
  const session = await InferenceSession.create(writeDecoder(size));
  const ones = (length) => new Tensor(new BigInt64Array(length).fill(1n), [1, length]);
  let [keys, values] = Array(2).fill(new Tensor(new Float32Array(0), [1, 1, 0, 16]));
  for (let length = 1; length <= tokens; length++) {
    const past = { "past_key_values.0.key": keys, "past_key_values.0.value": values };
    const outputs = await session.run({ input_ids: ones(1), attention_mask: ones(length), ...past });
    [keys, values] = [outputs["present.0.key"], outputs["present.0.value"]];
  }
  await session.release();
}

/** The usual size of each job, and the job, from making its input on. What it leaves goes with the runtime. */
// biome-ignore format: a job to a line
const JOBS = {
  "compile, in elements": [2e6, (n) => nd.compile((a) => nd.sum(chainOf(4, a)))(noise(n))],
  "compile, in ops": [1500, (n) => nd.compile((a) => chainOf(n, a))(noise(8))],
  "compile, in ops that cannot fuse": [1500, (n) => nd.compile((a) => range(n).reduce((x) => nd.matmul(x, a), a))(noise(2, 2))],
  "compile, in results": [1000, (n) => nd.compile((a) => range(n).map((at) => nd.add(a, at)))(noise(8))],
  "compile, in arguments": [1000, (n) => nd.compile(total)(range(n).map(() => noise(8)))],
  "compile, in elements that are read": [1000, (n) => nd.compile((a) => range(n).map((at) => nd.sum(nd.add(a, at)).item()))(noise(8))],
  "compile, in writes to one array": [1000, (n) => nd.compile((a) => range(n).map((at) => nd.copyTo(a.slice(at), at)))(noise(n, 4))],
  // More shapes than the cache of plans holds, or the usual job would only find the plans that its warm-up left.
  "compile, in shapes": [1200, (n) => {
    const chain = nd.compile((a) => chainOf(3, a));
    for (const at of range(n)) nd.scope(() => void chain(noise(1 + (at % 100), 1 + Math.floor(at / 100))));
  }],
  "grad, in ops": [2000, (n) => nd.grad((a) => nd.sum(chainOf(n, a)))(noise(8))],
  "grad, in parameters": [2000, (n) => nd.grad(total)(range(n).map(() => noise(8)))],
  "grad, in rows of one array": [1000, (n) => nd.grad((a) => total([...a]))(noise(n, 32))],
  "grad, in parts that are joined": [2000, (n) => nd.grad((parts) => nd.sum(nd.stack(parts)))(range(n).map(() => noise(8)))],
  "grad under compile, in ops": [500, (n) => nd.compile(nd.grad((a) => nd.sum(chainOf(n, a))))(noise(8))],
  "expr, in terms": [2000, (n) => expr(["", ...Array(n - 1).fill(" * 2 + "), ""], Array(n).fill(noise(8)))],
  "expr, in items of a list": [20_000, (n) => expr([`sum([${range(n)}])`], [])],
  "a convolution and its gradient, in pixels": [400, (n) => nd.grad((x) => nd.sum(nn.maxPool(nn.conv(x, noise(8, 4, 3, 3)), 2)))(noise(1, 4, n, 200))],
  "resize and its gradient, in pixels": [2000, (n) => nd.grad((x) => nd.sum(nn.resize(x, { scaleFactor: 1.5, mode: "bicubic" })))(noise(1, 2, n, 50))],
  "crossEntropy and its gradient, in classes": [20_000, (n) => nd.grad(nn.crossEntropy)(noise(32, n), range(32))],
  "fft, in points": [400_000, (n) => nd.fft(noise(n))],
  "fft of a length with a large prime factor": [100_003, (n) => nd.irfft(nd.rfft(noise(n)), { n })],
  "convolve, in elements": [1e6, (n) => nd.convolve(noise(n), noise(101))],
  "complex numbers, in elements": [1e6, (n) => nd.sum(nd.exp(nd.complex(noise(n), 1)))],
  "eig, in matrices": [3000, (n) => nd.eig(noise(n, 6, 6))],
  "sets, in both lengths": [200_000, (n) => [nd.isin(noise(n), noise(n)), nd.setxor1d(noise(n), nd.arange(n))]],
  "unique rows and lexsort, in rows": [100_000, (n) => [nd.unique(nd.round(noise(n, 4)), { axis: 0 }), nd.lexsort([noise(n), noise(n)])]],
  "partition and nanmedian of sorted and equal elements": [1e6, (n) => [nd.arange(n), nd.ones([n])].map((a) => [nd.partition(a, n / 2), nd.nanmedian(a)])],
  "interp and digitize, in both lengths": [200_000, (n) => [nd.interp(nd.multiply(noise(n), n), nd.arange(n), noise(n)), nd.digitize(noise(n), nd.arange(n))]],
  "insert and delete, in places": [200_000, (n) => [nd.insert(noise(n), range(n), 1), nd.delete(noise(n), range(n))]],
  "block and unstack, in parts": [5000, (n) => nd.block(nd.unstack(noise(n, 4)).map((row) => [row]))],
  "polyfit and polyval, in points": [100_000, (n) => nd.polyval(nd.polyfit(noise(n), noise(n), 4), noise(n))],
  "cdist and cov, in rows": [50_000, (n) => [nd.cdist(noise(n, 8), noise(20, 8)), nd.cov(noise(8, n))]],
  "distributions, in draws and their parameters": [200_000, (n) => [nd.defaultRng(1).poisson([n], { lam: n }), nd.defaultRng(1).binomial([n], { n, p: 0.4 })]],
  "loadCsv, in rows": [20_000, (n) => nd.loadCsv(csvOf(n, (row) => (row ? `${row / 8},"w ${row}",${2n ** 60n}` : "a,b,c")))],
  "loadCsv, in columns of one name": [4000, (n) => nd.loadCsv(csvOf(5, (row) => Array(n).fill(row ? row / 8 : "a")))],
  "a CSV saved, in rows": [50_000, (n) => nd.save(join(temporaryFolder(), "a.csv"), { a: noise(n), b: keysOf(n, "w") })],
  "a CSV saved, in columns": [2000, (n) => nd.save(join(temporaryFolder(), "a.csv"), new Map(keysOf(n, "c").map((name) => [name, noise(4)])))],
  "a stash with ages and a limit, saved and loaded, in entries": [4000, (n) => {
    const [stash, value] = [nd.stash("aged", { maxEntries: n / 2 }), noise(4)];
    for (const key of range(n)) stash.put(key, value, { ttlMs: 1e7 + ((key * 7919) % n) });
    nd.decodeStash(nd.encodeStash(stash), nd.stash("loaded"));
  }],
  "tickets, in arrays": [3000, (n) => range(n).map(() => nd.attach(nd.share(noise(4))))],
  "an orthogonal collapse, in rows": [10_000, (n) => {
    const proxy = new nd.AveragingProxy(noise(n, 16));
    for (const at of range(2 * n)) proxy.writeable(at >> 1, at % 5).dispose();
    proxy.collapseWrites({ rule: "orthogonal" });
  }],
  "a graph run asynchronously, in nodes": [1500, (n) => {
    const graph = new nd.Graph();
    const x = graph.input("x", { dtype: "float32", shape: [2, 2] });
    graph.output("y", range(n).reduce((y) => graph.tanh(graph.matmul(y, x)), x));
    return new nd.Session(graph).runAsync({ x: noise(2, 2) });
  }],
  "an ONNX model, in layers": [400, (n) => runModel({
    nodes: range(n).flatMap((at) => [`m${at} = MatMul ${at ? `r${at - 1}` : "x"} w${at}`, `r${at} = Relu m${at}`]),
    weights: Object.fromEntries(range(n).map((at) => [`w${at}`, randomTensor(seeded(at), [4, 4])])),
    outputs: [`r${n - 1}`],
  }, { x: noise(4, 4) })],
  "a quantized ONNX model, in layers": [200, (n) => runModel({
    nodes: range(n).flatMap((at) => [`q${at} = QuantizeLinear ${at ? `c${at - 1}` : "x"} s z`, `d${at} = DequantizeLinear q${at} s z`, `f${at} = DequantizeLinear w s`, `c${at} = Conv d${at} f${at}`]),
    weights: { s: scalar(0.1), z: tensor("int8", [], [0]), w: randomTensor(seeded(1), [4, 4, 1, 1], -9, 9, "int8") },
    outputs: [`c${n - 1}`],
  }, { x: noise(1, 4, 2, 2) })],
  "an ONNX model, in nodes that end a stage": [300, (n) => runModel({ nodes: range(n).map((at) => `v${at} = Unique ${at ? `v${at - 1}` : "x"}`), outputs: [`v${n - 1}`] }, { x: noise(4) })],
  "an ONNX loop, in turns": [3000, (n) => runModel(loopOf(n, ["after = Add before x"], "first = Neg x"), { x: noise(8) }, "runAsync")],
  "an ONNX loop that fills a sequence, in turns": [3000, (n) => runModel(loopOf(n, ["after = SequenceInsert before x"], "first = SequenceEmpty"), { x: noise(8) })],
  "an ONNX recurrent layer, in steps": [10_000, (n) => runModel({ nodes: ["y = GRU x w w"], weights: { w: randomTensor(seeded(1), [1, 48, 16]) } }, { x: noise(n, 2, 16) })],
  "NonMaxSuppression, in boxes": [100_000, (n) => runModel({ nodes: ["y = NonMaxSuppression x scores most"], inputs: { x: [], scores: [] }, weights: { most: integers(100) } }, { x: noise(1, n, 4), scores: noise(1, 1, n) })],
  "a decoder by onnxruntime's API, in tokens": [200, generate],
  "an index, in vectors": [12_000, async (n) => VectorIndex.load((await indexOf(n)).encode())],
  "an index, in single adds and removals": [1500, async (n) => {
    const index = await indexOf(1);
    for (const [key, vector] of cloud(n, 16).entries()) await index.add(key, vector);
    for (const key of range(n)) index.remove(key);
  }],
  "training with subwords, in text and words": [4000, (n) => embeddings.train(corpusOf(n), { ...SMALL, subwords: true })],
  "training with phrases, in text and words": [10_000, (n) => embeddings.train(corpusOf(n), { ...SMALL, phrases: { minCount: 1, threshold: 0.1, passes: 2 } })],
  "predict, and vectors through an .npz, in words": [10_000, async (n) => {
    const trained = await embeddings.train(corpusOf(n), { ...SMALL, loss: "hierarchical" });
    trained.predict(trained.vectors.keys.slice(0, n / 100));
    await embeddings.loadVectors(embeddings.encodeVectors(trained.vectors, { format: "npz" }));
  }],
  "a fastText classifier, in words of text": [20_000, async (n) => (await embeddings.loadFastText(fastTextFile())).predict(keysOf(n, "w").join(" "))],
  "a count on a queue, in text": [20_000, (side) => QUEUE_WORKLOADS["a count on a queue"]({ side })()],
};

/** In a runtime of its own, with one thread. `linear` and `resident` are in megabytes. */
async function measure(job, size) {
  nd.configure({ threads: 1 });
  await collectGarbage();
  try {
    const { seconds, megabytes } = await costOf(() => job(size));
    return { seconds, resident: megabytes, linear: nd.memory().reservedBytes / 1e6 };
  } finally {
    nd.shutdown();
  }
}

test.for(Object.entries(JOBS))("%s", async ([, [size, job]]) => {
  await measure(job, size);
  const [usual, large] = [await measure(job, size), await measure(job, 10 * size)];
  const ratioOf = (kind) => large[kind] / Math.max(usual[kind], LEAST[kind]);
  const figures = JSON.stringify({ usual, large });
  expect(ratioOf("seconds"), figures).toBeLessThan(MAX_TIME_RATIO);
  expect(Math.max(ratioOf("linear"), ratioOf("resident")), figures).toBeLessThan(MAX_MEMORY_RATIO);
});
