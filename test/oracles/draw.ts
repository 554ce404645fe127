// Seeded inputs for the comparisons with NumPy.
import { TYPES } from "../../src/dtype.js";
import * as nd from "../../src/index.js";
import { sizeOf } from "../../src/layout/layout.js";
import { SEED } from "../support/effort.js";
import { DTYPES, LAYOUTS, seeded } from "../support/helpers.js";

/** Empty and single axes, lengths around the vector widths, and a few that reach the unrolled loops. */
const EXTENTS = [0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 7, 8, 9, 16, 17, 33, 70, 131];
const FLOAT_EXTREMES = {
  float64: [Number.MAX_VALUE, Number.MIN_VALUE],
  float32: [(2 - 2 ** -23) * 2 ** 127, 2 ** -149],
  float16: [65504, 2 ** -24],
};
const SHOWN_VALUES = 24;
/** A choice among more than this many is too wide for the trials of a row to cover. */
const LARGEST_DECK = 24;

/** A read-only view that repeats the first index of each axis for which `repeats` holds, with a stride of zero. */
const stretched = (repeats) => (a) =>
  nd.broadcastTo(a.slice(...a.shape.map((_, axis) => (repeats(a.ndim - 1 - axis) ? ":1" : ":"))), a.shape);

/** Besides the writable layouts: one that is in neither order and runs both ways, and two broadcasts. */
const INPUT_LAYOUTS = {
  ...LAYOUTS,
  rotated: (a) =>
    a.ndim < 2 ? a : nd.moveaxis(nd.flip(nd.flip(nd.moveaxis(a, 0, -1), { axis: 0 }).copy(), { axis: 0 }), -1, 0),
  "broadcast along": stretched((fromEnd) => fromEnd % 2 === 0),
  "broadcast across": stretched((fromEnd) => fromEnd % 2 === 1),
};

/** An array that is not yet in linear memory. `values` are in row-major order; `layout` is a key of INPUT_LAYOUTS. */
export class Sample {
  constructor(values, shape, dtype, layout) {
    Object.assign(this, { values, shape, dtype, layout });
  }

  build() {
    return INPUT_LAYOUTS[this.layout](nd.array(this.values, { shape: this.shape, dtype: this.dtype }));
  }

  toString() {
    const shown = this.values.slice(0, SHOWN_VALUES).map((value) => (Object.is(value, -0) ? "-0" : value));
    return `${this.dtype}[${this.shape}] (${this.layout}) ${shown.join(" ")}`;
  }
}

function edgesOf({ name, kind, bytes }) {
  if (kind === "float") return [NaN, ...[0, 1, Infinity, ...FLOAT_EXTREMES[name]].flatMap((edge) => [edge, -edge])];
  if (kind === "bool") return [false, true];
  const end = 1n << BigInt(bytes * 8 - (kind === "int" ? 1 : 0));
  return [0n, 1n, end - 1n, end - 2n, end / 2n, ...(kind === "int" ? [-1n, -end, 1n - end] : [])];
}

const EDGES = Object.fromEntries(DTYPES.map((dtype) => [dtype, edgesOf(TYPES[dtype])]));

export class Draw {
  /** By the number of options, one deck for the first such choice of a trial, one for the second, and so on. */
  #decks = new Map();
  /** By the number of options, the choices so far in this trial. Null while draws are independent. */
  #choicesMade = null;

  /** The stream depends on `name`, so adding a row changes no other row's trials. */
  constructor(name) {
    this.random = seeded([...name].reduce((seed, letter) => Math.imul(seed, 31) + letter.charCodeAt(0), SEED));
  }

  /**
   * What `inputs` gives, `count` times, as a Latin hypercube sample: each choice is dealt from a shuffled deck, so twelve
   * trials meet each of twelve dtypes, where independent draws would miss four.
   */
  trials(count, inputs) {
    return Array.from({ length: count }, () => this.#counting(new Map(), () => inputs(this)));
  }

  #counting(choicesMade, action) {
    const before = this.#choicesMade;
    this.#choicesMade = choicesMade;
    const result = action();
    this.#choicesMade = before;
    return result;
  }

  /** From 0 up to, but not including, `options`. */
  #choose(options) {
    if (!this.#choicesMade || options > LARGEST_DECK || options < 1) return Math.floor(this.random() * options);
    const ordinal = this.#choicesMade.get(options) ?? 0;
    this.#choicesMade.set(options, ordinal + 1);
    const key = `${options} ${ordinal}`;
    if (!this.#decks.get(key)?.length) this.#decks.set(key, [...Array(options).keys()]);
    const deck = this.#decks.get(key);
    return deck.splice(Math.floor(this.random() * deck.length), 1)[0];
  }

  /** Both ends are included. */
  integer(low, high) {
    return low + this.#choose(high - low + 1);
  }

  real(low, high) {
    return low + this.random() * (high - low);
  }

  chance(probability = 0.5) {
    const share = this.#choicesMade ? (this.#choose(10) + this.random()) / 10 : this.random();
    return share < probability;
  }

  pick(choices) {
    return choices[this.integer(0, choices.length - 1)];
  }

  shape({ minRank = 0, maxRank = 4, minExtent = 0, maxSize = 1500 } = {}) {
    const length = this.integer(minRank, maxRank);
    for (;;) {
      const shape = Array.from({ length }, () => Math.max(this.pick(EXTENTS), minExtent));
      if (sizeOf(shape.map((extent) => extent || 1)) <= maxSize) return shape;
    }
  }

  /** A shape that broadcasts to `shape`: often the same, or else with leading axes dropped and others set to one. */
  broadcastable(shape) {
    if (this.chance(0.4)) return shape;
    return shape.slice(this.integer(0, shape.length)).map((extent) => (this.chance(0.3) ? 1 : extent));
  }

  /** An axis of a shape that has some, counted from either end. */
  axis(shape) {
    return this.integer(-shape.length, shape.length - 1);
  }

  /** One element. See `array` for `values`. */
  element(dtype, values = "moderate") {
    const type = TYPES[dtype];
    if (values === "edges") return this.pick(EDGES[dtype]);
    if (type.kind === "bool") return this.chance();
    const [low, high] = values === "moderate" ? [-10, 10] : values;
    if (type.kind === "float") return this.real(low, high);
    return this.integer(Math.ceil(type.kind === "uint" ? Math.max(low, 0) : low), Math.floor(high));
  }

  /**
   * An array in any layout. Give `dtype` or a list of `dtypes`, and `shape` or the limits that `shape()` takes.
   * `values` is "any" (moderate ones mixed with none, a few or many of NaN, infinities, -0 and the dtype's extremes),
   * "moderate" (-10 to 10), a range `[low, high]`, or a function of the row-major index and the dtype.
   */
  array({ dtypes = DTYPES, dtype = this.pick(dtypes), values = "any", layout, shape, ...limits } = {}) {
    const extents = shape ?? this.shape(limits);
    const length = sizeOf(extents);
    const edgeShare = this.pick([0, 2 / (length + 4), 0.4]);
    const next = (_, index) => {
      if (typeof values === "function") return values(index, dtype);
      if (values === "any") return this.element(dtype, this.chance(edgeShare) ? "edges" : "moderate");
      return this.element(dtype, values);
    };
    const elements = this.#counting(null, () => Array(length).fill(0).map(next));
    return new Sample(elements, extents, dtype, layout ?? this.pick(Object.keys(INPUT_LAYOUTS)));
  }
}
