import { expect } from "vitest";
import * as formulas from "../../build/formulas.js";
import { TYPES } from "../../src/dtype.js";
import * as nd from "../../src/index.js";
import { canLoop, prepareLoop } from "../../src/loops/index.js";
import { DTYPES } from "../support/helpers.js";

export const pick = (random, items) => items[Math.floor(random() * items.length)];

/** Writes a program, and works out each of its terms eagerly on the way. Use it inside a scope. */
export class Recorder {
  terms = [];
  stores = [];
  operands = [];
  numbers = [];
  /** The eager value of each term, and what each stored operand should come to hold. */
  values = [];
  wanted = [];

  constructor(readonly rank) {}

  add(term, value) {
    this.values.push(value);
    return this.terms.push({ ...term, type: TYPES[value.dtype] }) - 1;
  }

  load(array) {
    return this.add({ kind: "load", operand: this.operands.push(array) - 1 }, array.copy({ order: "c" }));
  }

  number(number, dtype) {
    const value = nd.full(Array(this.rank).fill(1), number, { dtype });
    return this.add({ kind: "number", index: this.numbers.push(number) - 1 }, value);
  }

  formula(name, ...inputs) {
    const values = inputs.map((input) => this.values[input]);
    const eager = nd[name[0].toLowerCase() + name.slice(1)];
    const value = name === "Where" ? eager(values[2], values[0], values[1]) : eager(...values);
    return this.add({ kind: "formula", formula: formulas[name], inputs }, value);
  }

  cast(input, dtype) {
    return this.add({ kind: "cast", input }, this.values[input].astype(dtype));
  }

  fold(fold, input, axes) {
    return this.add({ kind: "fold", fold, input, axes }, nd[fold](this.values[input], { axis: axes, keepDims: true }));
  }

  store(term, array = nd.zeros(this.values[term].shape, { dtype: this.values[term].dtype })) {
    if (!this.operands.includes(array)) this.operands.push(array);
    this.stores.push({ term, operand: this.operands.indexOf(array) });
    this.wanted.push(nd.broadcastTo(this.values[term], array.shape));
    return array;
  }

  get layouts() {
    return this.operands.map(({ layout }) => layout);
  }

  get canLoop() {
    return canLoop(this, this.layouts);
  }

  run(loop = prepareLoop(this, this.layouts)) {
    loop.run(
      this.operands.map(({ address }) => address),
      this.numbers,
    );
    return loop;
  }

  /** Runs it, and expects what eager calls gave. NaNs may differ in their bits, and with `anyZero` so may zeros. */
  check({ anyZero = false, label = "" } = {}) {
    this.run();
    for (const [index, { operand }] of this.stores.entries()) {
      const [actual, wanted] = [this.operands[operand], this.wanted[index]].map((array) => nd.ravel(array).toArray());
      const wrong = wanted.findIndex(
        (value, at) => !Object.is(value, actual[at]) && !(anyZero && value === actual[at]),
      );
      if (wrong >= 0)
        expect.fail(`${label} store ${index}: element ${wrong} is ${actual[wrong]}, not ${wanted[wrong]}\n${this}`);
    }
  }

  toString() {
    const terms = this.terms.map(
      ({ type, formula, ...rest }) => `${type.name} ${formula?.name ?? ""} ${JSON.stringify(rest)}`,
    );
    const layouts = this.layouts.map(({ shape, strides }) => `[${shape}] by [${strides}]`);
    return [...terms, JSON.stringify(this.stores), ...layouts].join("\n");
  }
}

const SPECIAL = [
  NaN,
  Infinity,
  -Infinity,
  0,
  -0,
  1,
  -1,
  0.5,
  255,
  256,
  65519.999,
  65520,
  2 ** 31,
  -(2 ** 31),
  2 ** 32 + 5,
  2 ** 63,
  1e30,
  6e-8,
];

