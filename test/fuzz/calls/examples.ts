// Sound arguments, from which hostile ones are made. Each example is called in a scope, and gives a list of them.
import { readFileSync } from "node:fs";
import * as embeddings from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import { VectorIndex } from "../../../src/search/index.js";
import { fastTextFile } from "../../embeddings/fasttext-files.js";
import { model } from "../../onnx/models.js";

const matrix = () => nd.array([4, 1, 0, 1, 3, 1, 0, 1, 2], { shape: [3, 3], dtype: "float32" });
const vector = () => nd.array([1, 2, 3], { dtype: "float32" });
const indices = () => nd.array([2, 0, 1], { dtype: "int32" });
const mask = () => nd.array([true, false, true]);
const images = () => nd.ones([2, 2, 3, 3], { dtype: "float32" });
const bytes = (text) => new TextEncoder().encode(text);

const COUNTED = readFileSync("test/io/released/vectors-1.npz");
const KEYS = ["king", "queen", "man"];
const table = () => embeddings.WordVectors.from(KEYS, matrix());
const SMALL = { dim: 3, epochs: 1, minCount: 1 };
const DOCUMENTS = [{ tag: "a", text: KEYS }];

/** A function is fuzzed from each of these that it accepts, so one that is like the others needs no entry anywhere. */
export const USUAL = [
  () => [matrix()],
  () => [vector()],
  () => [indices()],
  () => [matrix(), matrix()],
  () => [indices(), indices()],
  () => [vector(), indices()],
  () => [vector(), mask()],
  () => [mask(), matrix()],
  () => [matrix(), 1],
  () => [matrix(), [3, 3]],
  () => [matrix(), 0, 1],
  () => [mask(), matrix(), 1],
  () => [vector(), indices(), vector()],
  () => [[matrix(), matrix()]],
  () => [[2, 3]],
  () => [[2, 3], 1],
  () => [3],
  () => [0, 5],
  () => [0, 5, 2],
  () => ["king"],
  () => [],
];

const steps = () => ({
  table: matrix(),
  learningRate: 0.1,
  hierarchical: { table: matrix(), points: [0, 1], codes: [0, 1] },
  negative: { table: matrix(), positive: 1, negatives: [0, 2] },
});
const skipGram = () => new nd.SkipGram({ ...steps(), row: 1 });

function stash() {
  const made = nd.stash("fuzzed");
  made.put("king", matrix());
  return made;
}

function proxy() {
  const made = new nd.AveragingProxy(matrix());
  made.writeable(1, 1);
  return made;
}

function graph() {
  const made = new nd.Graph();
  made.output("y", made.sum(made.exp(made.matmul(made.input("x"), matrix())), { axis: 0 }));
  return made;
}

function savedStash() {
  using saved = stash();
  return nd.encodeStash(saved);
}

let savedModel = null;
let savedIndex = null;

export async function prepareExamples() {
  using trained = await embeddings.trainDocuments(DOCUMENTS, { ...SMALL, model: "dm" });
  savedModel = trained.encode();
  using index = new VectorIndex({ dim: 3 });
  using vectors = matrix();
  await index.add(KEYS, vectors);
  savedIndex = index.encode();
}

/** The exports that take something else. */
export const SPECIAL = {
  AveragingProxy: () => [matrix()],
  Axpy: () => [{ alpha: 2, x: vector(), y: vector() }],
  Batch: () => [[skipGram(), skipGram()]],
  Cbow: () => [{ ...steps(), context: [0, 2] }],
  Dot: () => [{ x: vector(), y: vector() }],
  Gemm: () => [{ a: matrix(), b: matrix(), c: matrix(), alpha: 2, beta: 1, transA: true }],
  HierarchicSoftmax: () => [{ input: vector(), node: vector(), error: vector(), code: 1, learningRate: 0.1 }],
  Session: () => [graph()],
  SkipGram: () => [{ ...steps(), row: 1 }],
  VectorIndex: () => [{ dim: 3 }],
  attach: () => [nd.share()],
  averagePool: () => [images(), 2],
  compile: () => [nd.exp],
  configure: () => [{ threads: 1 }],
  conv: () => [images(), images(), nd.ones([2], { dtype: "float32" })],
  convTranspose: () => [images(), images(), nd.ones([2], { dtype: "float32" })],
  crossEntropy: () => [matrix(), indices()],
  decode: () => [nd.encode(matrix())],
  decodeAll: () => [nd.encodeAll({ king: matrix() })],
  decodeStash: () => [savedStash(), stash()],
  decodeStrings: () => [nd.encodeStrings(KEYS)],
  einsum: () => ["ij,jk", matrix(), matrix()],
  encodeAll: () => [{ king: matrix(), keys: KEYS }],
  encodeStash: () => [stash()],
  encodeStrings: () => [KEYS],
  encodeVectors: () => [table()],
  evaluateAnalogies: () => [table(), bytes("king man queen man")],
  evaluateWordPairs: () => [table(), bytes("king man 1\nking queen 2")],
  execute: () => [[skipGram(), skipGram()]],
  expr: () => [Object.assign(["-", ""], { raw: ["-", ""] }), matrix()],
  fromProxy: () => [{ ...nd.toProxy(matrix()) }],
  geomspace: () => [1, 100, 3],
  grad: () => [nd.sum],
  interp: () => [matrix(), vector(), vector()],
  layerNorm: () => [matrix(), vector(), vector()],
  load: () => [nd.encode(matrix())],
  loadAll: () => [nd.encodeAll({ king: matrix() })],
  loadFastText: () => [fastTextFile()],
  loadModel: () => [savedModel],
  loadCsv: () => [bytes("king,man\n1,a\n")],
  loadOnnx: () => [model({ nodes: ["y = Neg x"] })],
  loadStash: () => [savedStash(), stash()],
  loadStrings: () => [nd.encodeStrings(KEYS)],
  loadVectors: () => [bytes("king 1 2")],
  maxPool: () => [images(), 2],
  ravelMultiIndex: () => [
    [indices(), indices()],
    [3, 3],
  ],
  resize: () => [images(), { size: [2, 5] }],
  save: () => ["a.npz", { king: matrix() }],
  saveStash: () => ["a.npz", stash()],
  saveVectors: () => ["a.bin", table()],
  scope: () => [() => 1],
  select: () => [[mask()], [vector()]],
  train: () => [[KEYS, "king man"], SMALL],
  trainDocuments: () => [DOCUMENTS, SMALL],
  valueAndGrad: () => [nd.sum],
  vjp: () => [(a) => nd.exp(a), matrix()],
};

