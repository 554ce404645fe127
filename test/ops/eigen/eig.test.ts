import { describe, expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { expectGradients } from "../../support/gradients.js";
import { expectClose, ndError, scoped, seeded } from "../../support/helpers.js";

const EPSILON = 2 ** -52;

const square = (n, elementAt) =>
  Array.from({ length: n }, (_, i) => Array.from({ length: n }, (_, j) => elementAt(i, j)));
const sorted = (values) => values.toArray().toSorted((a, b) => a.re - b.re || a.im - b.im);
const realParts = (values) => sorted(values).map(({ re }) => re);

/** Each pair solves `a v = λ v` to within rounding, and has the form that is promised. */
function expectEigenpairs(a) {
  const { eigenvalues, eigenvectors } = nd.eig(a);
  expect(nd.eigvals(a).toArray()).toEqual(eigenvalues.toArray());
  const [rows, values, vectors] = [a.astype("complex128"), eigenvalues, eigenvectors.transpose()].map((each) =>
    each.toArray(),
  );
  const n = rows.length;
  const norm = rows.flat().reduce((total, { re, im }) => Math.hypot(total, re, im), 0);
  for (const [index, v] of vectors.entries()) {
    const value = values[index];
    const residuals = rows.flatMap((row, i) => [
      row.reduce((sum, x, j) => sum + x.re * v[j].re - x.im * v[j].im, value.im * v[i].im - value.re * v[i].re),
      row.reduce((sum, x, j) => sum + x.re * v[j].im + x.im * v[j].re, -value.im * v[i].re - value.re * v[i].im),
    ]);
    expect(Math.hypot(...residuals)).toBeLessThanOrEqual(8 * n * EPSILON * norm);
    const moduli = v.map(({ re, im }) => Math.hypot(re, im));
    expect(Math.hypot(...moduli)).toBeCloseTo(1, 13);
    expect(v.some(({ re, im }) => im === 0 && re >= Math.max(...moduli) * (1 - 4 * EPSILON))).toBe(true);
    if (a.dtype.startsWith("complex")) continue;
    if (value.im === 0) expect(v.filter(({ im }) => im !== 0)).toEqual([]);
    if (value.im > 0) expect(values[index + 1]).toEqual({ re: value.re, im: -value.im });
  }
  // The same eigenvalue over and over would pass all that.
  for (const part of ["re", "im"]) {
    const difference = values.reduce((sum, value, i) => sum + value[part] - rows[i][i][part], 0);
    expect(Math.abs(difference)).toBeLessThanOrEqual(8 * n * EPSILON * norm);
  }
}

const FAMILIES = {
  random: (random) => () => random() - 0.5,
  "small integers": (random) => () => Math.round(2 * random() - 1),
  sparse: (random) => () => (random() < 0.15 ? random() : 0),
  zero: () => () => 0,
  ones: () => () => 1,
  "a cycle": (_, n) => (i, j) => Number(i === (j + 1) % n),
  "a Jordan block": () => (i, j) => (i === j ? 2 : Number(j === i + 1)),
  "nilpotent, below the diagonal": () => (i, j) => Number(i > j),
  skew: () => (i, j) => Math.sign(i - j),
  "tridiagonal with no diagonal": () => (i, j) => Number(Math.abs(i - j) === 1),
  "equal rotations, coupled": () => (i, j) => (j === (i ^ 1) ? (i % 2 ? -1 : 1) : Number(j === i + 2)),
  "weakly coupled swaps": (_, n) => (i, j) => (j === (i ^ 1) ? 1 : i === (j + 1) % n ? 1e-9 : 0),
  graded: (random) => (i, j) => random() * 2 ** (-4 * (i + j)),
  "integers with rounding errors": (random) => () =>
    Math.round(2 * random() - 1) + (random() < 0.3 ? 1e-16 * random() : 0),
  "of many magnitudes": (random) => () => (random() < 0.3 ? 0 : (random() - 0.5) * 10 ** (20 * random() - 10)),
  huge: (random) => () => (random() - 0.5) * 1e300,
  tiny: (random) => () => (random() - 0.5) * 1e-290,
};

describe.each(Object.keys(FAMILIES))("a matrix that is %s", (family) => {
  test.each(["real", "complex"])("has eigenpairs when %s", (kind) => {
    const random = seeded(1);
    for (const n of [1, 2, 2, 3, 3, 4, 4, 5, 6, 8, 13, 40]) {
      nd.scope(() => {
        const draw = () => nd.array(square(n, FAMILIES[family](random, n)));
        expectEigenpairs(kind === "real" ? draw() : nd.complex(draw(), draw()));
      });
    }
  });
});

test(
  "simple matrices have exact eigenvalues",
  scoped(() => {
    expect([
      ...nd.eigvals([
        [0, -1],
        [1, 0],
      ]).data,
    ]).toEqual([0, 1, 0, -1]);
    expect([
      ...nd.eigvals([
        [2, 1],
        [1, 2],
      ]).data,
    ]).toEqual([3, 0, 1, 0]);
    expect([
      ...nd.eigvals([
        [3, 1, 1],
        [0, 1, 1],
        [0, 0, 2],
      ]).data,
    ]).toEqual([3, 0, 1, 0, 2, 0]);
    expect(realParts(nd.eigvals(square(6, (i, j) => (i === j ? 2 : Number(i > j)))))).toEqual([2, 2, 2, 2, 2, 2]);
  }),
);

test(
  "a change of units leaves the eigenvalues as they were",
  scoped(() => {
    const elementAt = (i, j) => 1 / (1 + i + j) + Number(i === j) * i;
    const rescaled = square(5, (i, j) => elementAt(i, j) * 1e50 ** (i - j));
    expectClose(realParts(nd.eigvals(rescaled)), nd.eigvalsh(nd.array(square(5, elementAt))).toArray(), 1e-13);
  }),
);

test(
  "neither a nearly triangular matrix, which balancing harms, nor underflow spoils the eigenpairs",
  scoped(() => {
    expectEigenpairs(
      nd.array([
        [1, 1, 0, 0],
        [0, 2, 1, 0],
        [0, 0, 3, 1],
        [1e-32, 0, 0, 4],
      ]),
    );
    expectEigenpairs(
      nd.complex(
        [
          [0, 0, 0],
          [1, 0, 3e-17],
          [9e-17, 0, 0],
        ],
        [
          [1, 5e-17, 0],
          [1, 0, 6e-17],
          [-1, 1, 0],
        ],
      ),
    );
    expectEigenpairs(
      nd.array([
        [1e-198, 0, -2.4e-180],
        [9.6e-116, 0, -2.1e80],
        [2.5e110, 4.2e-66, 0],
      ]),
    );
  }),
);

test(
  "a repeated eigenvalue of a symmetric matrix has independent vectors",
  scoped(() => {
    const { eigenvectors } = nd.eig(square(5, (i, j) => 1 + Number(i === j)));
    const [re, im] = [nd.real(eigenvectors), nd.imag(eigenvectors)];
    expect(nd.svdvals(nd.concatenate([re, im], { axis: 1 })).get(-1)).toBeGreaterThan(0.01);
  }),
);

test(
  "empty input gives empty results, and mistakes are named",
  scoped(() => {
    expect(nd.eig(nd.zeros([3, 0, 0])).eigenvectors.shape).toEqual([3, 0, 0]);
    expect(nd.eigvals(nd.zeros([0, 2, 2])).shape).toEqual([0, 2]);
    expect(() => nd.eig(nd.zeros([2, 3]))).toThrow(ndError("shape", /eig: expected square matrices/));
    expect(() => nd.eigvals(nd.eye(2, { dtype: "float16" }))).toThrow(ndError("dtype", /float16/));
    for (const bad of [NaN, Infinity]) {
      const stack = nd.ones([4, 3, 3]);
      stack.set([2, 1, 0], bad);
      for (const a of [stack, stack.astype("complex128")]) {
        expect(() => nd.eig(a)).toThrow(ndError("argument", /at index \[2\] of the stack holds a NaN or an infinity/));
      }
    }
  }),
);

// The order of eigenvalues is arbitrary, so each part is sorted by itself.
agreeWithNumpy(
  {
    eigvals: {
      inputs(draw) {
        const n = draw.pick([1, 2, 3, 4, 7, 12, 33]);
        const shape = [...draw.shape({ maxRank: 2, maxSize: 6 }), n, n];
        const layout = draw.pick(["c", "f", "strided", "reversed"]);
        const part = { shape, layout, dtype: draw.pick(["float64", "float32"]), values: "moderate" };
        return { a: draw.array(part), b: draw.chance() ? draw.array(part) : undefined };
      },
      ours({ a, b }) {
        const values = nd.eigvals(b ? nd.complex(a, b) : a);
        return [nd.sort(nd.real(values)), nd.sort(nd.imag(values))];
      },
      numpy: "sorted_parts(np.linalg.eigvals(a if b is None else a + 1j * b))",
      scale: "10 * a.shape[-1]",
      tolerance: 32,
      signedZeros: false,
    },
  },
  "def sorted_parts(z): return np.sort(z.real), np.sort(z.imag)",
);

test(
  "eigenvalues and eigenvectors have gradients, of real and of complex matrices",
  scoped(() => {
    const partsOf = (...arrays) => arrays.flatMap((z) => [nd.real(z), nd.imag(z)]);
    const [p, q] = [1, 2].map((seed) => nd.defaultRng(seed).normal([2, 3, 3]));
    expect(nd.any(nd.imag(nd.eigvals(p))).item(), "a conjugate pair is among them").toBe(true);
    const options = { tolerance: 1e-5 };
    expectGradients((a) => partsOf(nd.eigvals(a)), [p], options);
    expectGradients((a) => partsOf(...Object.values(nd.eig(a))), [p], options);
    expectGradients(
      (re, im) => partsOf(...Object.values(nd.eig(nd.complex(re, im)))),
      [p.slice(0), q.slice(0)],
      options,
    );
    expectGradients((a) => partsOf(nd.roots(a)), [nd.array([1, -3, 4, -10])], options);
  }),
);

test(
  "repeated eigenvalues have a gradient, unless the matrix is defective",
  scoped(() => {
    const slopes = nd.grad((a) => nd.sum(nd.real(nd.eigvals(a))));
    expect(nd.arrayEqual(slopes(nd.eye(2)), nd.eye(2))).toBe(true);
    expect(() => slopes(nd.array([1, 1, -1, 3], { shape: [2, 2] }))).toThrow(
      ndError("singular", /^the gradient of eigvals: .*defective/),
    );
  }),
);