/** Ordinary values with some awkward ones, or for an integer dtype some of any bits. */
export function awkwardArray(random, shape, dtype) {
  const length = shape.reduce((a, b) => a * b, 1);
  const values = Float64Array.from({ length }, () => (random() < 0.2 ? pick(random, SPECIAL) : (random() - 0.5) * 20));
  const array = nd.array(values, { shape }).astype(dtype);
  if (!dtype.includes("int")) return array;
  const bytes = new Uint8Array(array.data.buffer, array.data.byteOffset, array.data.byteLength);
  for (let at = 0; at < bytes.length; at++) if (random() < 0.1) bytes[at] = random() * 256;
  return array;
}

/** A view with the values of `array`, its axes in any order and with any steps, and the larger array that it lies in. */
export function scatter(random, array) {
  const order = array.shape.map((_, axis) => axis);
  if (random() < 0.3) order.sort(() => random() - 0.5);
  const isPlain = random() < 0.5;
  const steps = order.map(() => (isPlain ? 1 : pick(random, [1, 1, 1, -1, 2, -2, 3, 5])));
  const margins = order.map(() => (isPlain ? 0 : pick(random, [0, 0, 1])));
  const extents = order.map((axis, place) => array.shape[axis] * Math.abs(steps[place]) + margins[place]);
  const base = nd.ones(extents, { dtype: array.dtype });
  const sliced = base.slice(...margins.map((margin) => `${margin}:`)).slice(...steps.map((step) => `::${step}`));
  const view = sliced.transpose(order.map((_, axis) => order.indexOf(axis)));
  nd.copyTo(view, array);
  return { view, base };
}

const COMPARISONS = ["Equal", "NotEqual", "Less", "GreaterEqual"];
const NUMERIC = [
  "Add",
  "Subtract",
  "Multiply",
  "Minimum",
  "Maximum",
  "Clip",
  "Negative",
  "Abs",
  "Sign",
  "Mod",
  "FloorDivide",
];
const FORMULAS = {
  float: [...NUMERIC, ...COMPARISONS, "Where", "Divide", "Sqrt", "Floor", "Exp", "Log", "Sin", "Tanh", "Hypot"],
  int: [...NUMERIC, ...COMPARISONS, "Where", "BitwiseXor", "Invert", "LeftShift", "RightShift"],
  bool: ["LogicalAnd", "LogicalOr", "LogicalXor", "LogicalNot", "Where", "Equal", "Less"],
};

/** Adds a random formula or cast of the terms so far. */
export function addRandomTerm(random, recorder, dtypes = DTYPES, formulasByKind = FORMULAS) {
  const recent = () => recorder.terms.length - 1 - Math.floor(random() ** 2 * recorder.terms.length);
  const first = recent();
  if (random() < 0.25) return recorder.cast(first, pick(random, dtypes));
  const { name: dtype, kind } = recorder.terms[first].type;
  const name = pick(random, formulasByKind[kind === "uint" ? "int" : kind]);
  const another = (wanted) => {
    if (random() < 0.2) return recorder.number(wanted === "bool" ? 1 : pick(random, [1, 2, 3]), wanted);
    const term = recent();
    return recorder.terms[term].type.name === wanted ? term : recorder.cast(term, wanted);
  };
  const others = Array.from({ length: formulas[name].arity - 1 }, (_, place) =>
    another(name === "Where" && place === 1 ? "bool" : dtype),
  );
  return recorder.formula(name, first, ...others);
}

export function randomShape(random, extents, most) {
  const shape = Array.from({ length: 1 + Math.floor(random() * 3.5) }, () => pick(random, extents));
  return shape.reduce((a, b) => a * b) <= most ? shape : randomShape(random, extents, most);
}

/** One long axis among two or three short ones, so that interleaving, unrolling and bands of rows meet. */
export function shapeWithShortAxes(random) {
  const short = Array.from({ length: pick(random, [2, 2, 3]) }, () => pick(random, [2, 2, 3, 4, 5, 8]));
  return short.toSpliced(pick(random, [0, 0, 1, 2, 3]), 0, pick(random, [16, 64, 67, 130]));
}

export const broadcastShape = (random, shape) => shape.map((extent) => (random() < 0.25 ? 1 : extent));
