// Quantiles of the elements that are not NaN. Each line has its own count of them, and so its own ranks.
import { checkChoice, checkNoMore } from "../../checks.js";
import { type DType, isScalar, TYPES, type TypeInfo } from "../../dtype.js";
import { sizeOf } from "../../layout/layout.js";
import { type ArrayData, array, full } from "../../ndarray/create.js";
import type { QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { arrayOf, asType } from "../composite.js";
import {
  add,
  ceil,
  equal,
  floor,
  isfinite,
  less,
  logicalAnd,
  maximum,
  multiply,
  notEqual,
  round,
  subtract,
  where,
} from "../elementwise/index.js";
import { fractionsOf, type QuantileMethod, type QuantileOf, type QuantileOptions } from "../order/quantile.js";
import { sort } from "../order/sort.js";
import { promoteTypes, quotientTypeFor } from "../promote.js";
import { countNonzero, type ReduceOptions } from "../reduce/index.js";
import { gather } from "../shape/gather.js";
import { ELEMENTS } from "../shape/selection.js";
import { type Along, reducing } from "./reducing.js";

/** Where each method moves ranks that fall between two elements. */
const METHODS: Record<QuantileMethod, (ranks: NDArray) => NDArray> = {
  linear: (ranks) => ranks,
  lower: floor,
  higher: ceil,
  nearest: round,
  midpoint: (ranks) => multiply(add(floor(ranks), ceil(ranks)), 0.5),
};

function interpolates(method: QuantileMethod): boolean {
  return method === "linear" || method === "midpoint";
}

/** What `quantile` gives between two elements: a step from the nearer, unless it is halfway or the gap overflows. */
function interpolate(low: NDArray, high: NDArray, fraction: NDArray): NDArray {
  const gap = subtract(high, low);
  const rest = subtract(1, fraction);
  const stepped = where(less(fraction, 0.5), add(low, multiply(gap, fraction)), subtract(high, multiply(gap, rest)));
  const weighed = where(equal(low, high), low, add(multiply(low, rest), multiply(high, fraction)));
  return where(logicalAnd(isfinite(gap), notEqual(fraction, 0.5)), stepped, weighed);
}

/** `fractions` are from 0 to 1, and their axes come first in the result. */
function quantilesAt(
  caller: string,
  a: NDArray,
  { axis, keepDims }: Along,
  fractions: NDArray,
  method: QuantileMethod,
  type: TypeInfo,
): NDArray {
  const kept = [...a.shape.keys()].filter((each) => !axis.includes(each));
  const keptShape = keepDims
    ? a.shape.map((extent, each) => (axis.includes(each) ? 1 : extent))
    : kept.map((each) => a.shape[each]);
  const shape = [...fractions.shape, ...keptShape];
  if (a.size === 0) return full(shape, NaN, { dtype: quotientTypeFor(type).name });
  const lines = a.transpose([...kept, ...axis]).reshape(sizeOf(keptShape), -1);
  // NaN sorts last, and a line with nothing else takes its first.
  const sorted = sort(lines).transpose();
  const lastRanks = maximum(subtract(countNonzero(equal(lines, lines), { axis: 1 }), 1), 0);
  const ranks = METHODS[method](multiply(fractions.reshape(fractions.size, 1), lastRanks));
  const at = (ranks: NDArray): NDArray =>
    gather(caller, sorted, ranks.astype("int64"), { selector: ELEMENTS, axis: 0 });
  if (!interpolates(method)) return at(ranks).reshape(shape);
  const below = floor(ranks);
  const [low, high] = [below, ceil(ranks)].map((each) => asType(at(each), TYPES.float64));
  return asType(interpolate(low, high, subtract(ranks, below)), type).reshape(shape);
}

function quantileOutOf(scale: number, caller: string, a: ArrayData, q: ArrayData, options: QuantileOptions): NDArray {
  return reducing(caller, a, options, ["method"], (a, along) => {
    const { method = "linear" } = options;
    checkChoice(`${caller}: method`, method, Object.keys(METHODS));
    const given = arrayOf(`${caller}: q`, q);
    const fractions = fractionsOf(caller, given, scale);
    const type = quotientTypeFor(isScalar(q) ? a.type : promoteTypes(a.type, given.type));
    return quantilesAt(
      caller,
      a,
      along,
      array(fractions, { shape: given.shape }),
      method,
      interpolates(method) ? type : a.type,
    );
  });
}

/** As `quantile`, of the elements that are not NaN. It is NaN if there are none. */
export function nanquantile<
  A extends ArrayData,
  Q extends ArrayData,
  Method extends QuantileMethod = "linear",
  D extends DType = QuantileOf<A, Q, Method>,
>(a: A, q: Q, options: QuantileOptions<D, Method> = {}, ...extra: []): NDArray<NoInfer<D>> {
  checkNoMore("nanquantile", extra);
  return quantileOutOf(1, "nanquantile", a, q, options);
}

/** As `nanquantile`, with `q` from 0 to 100. */
export function nanpercentile<
  A extends ArrayData,
  Q extends ArrayData,
  Method extends QuantileMethod = "linear",
  D extends DType = QuantileOf<A, Q, Method>,
>(a: A, q: Q, options: QuantileOptions<D, Method> = {}, ...extra: []): NDArray<NoInfer<D>> {
  checkNoMore("nanpercentile", extra);
  return quantileOutOf(100, "nanpercentile", a, q, options);
}

/** The median of the elements that are not NaN, or NaN if there are none. */
export function nanmedian<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanmedian", extra);
  return reducing("nanmedian", a, options, [], (a, along) =>
    quantilesAt("nanmedian", a, along, array(0.5), "linear", quotientTypeFor(a.type)),
  );
}
