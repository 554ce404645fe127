// Borders around an array.
import { checkChoice, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { ALL_DTYPES, type Complex, checkElement, type DType, isComplex, type Scalar } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { type Integer, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { rangeAlong } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { copyRegion, fill } from "../../ndarray/transfer.js";
import { engine } from "../../runtime/runtime.js";
import { arange } from "../create/ranges.js";
import type { OutOptions } from "../output.js";
import { sumAt } from "./gather.js";
import { SLICES } from "./selection.js";

const MODES = ["constant", "edge", "reflect", "symmetric", "wrap"] as const;

/** One value for every side, a pair `[before, after]` for every axis, or a pair for each axis. */
export type PerSide<T> = T | readonly T[] | readonly (readonly T[])[];

/** Options of `pad`. */
export interface PadOptions<D extends DType = DType> extends OutOptions<D> {
  /**
   * What lies beyond `1 2 3`: `"constant"` (the default) gives `0 0`, `"edge"` `3 3`, `"reflect"` `2 1`,
   * `"symmetric"` `3 2` and `"wrap"` `1 2`.
   */
  mode?: "constant" | "edge" | "reflect" | "symmetric" | "wrap";
  /** The values that the mode `"constant"` pads with; 0 by default. */
  constantValues?: PerSide<Scalar | Complex>;
}

/** Broadcasts a caller's value to a pair for each axis. */
function checkPairs<T>(name: string, given: unknown, rank: number, check: (value: unknown) => T): T[][] {
  const rows: unknown[] = Array.isArray(given) && Array.isArray(given[0]) ? Array.from(given) : [[given].flat()];
  const isPair = (row: unknown): row is unknown[] => Array.isArray(row) && (row.length === 1 || row.length === 2);
  if (!rows.every(isPair) || (rows.length !== 1 && rows.length !== rank)) {
    throw new NdError("shape", `pad: ${name} must be one value, one pair or ${rank} pairs, got ${show(given)}`);
  }
  const pairs = rows.map((row) => [check(row[0]), check(row.at(-1))]);
  return Array.from({ length: rank }, (_, axis) => pairs[axis] ?? pairs[0]);
}

/** Copies between parts of one region that share no element, although their bounds may interleave. */
function copyWithin(destination: Region, source: Region): void {
  engine().kernels.copyArray(engine().plan([destination, source]));
}

/** Fills the rest of an axis from its first `extent` indices. */
function extend(region: Region, axis: number, extent: number, mode: PadOptions["mode"]): void {
  const end = region.layout.shape[axis];
  let filled = extent;
  const append = (most: number, from: number, step: number): void => {
    const count = Math.min(most, end - filled);
    if (count > 0) copyWithin(rangeAlong(region, axis, filled, count), rangeAlong(region, axis, from, count, step));
    filled += count;
  };
  if (mode === "edge" || extent === 1) append(end, extent - 1, 0);
  else if (mode === "reflect") append(extent - 2, extent - 2, -1);
  else if (mode === "symmetric") append(extent, extent - 1, -1);
  // What is filled is now one period, and each copy doubles it.
  while (filled < end) append(filled, 0, 1);
}

/** `widths` and `values` have a pair for each axis. */
interface Padding {
  readonly mode: PadOptions["mode"];
  readonly widths: readonly (readonly number[])[];
  readonly values: readonly (readonly (Scalar | Complex)[])[];
}

const padOp: Op<Padding> = {
  name: "pad",
  dtypes: ALL_DTYPES,
  writer: "strided",
  rule({ inputs: [a], params: { mode, widths } }) {
    const inner = a.layout.shape;
    const shape = inner.map((extent, axis) => widths[axis][0] + extent + widths[axis][1]);
    if (mode !== "constant" && inner.some((extent, axis) => extent === 0 && shape[axis] > 0)) {
      throw new NdError(
        "shape",
        `pad: the mode ${show(mode)} cannot extend an empty axis of shape ${showShape(inner)}`,
      );
    }
    return packed(a.type, shape);
  },
  kernel({ caller, inputs: [a], outputs: [destination], params: { mode, widths, values } }) {
    const inner = a.layout.shape;
    // Each axis is padded across the borders of those before it, which fills the corners.
    const stages = [destination];
    for (let axis = inner.length - 1; axis >= 0; axis--) {
      stages.unshift(rangeAlong(stages[0], axis, widths[axis][0], inner[axis]));
    }
    copyRegion(caller, stages[0], a);
    widths.forEach(([before, after], axis) => {
      const extent = inner[axis];
      const sides = [
        rangeAlong(stages[axis + 1], axis, before + extent - 1, extent + before, -1),
        rangeAlong(stages[axis + 1], axis, before, extent + after),
      ];
      sides.forEach((side, which) => {
        if (mode !== "constant") extend(side, axis, extent, mode);
        else fill(caller, rangeAlong(side, axis, extent, widths[axis][which]), values[axis][which]);
      });
    });
  },
  // da[i] = the sum of g over every place that shows a[i]. Padding the indices of an axis tells which those are.
  gradient: ({ caller, inputs: [a], params: { mode, widths } }, [g]) => [
    () => {
      const inner = a.layout.shape;
      if (mode === "constant") return g.slice(...widths.map(([before], axis) => `${before}:${before + inner[axis]}`));
      return widths.reduce((total, pair, axis) => {
        if (total.layout.shape[axis] === inner[axis]) return total;
        const sources = pad(arange(inner[axis], { dtype: "int32" }), pair, { mode });
        return sumAt(caller, total.layout.shape.with(axis, inner[axis]), sources, total, { selector: SLICES, axis });
      }, g);
    },
  ],
};

/** A copy with `padWidth` more elements on each side of each axis. */
export function pad<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  padWidth: PerSide<Integer>,
  options: PadOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("pad", extra);
  return withArray("pad: the array", a, (a) => {
    const { type, layout } = a;
    const { mode = "constant", constantValues, out } = checkOptions("pad", options, ["mode", "constantValues", "out"]);
    if (checkChoice("pad: mode", mode, MODES) !== "constant" && constantValues !== undefined) {
      throw new NdError("argument", `pad: constantValues has no meaning in the mode ${show(mode)}`);
    }
    const rank = layout.shape.length;
    const widths = checkPairs("padWidth", padWidth, rank, (width) => checkInteger("pad: a width", width, 0));
    const values = checkPairs("constantValues", constantValues === undefined ? 0 : constantValues, rank, (value) =>
      type.kind === "complex" && isComplex(value) ? { re: value.re, im: value.im } : checkElement("pad", value, type),
    );
    return apply("pad", padOp, [a], { mode, widths, values }, out);
  });
}
