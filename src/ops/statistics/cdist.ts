// The distance between each two points of two sets.

import { Distance } from "../../../assembly/abi/distance.js";
import { distances } from "../../../build/modules/distances.js";
import { checkChoice, checkNoMore, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { conflictError, showShape } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf, QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { asType, composite } from "../composite.js";
import { abs, divide, equal, minimum, multiply, power, sign, subtract, where } from "../elementwise/index.js";
import { promoteTypes, quotientTypeFor } from "../promote.js";
import { workingFloat } from "../reduce/fold.js";
import { sum } from "../reduce/index.js";
import { withPacked } from "../shape/flatten.js";
import { concatenate } from "../shape/join.js";
import { deviationsAlongRows, directionsOf } from "./scatter.js";

const METRICS: readonly DistanceMetric[] = [
  "euclidean",
  "sqeuclidean",
  "cityblock",
  "chebyshev",
  "minkowski",
  "cosine",
  "correlation",
  "hamming",
];

/** A metric of `cdist`, with SciPy's name and meaning. */
export type DistanceMetric =
  "euclidean" | "sqeuclidean" | "cityblock" | "chebyshev" | "minkowski" | "cosine" | "correlation" | "hamming";

/** Options of `cdist`. */
export interface CdistOptions {
  /** As in SciPy; `"euclidean"` by default. */
  metric?: DistanceMetric;
  /** The power of the `"minkowski"` metric, which is above zero; 2 by default. */
  p?: number;
}

interface Measure {
  readonly distance: Distance;
  /** Only `Minkowski` has one. */
  readonly p?: number;
}

/** A gradient works on the differences of about this many coordinates at a time. */
const DIFFERENCES_AT_ONCE = 2 ** 18;

/** The derivative of each distance `y` by each difference of coordinates. It is zero between points that coincide. */
function slopesOf({ distance, p = 2 }: Measure, differences: NDArray, y: NDArray): NDArray {
  if (distance === Distance.SumOfSquares) return multiply(differences, 2);
  if (distance === Distance.SumOfMagnitudes) return sign(differences);
  if (distance === Distance.Greatest) {
    const ties = equal(abs(differences), y).astype(y.dtype);
    return divide(multiply(sign(differences), ties), sum(ties, { axis: -1, keepDims: true }));
  }
  const ratios = divide(differences, where(equal(y, 0), 1, y));
  if (distance === Distance.Euclidean) return ratios;
  return multiply(sign(ratios), power(where(equal(ratios, 0), 1, abs(ratios)), p - 1));
}

/** The cotangent of the points along the first axis of `y` and `g`. Every metric is symmetric, so it serves both sets. */
function pullBack(measure: Measure, points: NDArray, others: NDArray, y: NDArray, g: NDArray): NDArray {
  const rows = Math.ceil(DIFFERENCES_AT_ONCE / others.size);
  const blocks = Array.from({ length: Math.ceil(points.shape[0] / rows) }, (_, block) =>
    scope(() => {
      const range = `${block * rows}:${(block + 1) * rows}`;
      const slopes = slopesOf(measure, subtract(points.slice(range, null), others), y.slice(range, ":", null));
      return sum(multiply(slopes, g.slice(range, ":", null)), { axis: 1 });
    }),
  );
  return concatenate(blocks);
}

/** Its inputs are both float64 or both float32. */
const pairsOp: Op<Measure> = {
  name: "cdist",
  rule: ({ inputs: [a, b] }) => packed(a.type, [a.layout.shape[0], b.layout.shape[0]]),
  kernel({ inputs: [a, b], outputs: [{ type, address, layout }], params: { distance, p = 2 } }) {
    const [rows, columns] = layout.shape;
    withPacked(a, type, (points) =>
      withPacked(b, type, (others) =>
        kernelsOf(distances).pairDistances(
          type.code,
          distance,
          p,
          address,
          points,
          rows,
          others,
          columns,
          a.layout.shape[1],
        ),
      ),
    );
  },
  gradient({ inputs: [a, b], outputs: [y], params }, [g]) {
    if (params.distance === Distance.CountUnequal || a.size === 0 || b.size === 0) return [];
    return [() => pullBack(params, a, b, y, g), () => pullBack(params, b, a, y.transpose(), g.transpose())];
  },
};

function normOf(p: number): Measure {
  if (p === 1) return { distance: Distance.SumOfMagnitudes };
  if (p === 2) return { distance: Distance.Euclidean };
  return p === Infinity ? { distance: Distance.Greatest } : { distance: Distance.Minkowski, p };
}

function measure(a: NDArray, b: NDArray, metric: DistanceMetric, p: number): NDArray {
  const pairs = (measure: Measure): NDArray => apply("cdist", pairsOp, [a, b], measure);
  switch (metric) {
    case "sqeuclidean":
      return pairs({ distance: Distance.SumOfSquares });
    case "hamming":
      return divide(pairs({ distance: Distance.CountUnequal }), a.shape[1]);
    case "cosine":
      // 1 − u·v = |u − v|² / 2 for unit vectors, and the right side keeps its digits at small angles.
      return minimum(multiply(measure(directionsOf(a), directionsOf(b), "sqeuclidean", p), 0.5), 2);
    case "correlation":
      return measure(deviationsAlongRows(a), deviationsAlongRows(b), "cosine", p);
    default:
      return pairs(normOf({ euclidean: 2, cityblock: 1, chebyshev: Infinity, minkowski: p }[metric]));
  }
}

/** The distance from each row of `a` to each row of `b`, accurate for near points too. Integers give float64. */
export function cdist<A extends ArrayData, B extends ArrayData>(
  a: A,
  b: B,
  options: CdistOptions = {},
  ...extra: []
): NDArray<QuotientOf<CommonOf<A, B>>> {
  checkNoMore("cdist", extra);
  const { metric = "euclidean", p = 2 } = checkOptions("cdist", options, ["metric", "p"]);
  checkChoice("cdist: metric", metric, METRICS);
  if (options.p !== undefined && metric !== "minkowski")
    throw new NdError("argument", 'cdist: p has a meaning only for the metric "minkowski"');
  if (!(typeof p === "number" && p > 0))
    throw new NdError("argument", `cdist: p must be a number above 0, got ${show(p)}`);
  return composite("cdist", { a, b }, (a, b) => {
    if (a.ndim !== 2 || b.ndim !== 2) {
      throw new NdError(
        "shape",
        `cdist: expected two matrices with a point in each row, got shapes ${showShape(a.shape)} and ${showShape(b.shape)}`,
      );
    }
    const [own, other] = [a.shape[1], b.shape[1]];
    if (own !== other)
      throw conflictError(`cdist: the points of a have ${own} coordinates, but those of b have ${other}`, own, other);
    const type = quotientTypeFor(promoteTypes(a.type, b.type));
    return asType(measure(asType(a, workingFloat(type)), asType(b, workingFloat(type)), metric, p), type);
  });
}
