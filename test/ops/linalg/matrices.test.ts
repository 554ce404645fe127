import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { expectGradients } from "../../support/gradients.js";
import { ndError, scoped } from "../../support/helpers.js";

const NUMBERS = ["float64", "float32", "int64", "int32", "int8", "uint8"];
const numbers = (draw, options) => draw.array({ dtypes: NUMBERS, values: "moderate", ...options });
/** Diagonally dominant, and so well conditioned. */
function squares(draw, dtypes = ["float64", "float32", "int64"]) {
  const side = draw.integer(1, 5);
  const values = (index) => ((index % (side * side)) % (side + 1) === 0 ? 12 : draw.integer(-2, 2));
  return draw.array({
    dtypes,
    values,
    layout: draw.pick(["c", "f"]),
    shape: [...draw.shape({ maxRank: 2, maxSize: 6 }), side, side],
  });
}

function vectorPairs(draw, length) {
  const stack = draw.shape({ maxRank: 3, maxSize: 100 });
  if (draw.chance(0.4)) {
    const packed = { shape: [...stack, length], dtype: draw.pick(["float64", "float32"]), layout: "c" };
    return { a: numbers(draw, packed), b: numbers(draw, packed), axis: -1 };
  }
  const axis = draw.pick([0, -1]);
  const next = () => numbers(draw, { shape: draw.broadcastable(stack).toSpliced(axis === 0 ? 0 : 9, 0, length) });
  return { a: next(), b: next(), axis };
}

const summing = (name, call) => ({
  ours: ({ a, b, axis }) => (axis === undefined ? nd[name](a, b) : nd[name](a, b, { axis })),
  numpy: call,
  scale: call.replace("a, b", "np.abs(a * 1.0), np.abs(b * 1.0)"),
  tolerance: 16,
  signedZeros: false,
});

agreeWithNumpy({
  cross: {
    inputs: (draw) => vectorPairs(draw, draw.pick([3, 3, 3, 3, 4])),
    ours: ({ a, b, axis }) => nd.cross(a, b, { axis }),
    numpy: "np.cross(a, b, axis=axis)",
  },
  vecdot: {
    inputs: (draw) => vectorPairs(draw, draw.pick([0, 1, 2, 3, 4, 5, 9])),
    ...summing("vecdot", "np.vecdot(a, b, axis=axis)"),
  },
  inner: {
    inputs: (draw) => {
      const next = () =>
        numbers(draw, { shape: draw.chance(0.1) ? [] : [...draw.shape({ maxRank: 2, maxSize: 20 }), 4] });
      return { a: next(), b: next() };
    },
    ...summing("inner", "np.inner(a, b)"),
  },
  vdot: {
    inputs: (draw) => {
      const a = numbers(draw);
      return { a, b: numbers(draw, { shape: draw.chance(0.9) ? a.shape.toReversed() : [2] }) };
    },
    ...summing("vdot", "np.vdot(a, b)"),
  },
  kron: {
    inputs: (draw) => ({ a: draw.array({ maxSize: 40 }), b: draw.array({ maxSize: 40 }) }),
    ours: ({ a, b }) => nd.kron(a, b),
    numpy: "np.kron(a, b)",
  },
  matrixPower: {
    inputs: (draw) => ({ a: squares(draw), n: draw.integer(-4, 11) }),
    ours: ({ a, n }) => nd.matrixPower(a, n),
    numpy: "np.linalg.matrix_power(a, n)",
    scale: "np.abs(np.linalg.matrix_power(a, n)).max(initial=0)",
    tolerance: 32,
    signedZeros: false,
  },
  matrixRank: {
    inputs: (draw) => {
      const [dtype, rank] = [draw.pick(["float64", "float32", "int32"]), draw.integer(0, 5)];
      const factor = (shape) => draw.array({ dtype, shape, values: () => draw.integer(-3, 3) });
      const options = draw.pick([{}, {}, { tol: 4.321 }, { rtol: 0.321 }]);
      return {
        a: factor([2, draw.integer(1, 6), rank]),
        b: factor([rank, draw.integer(1, 6)]),
        tol: options.tol,
        rtol: options.rtol,
      };
    },
    ours: ({ a, b, ...options }) => nd.matrixRank(nd.matmul(a, b), options),
    numpy: "np.linalg.matrix_rank(a @ b, tol, rtol=rtol)",
  },
  cond: {
    inputs: (draw) => ({
      a: squares(draw),
      p: draw.pick([undefined, 2, -2, 1, -1, Infinity, -Infinity, "fro", "nuc"]),
    }),
    ours: ({ a, p }) => nd.cond(a, { p }),
    numpy: "np.linalg.cond(a, p)",
    tolerance: 32,
    trials: 120,
  },
});

test.for([2, 1, Infinity, "fro", "nuc"])("a singular matrix has no finite condition in the norm %s", (p) =>
  nd.scope(() => {
    const stack = nd.array([0, 0, 0, 0, 1, 0, 0, 0, 1, 2, 2, 4, 1, 0, 0, 1], { shape: [4, 2, 2] });
    const [zero, exact, rounded, identity] = nd.cond(stack, { p }).toArray();
    expect([zero, exact]).toEqual([Infinity, Infinity]);
    expect(rounded).toBeGreaterThan(1e15);
    expect(identity).toBeLessThan(4.1);
  }),
);

test(
  "a vector has a rank of one unless it is zero",
  scoped(() =>
    expect(
      [
        [0, 2],
        [0, 0],
      ].map((vector) => nd.matrixRank(vector).item()),
    ).toEqual([1n, 0n]),
  ),
);

test(
  "errors name the function that was called",
  scoped(() => {
    expect(() => nd.matrixPower(nd.ones([2, 2]), -1)).toThrow(ndError("singular", /^matrixPower: /));
    expect(() => nd.cond(nd.ones([2, 3]), { p: 1 })).toThrow(ndError("shape", /^cond: expected square/));
    expect(() => nd.cross([1, 2], [3, 4])).toThrow(ndError("shape", /^cross: .*3 elements/));
  }),
);

test.for(["cross", "vecdot"])("%s of packed points has gradients", (name) =>
  nd.scope(() =>
    expectGradients(
      nd[name],
      [1, 2].map((seed) => nd.defaultRng(seed).normal([4, 3])),
    ),
  ),
);

test(
  "vdot and vecdot conjugate their first argument, and inner does not",
  scoped(() => {
    const [a, b] = [nd.complex([1, 3], [2, 4]), nd.complex([5, 7], [6, 8])];
    expect([nd.vdot, nd.vecdot, nd.inner].map((product) => product(a, b).item())).toEqual([
      { re: 70, im: -8 },
      { re: 70, im: -8 },
      { re: -18, im: 68 },
    ]);
  }),
);