/** How to come by an object of each class, and its public methods: with an example, or null for the usual ones. */
export const METHODS = [
  [
    matrix,
    {
      ...usual("transpose reshape copy toTypedArray toArray toJSON toString dispose"),
      get: () => [[1, 2]],
      set: () => [[1, 2], 5],
      slice: () => ["::-1", 1],
      astype: () => ["int8"],
      reshape: () => [[-1, 1]],
    },
  ],
  [() => nd.ones([1]), usual("item")],
  [
    () => nd.defaultRng(1),
    {
      ...usual(
        "uniform normal permutation choice shuffle exponential lognormal laplace logistic gumbel rayleigh poisson",
      ),
      integers: () => [[2], { high: 9 }],
      gamma: () => [[2, 3], { a: vector(), scale: 2 }],
      beta: () => [[2], { a: 0.5, b: 2 }],
      chisquare: () => [[2], { df: 3 }],
      standardT: () => [[2], { df: 3 }],
      weibull: () => [[2], { a: 2 }],
      pareto: () => [[2], { a: 2 }],
      binomial: () => [[3], { n: indices(), p: 0.3 }],
      geometric: () => [[2], { p: 0.3 }],
      dirichlet: () => [[2], { alpha: vector() }],
      multinomial: () => [[2], { n: 50, pvals: [0.25, 0.75] }],
      multivariateNormal: () => [[2], { mean: vector(), cov: matrix() }],
    },
  ],
  [stash, { ...usual("get peek checkIfExists delete purge keys stats dispose"), put: () => [1, matrix()] }],
  [
    proxy,
    {
      ...usual("readable writeable writeableExists isEmpty collapseWrites exportWrites dispose"),
      importWrites: () => [{ ...proxy().exportWrites(), keys: [2] }],
    },
  ],
  [() => new nd.BufferCache(), usual("acquire stats resetStats clear dispose")],
  [
    () => new nd.DependencyTracker(),
    {
      ...usual("markSatisfied isSatisfied waitingFor takeFree clear"),
      add: () => ["row", ["reader"]],
      addView: () => ["row", "table"],
    },
  ],
  [graph, { ...usual("input constant dispose add sum"), output: (made) => ["z", made.input("w")], value: () => ["y"] }],
  [
    () => new nd.Session(graph()),
    {
      ...usual("stats dispose"),
      run: () => [{ x: matrix() }],
      runAsync: () => [{ x: matrix() }],
      profile: () => [{ x: matrix() }],
    },
  ],
  [() => VectorIndex, { load: () => [savedIndex] }],
  [
    () => VectorIndex.load(savedIndex),
    {
      ...usual("has get remove keys search searchMany encode dispose"),
      add: () => [["king", "boy", 7], matrix()],
      save: () => ["a.npz"],
    },
  ],
  [() => embeddings.loadFastText(fastTextFile()), usual("predict dispose")],
  [() => embeddings.loadVectors(COUNTED), usual("count")],
  [() => embeddings.WordVectors, { from: () => [KEYS, matrix()] }],
  [
    table,
    {
      ...usual("has get similar mean dispose"),
      similarMany: () => [["king", vector(), { positive: ["man"], negative: [[1, 2, 3]] }]],
      similarity: () => ["king", vector()],
    },
  ],
  [
    () => embeddings.loadModel(savedModel),
    { ...usual("infer predict encode dispose"), inferMany: () => [[KEYS, "man"]], save: () => ["a.npz"] },
  ],
];

function usual(names) {
  return Object.fromEntries(names.split(" ").map((name) => [name, null]));
}
