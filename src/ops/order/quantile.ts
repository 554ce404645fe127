// Medians and other quantiles, by a sort that finishes only the places that they need.

import { ordering } from "../../../build/modules/ordering.js";
import { checkChoice, checkNoMore } from "../../checks.js";
import { isScalar, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { packedLayout, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { restride } from "../../layout/regions.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { fill, withTemporary } from "../../ndarray/transfer.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { produce } from "../output.js";
import { promoteTypes, quotientTypeFor } from "../promote.js";
import { REDUCE_OPTIONS, type ReduceOptions, Reduction } from "../reduce/fold.js";
import { withShape } from "../shape/flatten.js";
import { withArray } from "../shape/indices.js";
import { linesOf } from "./sort.js";

/** Where each method moves a rank that falls between two elements. */
const METHODS = {
  linear: (rank: number): number => rank,
  lower: Math.floor,
  higher: Math.ceil,
  nearest: (rank: number): number => (rank % 2 === 0.5 ? rank - 0.5 : Math.round(rank)),
  midpoint: (rank: number): number => (Math.floor(rank) + Math.ceil(rank)) / 2,
};

/** Options of `quantile` and `percentile`. */
export interface QuantileOptions extends ReduceOptions {
  /** What to give between two elements; `"linear"` by default. */
  method?: keyof typeof METHODS;
}

const QUANTILE_OPTIONS = [...REDUCE_OPTIONS, "method"];

/** Fills `destination`, which is packed and has the ranks' axes first. */
function writeRanks(reduction: Reduction, ranks: readonly number[], destination: Region): void {
  const { caller, source, count } = reduction;
  if (count === 0) {
    fill(caller, destination, NaN);
    return;
  }
  const { shape, strides } = source.layout;
  const kept = [...shape.keys()].filter((axis) => !reduction.reduces(axis));
  // The order within a line is free, so it is the memory's: then a transposed array needs no copy.
  const reduced = [...shape.keys()].filter((axis) => reduction.reduces(axis));
  const axes = [...kept, ...reduced.sort((x, y) => Math.abs(strides[y]) - Math.abs(strides[x]))];
  const moved = restride(
    source,
    axes.map((axis) => shape[axis]),
    axes.map((axis) => strides[axis]),
  );
  const keptShape = kept.map((axis) => shape[axis]);
  const results = {
    address: destination.address,
    type: destination.type,
    layout: packedLayout([ranks.length, ...keptShape]),
  };
  withShape(moved, [...keptShape, count], (lines) =>
    withTemporary(TYPES.float64, packedLayout([ranks.length]), ({ address, type }) => {
      (engine().elements(type, address, ranks.length) as Float64Array).set(ranks);
      kernelsOf(ordering).quantileLines(...linesOf(lines, kept.length, results, 0), address, ranks.length);
    }),
  );
}

function atRanks(
  reduction: Reduction,
  type: TypeInfo,
  ranks: number[],
  ranksShape: readonly number[],
  out: unknown,
): NDArray {
  const shape = [...ranksShape, ...reduction.shape];
  return produce(
    reduction.caller,
    out,
    { type, shape, inputs: [reduction.source], writer: "fallible" },
    (destination) => writeRanks(reduction, ranks, destination),
  );
}

function quantileOutOf(whole: number, caller: string, a: NDArray, q: ArrayData, options: QuantileOptions): NDArray {
  const reduction = new Reduction(caller, a, options, QUANTILE_OPTIONS);
  const { method = "linear" } = options;
  checkChoice(`${caller}: method`, method, Object.keys(METHODS) as (keyof typeof METHODS)[]);
  if (reduction.count === 0) {
    throw new NdError("shape", `${caller}: an empty axis of shape ${showShape(a.shape)} has no quantiles`);
  }
  return withArray(`${caller}: q`, q, (shares) => {
    const ranks = Array.from<number | bigint, number>(shares.toTypedArray(), (given) => {
      if (given >= 0 && given <= whole) return METHODS[method]((Number(given) / whole) * (reduction.count - 1));
      throw new NdError("argument", `${caller}: q must be from 0 to ${whole}, got ${show(given)}`);
    });
    const blended = isScalar(q) ? quotientTypeFor(a.type) : quotientTypeFor(promoteTypes(a.type, shares.type));
    const type = method === "linear" || method === "midpoint" ? blended : a.type;
    return atRanks(reduction, type, ranks, shares.layout.shape, options.out);
  });
}

/** The value below which a share `q`, from 0 to 1, of the elements lies; NaN if one is. The axes of `q` come first. */
export function quantile(a: NDArray, q: ArrayData, options: QuantileOptions = {}, ...extra: []): NDArray {
  checkNoMore("quantile", extra);
  return quantileOutOf(1, "quantile", a, q, options);
}

/** As `quantile`, with `q` from 0 to 100. */
export function percentile(a: NDArray, q: ArrayData, options: QuantileOptions = {}, ...extra: []): NDArray {
  checkNoMore("percentile", extra);
  return quantileOutOf(100, "percentile", a, q, options);
}

/** The middle element, or the mean of the middle two. It is NaN if an element is, or if there are none. */
export function median(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("median", extra);
  const reduction = new Reduction("median", a, options);
  return atRanks(reduction, quotientTypeFor(a.type), [(reduction.count - 1) / 2], [], options.out);
}
