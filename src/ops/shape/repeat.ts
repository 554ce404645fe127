// Copies in which elements recur or move round.
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { checkAxis, checkShape, type Integer, packedLayout, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { rangeAlong, restride } from "../../layout/regions.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { bincount } from "../order/histogram.js";
import { type OutOptions, outOf, produce } from "../output.js";
import { type Axes, rangeOf } from "../reduce/fold.js";
import { cumsum } from "../reduce/scan.js";
import { withAxis } from "./flatten.js";
import { type Indices, withIntegers } from "./indices.js";
import { gather, selectSlices, type TakeOptions } from "./take.js";

/** A result of `shape` that holds `source` as read along `axes`, pairs of an extent and a stride. */
function unfold(caller: string, source: Region, axes: number[][], shape: number[], out: unknown): NDArray {
  const { type } = source;
  return produce(caller, out, { type, shape, inputs: [source] }, ({ address }) => {
    const [extents, strides] = [0, 1].map((field) => axes.filter(([extent]) => extent > 1).map((axis) => axis[field]));
    copyRegion(caller, { address, type, layout: packedLayout(extents) }, restride(source, extents, strides));
  });
}

/** The whole array, repeated `reps` times along each of the last axes. */
export function tile(a: NDArray, reps: readonly Integer[] | Integer, options: OutOptions = {}, ...extra: []): NDArray {
  checkNoMore("tile", extra);
  const { shape, strides } = checkArray("tile: the array", a).layout;
  const counts = checkShape("tile", reps);
  const axes: number[][] = [];
  const tiled: number[] = [];
  for (let axis = -Math.max(shape.length, counts.length); axis < 0; axis++) {
    axes.push([counts.at(axis) ?? 1, 0], [shape.at(axis) ?? 1, strides.at(axis) ?? 0]);
    tiled.push((counts.at(axis) ?? 1) * (shape.at(axis) ?? 1));
  }
  return unfold("tile", a, axes, tiled, outOf("tile", options));
}

/** Each index, as many times as its count: a running total that steps up wherever a run ends. */
function repeatedIndices(counts: NDArray): NDArray {
  return cumsum(bincount(cumsum(counts, { dtype: "float64" }).astype("int64")).slice(":-1"));
}

/** Each slice along an axis, repeated: by one count, or by one for each. By default, elements in row-major order. */
export function repeat(a: NDArray, repeats: Indices, options: TakeOptions = {}, ...extra: []): NDArray {
  checkNoMore("repeat", extra);
  checkArray("repeat: the array", a);
  const { axis = null, out } = checkOptions("repeat", options, ["axis", "out"]);
  return withIntegers("repeat: the counts", repeats, (counts) =>
    withAxis("repeat", a, axis, (source, along) => {
      const { shape, strides } = source.layout;
      if (counts.ndim > 1 || (counts.size !== 1 && counts.size !== shape[along])) {
        const shapes = `${showShape(counts.shape)} do not fit axis ${along} of shape ${showShape(shape)}`;
        throw new NdError("shape", `repeat: counts of shape ${shapes}`);
      }
      const [least, most] = (counts.size > 0 ? rangeOf("repeat", counts) : [0, 0]).map((count) =>
        checkInteger("repeat: a count", Number(count), 0),
      );
      if (least < most)
        return scope(() => gather("repeat", source, selectSlices(source, repeatedIndices(counts), along), out));
      const axes = shape.map((extent, each) => [extent, strides[each]]).toSpliced(along + 1, 0, [least, 0]);
      return unfold("repeat", source, axes, shape.with(along, shape[along] * least), out);
    }),
  );
}

function copyRolled(destination: Region, source: Region, shifts: readonly number[], axis: number): void {
  const extent = source.layout.shape[axis];
  const shift = shifts[axis];
  if (axis === shifts.length) {
    copyRegion("roll", destination, source);
    return;
  }
  copyRolled(
    rangeAlong(destination, axis, shift, extent - shift),
    rangeAlong(source, axis, 0, extent - shift),
    shifts,
    axis + 1,
  );
  if (shift === 0) return;
  copyRolled(
    rangeAlong(destination, axis, 0, shift),
    rangeAlong(source, axis, extent - shift, shift),
    shifts,
    axis + 1,
  );
}

/** A copy shifted along axes, with what falls off one end put back at the other. By default, in row-major order. */
export function roll(
  a: NDArray,
  shift: Integer | readonly Integer[],
  options: OutOptions & { axis?: Axes } = {},
  ...extra: []
): NDArray {
  checkNoMore("roll", extra);
  const { type, layout } = checkArray("roll: the array", a);
  const { axis = null, out } = checkOptions("roll", options, ["axis", "out"]);
  const steps = [shift].flat().map((step) => checkInteger("roll: a shift", step, Number.MIN_SAFE_INTEGER));
  const axes = axis === null ? [0] : [axis].flat().map((each) => checkAxis("roll", each, a.ndim));
  if (steps.length !== axes.length && steps.length !== 1 && axes.length !== 1) {
    throw new NdError("argument", `roll: the shifts ${show(shift)} do not fit the axes ${show(axis)}`);
  }
  return produce("roll", out, { type, shape: layout.shape, inputs: [a] }, ({ address }) =>
    withAxis("roll", a, axis === null || a.ndim === 0 ? null : 0, (source) => {
      const { shape } = source.layout;
      const shifts = shape.map(() => 0);
      for (let index = 0; index < (steps.length === 1 ? axes : steps).length; index++) {
        const each = axes[index] ?? axes[0];
        shifts[each] = (shifts[each] + ((steps[index] ?? steps[0]) % shape[each]) + shape[each]) % shape[each];
      }
      copyRolled({ address, type, layout: packedLayout(shape) }, source, shifts, 0);
    }),
  );
}
