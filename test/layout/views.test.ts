// Views and copies against a model that lists, in row-major order, which element of the base each index names.
import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { DTYPES, ndError, scoped, useThreads } from "../support/helpers.js";

const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);
const upTo = (length) => [...Array(length).keys()];
const indicesOf = (axes) => axes.reduce((all, axis) => all.flatMap((head) => axis.map((at) => [...head, at])), [[]]);
const cellAt = ({ shape, cells }, index) => cells[index.reduce((flat, at, axis) => flat * shape[axis] + at, 0)];

/** Python's `range(extent)[start:stop:step]`, by filtering rather than by arithmetic. */
function pythonRange(extent, { start, stop, step }) {
  const [from, to] = [start, stop].map((bound) => (bound < 0 ? bound + extent : bound));
  const within =
    step > 0
      ? upTo(extent).filter((at) => at >= (from ?? 0) && at < (to ?? extent))
      : upTo(extent)
          .filter((at) => at <= (from ?? extent) && at > (to ?? -1))
          .reverse();
  return within.filter((_, place) => place % step === 0);
}

const OPERATIONS = {
  slice(model, { ranges }) {
    const specs = model.shape.map((extent, axis) => {
      const range = ranges[axis % ranges.length];
      const isIndex = range.single && range.start >= -extent && range.start < extent;
      if (isIndex) return { spec: range.start, kept: [(range.start + extent) % extent], isIndex };
      return { spec: `${range.start ?? ""}:${range.stop ?? ""}:${range.step}`, kept: pythonRange(extent, range) };
    });
    return {
      array: model.array.slice(...specs.map(({ spec }) => spec)),
      shape: specs.filter(({ isIndex }) => !isIndex).map(({ kept }) => kept.length),
      cells: indicesOf(specs.map(({ kept }) => kept)).map((index) => cellAt(model, index)),
    };
  },
  transpose(model, { ranks }) {
    const axes = upTo(model.shape.length).sort((a, b) => ranks[a % 4] - ranks[b % 4]);
    const shape = axes.map((axis) => model.shape[axis]);
    const original = (index) => axes.map((_, axis) => index[axes.indexOf(axis)]);
    const cells = indicesOf(shape.map(upTo)).map((index) => cellAt(model, original(index)));
    return { array: model.array.transpose(axes), shape, cells };
  },
  reshape(model, { ranks }) {
    const shape = [];
    for (const factor of ranks.slice(1)) if (model.cells.length % (sizeOf(shape) * factor) === 0) shape.push(factor);
    const open = ranks[0] % (shape.length + 1);
    const array = model.array.reshape(shape.toSpliced(open, 0, -1));
    return { array, shape: shape.toSpliced(open, 0, model.cells.length / sizeOf(shape)), cells: model.cells };
  },
};

const bound = fc.option(fc.integer({ min: -7, max: 7 }), { nil: undefined, freq: 2 });
const operations = fc.array(
  fc.record({
    name: fc.constantFrom(...Object.keys(OPERATIONS)),
    ranges: fc.array(
      fc.record({ start: bound, stop: bound, step: fc.constantFrom(1, 1, -1, 2, -2, 3), single: fc.boolean() }),
      { minLength: 1, maxLength: 4 },
    ),
    ranks: fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 4, maxLength: 4 }),
  }),
  { maxLength: 4 },
);
const shapes = fc.array(fc.constantFrom(0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6), { maxLength: 4 });
const orders = fc.constantFrom("c", "f");
const flat = (array) => Array.from(array.toTypedArray(), Number);

test("any chain of slices, transposes and reshapes reads and writes the elements that it should", () => {
  const property = scoped((shape, order, dtype, chain) => {
    const cells = upTo(sizeOf(shape));
    const base = nd.array(cells, { shape, order, dtype });
    let model = { array: base, shape, cells };
    let aliased = true;
    for (const operation of chain) {
      model = OPERATIONS[operation.name](model, operation);
      aliased &&= model.array.isView;
      if (operation.name !== "reshape") expect(model.array.isView).toBe(true);
      expect([model.array.shape, flat(model.array)]).toEqual([model.shape, model.cells]);
    }
    expect(indicesOf(model.shape.map(upTo)).map((index) => Number(model.array.get(index)))).toEqual(model.cells);
    expect(flat(model.array.copy({ order }))).toEqual(model.cells);
    nd.copyTo(model.array, 2000);
    const written = new Set(aliased ? model.cells : []);
    expect(flat(base)).toEqual(cells.map((cell) => (written.has(cell) ? 2000 : cell)));
  });
  const dtypes = fc.constantFrom("float64", "float16", "int32", "uint64");
  fc.assert(fc.property(shapes, orders, dtypes, operations, property), { numRuns: effort(500, 1500) });
});

