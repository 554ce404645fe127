import * as nd from "../../../src/index.js";
import { alongAxis } from "../../oracles/axes.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";

const WIDE = ["float64", "float32", "int64", "int32"];

/** Ascending coordinates, at uneven steps. */
function coordinates(draw, length) {
  let last = draw.real(-9, 0);
  return draw.array({
    shape: [length],
    dtype: "float64",
    values: () => (last += draw.real(0.5, 2)),
    layout: draw.pick(["c", "strided", "reversed"]),
  });
}

agreeWithNumpy({
  diff: {
    inputs: (draw) => ({ ...alongAxis(draw), n: draw.integer(0, 4) }),
    ours: ({ a, ...options }) => nd.diff(a, options),
    numpy: "np.diff(a, n, axis)",
  },
  "diff, with ends": {
    inputs(draw) {
      const { a, axis } = alongAxis(draw, { dtypes: ["float64", "int64"] });
      return { a, axis, prepend: draw.pick([0, 0.5]), append: draw.array({ shape: a.shape.with(axis, 2) }) };
    },
    ours: ({ a, ...options }) => nd.diff(a, options),
    numpy: "np.diff(a, 1, axis, prepend, append)",
  },
  gradient: {
    inputs: (draw) => ({
      f: draw.array({ minRank: 1, minExtent: draw.integer(1, 3), values: "moderate", dtypes: [...WIDE, "uint8"] }),
      spacing: draw.pick([1, -0.3]),
      edgeOrder: draw.pick([1, 2]),
    }),
    ours: ({ f, ...options }) => nd.gradient(f, options),
    numpy: "np.gradient(f, spacing, edge_order=edgeOrder)",
    scale: "100",
    tolerance: 4,
    signedZeros: false,
  },
  "gradient, at coordinates": {
    inputs(draw) {
      const { a, axis } = alongAxis(draw, { minExtent: 2, values: "moderate", dtypes: WIDE });
      return { a, axis, spacing: coordinates(draw, a.shape.at(axis)), edgeOrder: draw.pick([1, 2]) };
    },
    ours: ({ a, ...options }) => nd.gradient(a, options),
    numpy: "np.gradient(a, spacing, axis=axis, edge_order=edgeOrder)",
    scale: "100",
    tolerance: 4,
    signedZeros: false,
  },
  trapezoid: {
    inputs(draw) {
      const { a, axis } = alongAxis(draw, { values: "moderate", dtypes: WIDE });
      const x = draw.pick([
        undefined,
        coordinates(draw, a.shape.at(axis)),
        draw.array({ shape: a.shape, values: "moderate", dtypes: WIDE }),
      ]);
      return { a, axis, x, dx: x ? undefined : 0.25 };
    },
    ours: ({ a, x, ...options }) => nd.trapezoid(a, x, options),
    numpy:
      "np.trapezoid(a.astype(np.result_type(a, a if x is None else x)), x if x is None else x.astype(np.result_type(a, x)), dx, axis)",
    scale: "200 * a.shape[axis]",
    tolerance: 4,
    signedZeros: false,
  },
  interp: {
    inputs(draw) {
      const length = draw.pick([0, 2, 3, 9, 100]);
      let last = -6;
      const xp = draw.array({
        shape: [length],
        dtype: "float64",
        values: () => (last += draw.integer(0, 2)),
        layout: draw.pick(["c", "strided"]),
      });
      const fp = draw.array({
        shape: [length],
        dtype: "float64",
        values: () => (draw.chance(0.1) ? draw.pick([NaN, Infinity, -Infinity]) : draw.real(-9, 9)),
      });
      return {
        x: draw.array({ shape: draw.chance(0.1) ? [9000] : undefined }),
        xp,
        fp,
        left: draw.pick([undefined, 5]),
        right: draw.pick([undefined, NaN]),
      };
    },
    ours: ({ x, xp, fp, ...options }) => nd.interp(x, xp, fp, options),
    numpy: "np.interp(x, xp, fp, left, right) if len(xp) else np.interp(0, xp, fp)",
    scale: "10",
    tolerance: 2,
  },
  "interp, with a period": {
    inputs(draw) {
      const points = { shape: [draw.integer(1, 9)], dtype: "float64", values: "moderate", layout: "c" };
      return {
        x: draw.array({ minRank: 1, values: "moderate" }),
        xp: draw.array(points),
        fp: draw.array(points),
        period: draw.pick([7, -2.5]),
      };
    },
    ours: ({ x, xp, fp, period }) => nd.interp(x, xp, fp, { period }),
    numpy: "np.interp(x, xp, fp, period=period)",
    scale: "10",
    tolerance: 2,
  },
});
