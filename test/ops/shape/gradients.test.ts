import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";
import { ndError, randomArray, scoped, seeded } from "../../support/helpers.js";
import { FUNCTIONS } from "../../support/samples.js";

const { scatterAdd, putAlongAxis } = FUNCTIONS;

// A linear function's second derivative is zero whatever its gradient does, so each result is squared.
const squared = (result) => [result].flat().map((part) => nd.square(part));

test.each([
  ["views", [[2, 1, 3]], (a) => [nd.squeeze(a), nd.expandDims(a, [0, -1]), nd.flip(a), nd.moveaxis(a, 0, 2)]],
  ["broadcastTo", [[2, 1]], (a) => nd.broadcastTo(a, [2, 2, 3])],
  ["split", [[5, 2]], (a) => nd.arraySplit(a, 3).slice(1)],
  [
    "take",
    [[2, 3, 2]],
    (a) => [
      nd.take(
        a,
        [
          [2, 0],
          [-1, 2],
        ],
        { axis: 1 },
      ),
      nd.take(a, 7),
      nd.take(a, [], { axis: 0 }),
    ],
  ],
  [
    "takeAlongAxis of a broadcast array",
    [[1, 3]],
    (a) =>
      nd.takeAlongAxis(a, [
        [0, 0],
        [2, 0],
      ]),
  ],
  ["takeAlongAxis by broadcast indices", [[2, 3]], (a) => nd.takeAlongAxis(a, [[1, 1, 0, 2]])],
  ["scatterAdd", [[3, 2], [2]], (a, values) => scatterAdd(a, [2, 0, 2], values)],
  ["scatterAdd of values with more axes", [[3], [1, 1, 2]], (a, values) => scatterAdd(a, [1, 1], values)],
  [
    "putAlongAxis",
    [
      [2, 3],
      [2, 3],
    ],
    (a, values) =>
      putAlongAxis(
        a,
        [
          [0, 2, -3],
          [1, 1, 1],
        ],
        values,
      ),
  ],
  [
    "putAlongAxis into a broadcast array",
    [
      [1, 3],
      [2, 1],
    ],
    (a, values) =>
      putAlongAxis(
        a,
        [
          [0, 1],
          [1, 1],
        ],
        values,
      ),
  ],
  ["booleanMask by the array's own sign", [[3, 3]], (a) => nd.booleanMask(a, nd.greater(a, 0))],
  ["compress by the array itself", [[4]], (a) => nd.compress(a, a)],
  [
    "the joins",
    [[2], [2]],
    (a, b) => [nd.stack([a, b, a], { axis: 1 }), nd.vstack([a, b]), nd.hstack([a.slice(0), b])],
  ],
  ["concatenate with an empty part", [[2, 2]], (a) => nd.concatenate([a, a.slice(":", ":0"), a], { axis: 1 })],
  ["tile", [[2, 1]], (a) => [nd.tile(a, [2, 1, 3]), nd.tile(a, 1), nd.tile(a, 0)]],
  ["repeat", [[2, 3]], (a) => [nd.repeat(a, 2), nd.repeat(a, 3, { axis: 0 }), nd.repeat(a, [0, 3, 1], { axis: 1 })]],
  ["roll", [[2, 3]], (a) => [nd.roll(a, -2), nd.roll(a, [1, 4], { axis: [0, 1] }), nd.roll(a.slice(0, 0), 1)]],
  ["diag", [[2, 3]], (a) => [nd.diag(a, { k: 1 }), nd.diag(a.slice(0), { k: -2 }), nd.diag(a, { k: 5 })]],
  ["meshgrid", [[2], [3]], (x, y) => nd.meshgrid([x, y, x])],
  ...["constant", "edge", "reflect", "symmetric", "wrap"].map((mode) => [
    `pad in the mode ${mode}`,
    [[3, 1, 2]],
    (a) =>
      nd.pad(
        a,
        [
          [1, 7],
          [2, 0],
          [0, 0],
        ],
        { mode },
      ),
  ]),
])(
  "%s",
  scoped((_, shapes, f) => {
    const random = seeded(1);
    expectGradients(
      (...args) => squared(f(...args)),
      shapes.map((shape) => randomArray(random, shape)),
    );
  }),
);

test(
  "a row that is taken again gets each gradient, and of values put in one place only the last gets any",
  scoped(() => {
    const taken = nd.grad((a) => nd.sum(nd.take(a, [2, 0, 2, -1])));
    expect(taken(nd.zeros(3)).toArray()).toEqual([1, 0, 3]);
    const put = nd.grad((a, values) => nd.sum(putAlongAxis(a, [1, 0, 1], values)), { argnums: [0, 1] });
    expect(put(nd.zeros(3), nd.zeros(3)).map((g) => g.toArray())).toEqual([
      [0, 0, 1],
      [0, 1, 1],
    ]);
  }),
);

test(
  "each of 24,000 joined parts gets its own gradient",
  scoped(() => {
    const weights = nd.arange(24_000);
    const parts = nd.split(nd.zeros(24_000), 24_000);
    const gradients = nd.compile(nd.grad((given) => nd.sum(nd.multiply(nd.concatenate(given), weights))))(parts);
    expect(nd.concatenate(gradients).toTypedArray()).toEqual(weights.toTypedArray());
  }),
);

test(
  "a compiled function meets an index out of range where eager code does",
  scoped(() => {
    const guarded = nd.compile((a, indices) => {
      expect(() => nd.take(nd.exp(a), nd.add(indices, 1))).toThrow(ndError("index", /^take: index 2/));
      return nd.take(a, indices);
    });
    expect(guarded(nd.array([5, 6]), nd.array([1n])).toArray()).toEqual([6]);
  }),
);