test("a copy between any two views of one array is as if the source were read first", () => {
  const side = fc.record({ start: fc.nat(5), step: fc.constantFrom(1, 1, -1, 2), transposed: fc.boolean() });
  const property = scoped((dtype, rows, columns, sides) => {
    const cells = upTo(24 * 24);
    const base = nd.array(Int32Array.from(cells), { shape: [24, 24], dtype });
    const [to, from] = sides.map(({ start, step, transposed }) => {
      let model = { array: base, shape: [24, 24], cells };
      if (transposed) model = OPERATIONS.transpose(model, { ranks: [1, 0] });
      const first = step < 0 ? start + 10 : start;
      const ranges = [rows, columns].map((count) => ({ start: first, stop: first + count * step, step }));
      return OPERATIONS.slice(model, { ranges });
    });
    const before = flat(base);
    const expected = [...before];
    for (const [place, cell] of to.cells.entries()) expected[cell] = before[from.cells[place]];
    nd.copyTo(to.array, from.array);
    expect(flat(base)).toEqual(expected);
  });
  const extent = fc.integer({ min: 1, max: 9 });
  fc.assert(fc.property(fc.constantFrom(...DTYPES), extent, extent, fc.tuple(side, side), property), { numRuns: 500 });
});

test.each([3, 5, 1000, 300_000])(
  "%i elements shift up, shift down and reverse in place",
  scoped((length) => {
    const after = (to, from) => {
      const a = nd.array(upTo(length));
      nd.copyTo(a.slice(to), a.slice(from));
      return a.data;
    };
    expect(after("1:", ":-1").every((value, at) => value === Math.max(at - 1, 0))).toBe(true);
    expect(after(":-1", "1:").every((value, at) => value === Math.min(at + 1, length - 1))).toBe(true);
    expect(after(":", "::-1").every((value, at) => value === length - 1 - at)).toBe(true);
  }),
);

test.each(["float64", "float32", "int16", "uint8"])("%s transposes at every edge of a block or tile", async (dtype) => {
  await useThreads(2);
  const edges = [1, 3, 4, 5, 8, 17, 63, 65, 129];
  for (const [rows, columns] of [...indicesOf([edges, edges]), [509, 515], [3, 70_001], [70_001, 5]]) {
    nd.scope(() => {
      const values = new Int32Array(rows * columns).map((_, index) => index % 251);
      const { data } = nd
        .array(values, { shape: [rows, columns], dtype })
        .transpose()
        .copy();
      const wrong = data.findIndex((value, at) => value !== values[(at % rows) * columns + Math.floor(at / rows)]);
      expect(wrong, `${rows} by ${columns}`).toBe(-1);
    });
  }
});

test(
  "an ellipsis and new axes slice as in NumPy, and a source broadcasts",
  scoped(() => {
    const a = nd.array(upTo(12), { shape: [2, 2, 3] });
    expect(flat(a.slice("...", -1))).toEqual([2, 5, 8, 11]);
    expect(a.slice(null, 1, "...", null, "1:").shape).toEqual([1, 2, 1, 2]);
    nd.copyTo(a, a.slice(1, ":", ":1"));
    expect(flat(a)).toEqual([6, 6, 6, 9, 9, 9, 6, 6, 6, 9, 9, 9]);
  }),
);

test.each([
  ["index", (a) => a.slice(2)],
  ["index", (a) => a.slice(0.5)],
  ["index", (a) => a.slice(0, 0, 0)],
  ["index", (a) => a.slice("...", "...")],
  ["argument", (a) => a.slice("::0")],
  ["argument", (a) => a.slice("1:x")],
  ["argument", (a) => a.slice(undefined)],
  ["shape", (a) => a.transpose([0, 0])],
  ["index", (a) => a.transpose([0, 2])],
  ["shape", (a) => a.reshape([4])],
  ["shape", (a) => a.reshape([-1, -1])],
  ["shape", (a) => a.reshape([0, -1])],
  ["limit", (a) => a.reshape([6, ...Array(32).fill(1)])],
  ["shape", (a) => nd.copyTo(a, a.transpose())],
  ["argument", (a) => a.slice(":", "1:").data],
])(
  "a view that makes no sense is a %s error: %s",
  scoped((code, misuse) => expect(() => misuse(nd.zeros([2, 3]))).toThrow(ndError(code))),
);
