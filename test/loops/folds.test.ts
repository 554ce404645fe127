import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { DTYPES, expectClose, randomArray, scoped, seeded, useThreads } from "../support/helpers.js";
import {
  addRandomTerm,
  awkwardArray,
  broadcastShape,
  pick,
  Recorder,
  randomShape,
  scatter,
  shapeWithShortAxes,
} from "./support.js";

const ROUNDS = effort(240, 20_000);
const FOLDS = ["sum", "sum", "prod", "max", "min", "any", "all", "argmax", "argmin"];
/** None of these can tell the zeros apart, whose sign an extreme leaves open. */
const COMMON = ["Add", "Subtract", "Multiply", "Maximum", "Abs", "Less", "Equal", "Where"];
const FORMULAS = {
  float: [...COMMON, "Exp", "Tanh"],
  int: [...COMMON, "BitwiseXor"],
  bool: ["LogicalAnd", "LogicalXor", "Where"],
};

/** A fold whose result does not depend on the order of the work. */
function addExactFold(random, recorder, axes) {
  const fold = pick(random, FOLDS);
  let input = recorder.terms.length - 1;
  const { name, kind } = recorder.terms[input].type;
  if (kind === "float" && fold === "prod") input = recorder.cast(recorder.cast(input, "bool"), name);
  if (kind === "float" && fold === "sum") input = recorder.cast(recorder.cast(input, "int8"), name);
  return recorder.fold(fold, input, fold.startsWith("arg") ? [axes[0]] : axes);
}

/** Whether the program was one that a loop covers. */
function checkRandomFolds(seed, drawShape) {
  const random = seeded(seed);
  const shape = drawShape(random);
  const recorder = new Recorder(shape.length);
  for (let left = Math.floor(random() * 3); left >= 0; left--) {
    const array = awkwardArray(random, left > 0 ? broadcastShape(random, shape) : shape, pick(random, DTYPES));
    // With NaN in every long row, no extreme would be tested.
    const isTame = array.dtype.startsWith("float") && random() < 0.7;
    recorder.load(scatter(random, isTame ? randomArray(random, array.shape, array.dtype) : array).view);
  }
  const someAxes = () => [
    ...new Set([pick(random, [...shape.keys()]), ...[...shape.keys()].filter(() => random() < 0.25)]),
  ];
  const usual = someAxes();
  for (let left = 1 + Math.floor(random() * 3); left > 0; left--) {
    if (random() < 0.7) addRandomTerm(random, recorder, DTYPES, FORMULAS);
    addExactFold(random, recorder, random() < 0.7 ? usual : someAxes());
    if (random() < 0.7) addRandomTerm(random, recorder, DTYPES, FORMULAS);
  }
  const stored = new Set([recorder.terms.length - 1, ...[...recorder.terms.keys()].filter(() => random() < 0.15)]);
  for (const term of stored) {
    const { dtype, shape: own } = recorder.values[term];
    recorder.store(term, scatter(random, nd.zeros(random() < 0.2 ? shape : own, { dtype })).view);
  }
  if (!recorder.canLoop) return false;
  recorder.check({ anyZero: true, label: `seed ${seed}` });
  return true;
}

function countCovered(rounds, drawShape) {
  return Array.from({ length: rounds }, (_, seed) => nd.scope(() => checkRandomFolds(seed, drawShape))).filter(Boolean)
    .length;
}

test("random programs with folds give what eager calls give", () => {
  const drawShape = (random) => randomShape(random, [1, 2, 3, 4, 7, 16, 17, 37, 83], 3000);
  expect(countCovered(ROUNDS, drawShape)).toBeGreaterThan(ROUNDS * 0.7);
});

test("so do those over several short axes", () => {
  expect(countCovered(ROUNDS / 4, shapeWithShortAxes)).toBeGreaterThan(ROUNDS / 8);
});

test("so do those whose rows are cut into parts, on several threads", async () => {
  await useThreads(3);
  const drawShape = (random) => randomShape(random, [2, 3, 19, 130, 301, 4099, 40_001], 130_000);
  expect(countCovered(ROUNDS / 8, drawShape)).toBeGreaterThan((ROUNDS / 8) * 0.6);
});

function softmax(recorder, x, axes) {
  const powers = recorder.formula("Exp", recorder.formula("Subtract", x, recorder.fold("max", x, axes)));
  return recorder.formula("Divide", powers, recorder.fold("sum", powers, axes));
}

test.each([
  [[50, 301], [1]],
  [[301, 50], [0]],
  [[700, 130], [0]],
  [[2, 70_001], [1]],
  [[300, 10], [1]],
  [
    [40, 20, 30],
    [0, 2],
  ],
])("a softmax of %j over %j has the same bits on any number of threads", async (shape, axes) => {
  await useThreads(3);
  nd.scope(() => {
    const recorder = new Recorder(shape.length);
    const result = recorder.store(softmax(recorder, recorder.load(randomArray(seeded(1), shape, "float32")), axes));
    const before = nd.memory().usedBytes;
    const loop = recorder.run();
    expect(nd.memory().usedBytes).toBe(before);
    const together = result.toTypedArray();
    const ratios = nd.divide(result, recorder.wanted[0]).toTypedArray();
    expectClose(ratios, new Float32Array(ratios.length).fill(1), 1e-6);
    nd.configure({ threads: 1 });
    recorder.run(loop);
    expect(Buffer.compare(Buffer.from(result.toTypedArray().buffer), Buffer.from(together.buffer))).toBe(0);
  });
});

test.each([
  [[3_000_001, 1], 0],
  [[500_001, 3], 0],
  [[60_000, 20], 0],
  [[20, 30_000], 1],
])(
  "a float32 sum of %j along axis %i does not drift",
  scoped((shape, axis) => {
    const recorder = new Recorder(2);
    const result = recorder.store(
      recorder.fold("sum", recorder.load(nd.full(shape, 0.1, { dtype: "float32" })), [axis]),
    );
    recorder.run();
    const exact = Math.fround(0.1) * shape[axis];
    expectClose(result.toTypedArray(), Array(result.size).fill(exact), exact * 3e-7);
  }),
);

test.each([2, 100])(
  "a sum of %i negative zeros is +0, as it is eagerly",
  scoped((length) => {
    const recorder = new Recorder(2);
    recorder.store(recorder.fold("sum", recorder.load(nd.full([20, length], -0)), [1]));
    recorder.check();
  }),
);

test(
  "folds along different long axes, and work that would be repeated, are left to separate loops",
  scoped(() => {
    const covers = (write) => {
      const recorder = new Recorder(2);
      recorder.store(write(recorder, (shape) => recorder.load(nd.ones(shape))));
      return recorder.canLoop;
    };
    expect(covers((r, load) => r.fold("sum", r.fold("max", load([50, 3]), [1]), [0]))).toBe(true);
    expect(covers((r, load) => r.fold("sum", r.fold("max", load([50, 60]), [1]), [0]))).toBe(false);
    expect(covers((r, load) => r.formula("Add", r.fold("sum", load([1, 60]), [1]), load([50, 1])))).toBe(false);
    expect(covers((r, load) => r.formula("Add", r.fold("sum", load([50, 3]), [1]), load([50, 5])))).toBe(false);
  }),
);
