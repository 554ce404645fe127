// Counts of points in the cells of a grid.

import { checkBoolean, checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { type ArrayData, array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { checkVector } from "../arguments.js";
import { differences } from "../calculus/diff.js";
import { arrayOf, asType, composite } from "../composite.js";
import { divide, equal, subtract } from "../elementwise/index.js";
import { multiplyAdd } from "../maths/multiply-add.js";
import { type HistogramOptions, histogram } from "../order/histogram.js";
import { searchsorted } from "../order/sort.js";
import { max, min, sum } from "../reduce/index.js";
import { sumAt } from "../shape/gather.js";
import { stack } from "../shape/join.js";
import { SLICES } from "../shape/selection.js";

/** Options of `histogram2d`. */
export interface Histogram2dOptions extends Pick<HistogramOptions, "weights" | "density"> {
  /** A number of equal bins (10 by default) or their ascending edges, for both axes; or a list of those for x and for y. */
  bins?: ArrayData;
  /** The ranges that equal bins cover along x and along y; by default from the least coordinate to the greatest. */
  range?: readonly [x: readonly [number, number], y: readonly [number, number]];
}

/** What `histogram2d` gives. */
export interface Histogram2dResult {
  /** A row for each bin of x, and a column for each of y. */
  counts: NDArray<"float64">;
  /** The edges of the bins of x: one more than there are rows. */
  xEdges: NDArray<"float64">;
  /** The same for y and the columns. */
  yEdges: NDArray<"float64">;
}

/** The edges that `histogram` would choose, for which it needs only the extremes. */
function edgesFor(coordinates: NDArray, bins: ArrayData, range: HistogramOptions["range"]): NDArray {
  if (typeof bins === "object") return asType(histogram(array([]), { bins }).edges, TYPES.float64);
  const needsExtremes = range === undefined && coordinates.size > 0;
  const extremes = needsExtremes ? stack([min(coordinates), max(coordinates)]) : array([]);
  return histogram(asType(extremes, TYPES.float64), { bins, range }).edges;
}

/** Each coordinate's bin, counted from 1. Those outside the edges go to a further bin at each end. */
function binsOf(coordinates: NDArray, edges: NDArray): NDArray {
  return subtract(searchsorted(edges, coordinates, { side: "right" }), equal(coordinates, edges.slice(-1)));
}

/** How many of the points (`x`, `y`) fall in each cell of a grid, and its edges. The bins are as in `histogram`. */
export function histogram2d(
  x: ArrayData,
  y: ArrayData,
  options: Histogram2dOptions = {},
  ...extra: []
): Histogram2dResult {
  checkNoMore("histogram2d", extra);
  const {
    bins = 10,
    range,
    weights,
    density = false,
  } = checkOptions("histogram2d", options, ["bins", "range", "weights", "density"]);
  checkBoolean("histogram2d: density", density);
  if (range !== undefined && !(Array.isArray(range) && range.length === 2 && range.every(Array.isArray))) {
    throw new NdError("argument", `histogram2d: range must be [[low, high], [low, high]], got ${show(range)}`);
  }
  const [xBins, yBins] = Array.isArray(bins) && bins.length === 2 ? bins : [bins, bins];
  if (range !== undefined && typeof xBins === "object" && typeof yBins === "object") {
    throw new NdError("argument", "histogram2d: range has no meaning when bins gives the edges");
  }
  return composite("histogram2d", { x, y }, (x, y) => {
    checkVector("histogram2d: x", x.layout);
    checkVector("histogram2d: y", y.layout, x.size);
    const amounts = weights === undefined ? array(1) : asType(arrayOf("histogram2d: weights", weights), TYPES.float64);
    if (weights !== undefined) checkVector("histogram2d: weights", amounts.layout, x.size);
    const [xEdges, yEdges] = [edgesFor(x, xBins, range?.[0]), edgesFor(y, yBins, range?.[1])];
    const [rows, columns] = [xEdges.size + 1, yEdges.size + 1];
    const cells = multiplyAdd(binsOf(x, xEdges), columns, binsOf(y, yEdges));
    const totals = sumAt("histogram2d", [rows * columns], cells, amounts, { selector: SLICES, axis: 0 });
    const counts = totals.reshape(rows, columns).slice("1:-1", "1:-1").copy();
    if (!density) return { counts, xEdges, yEdges };
    const perArea = divide(divide(counts, differences(xEdges, 0).slice(":", null)), differences(yEdges, 0));
    return { counts: divide(perArea, sum(counts)), xEdges, yEdges };
  });
}
