// Copies in which elements recur or move round.

import { indexing } from "../../../build/modules/indexing.js";
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { ALL_DTYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkAxis, checkShape, type Integer, packedLayout, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { rangeAlong, restride } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import { EAGER, inMode } from "../../ndarray/dispatch.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { bincount } from "../order/histogram.js";
import { type OutOptions, outOf } from "../output.js";
import type { Axes } from "../reduce/fold.js";
import { cumsum } from "../reduce/scan.js";
import { sum } from "../reduce/sums.js";
import { alongAxis, withFlat } from "./flatten.js";
import { gather } from "./gather.js";
import { extremesOf, type Indices, withIntegers } from "./indices.js";
import { SLICES } from "./selection.js";
import type { TakeOptions } from "./take.js";

/** One loop of a copy: along an axis of the input or, with no `axis`, over the same elements again. */
interface Loop {
  readonly extent: number;
  readonly axis?: number;
}

/** A matrix of up to so many bytes stays in the cache while it is tiled. */
const SMALL_MATRIX = 1 << 16;
/** Rows of fewer bytes are quicker to copy by columns. */
const SHORTEST_ROW = 16;

/** Fills `tiled` and says so, if `loops` do nothing but repeat small packed matrices, both down and across. */
function tileMatrices(tiled: Region, { address, type, layout }: Region, loops: readonly Loop[]): boolean {
  const first = loops.findIndex(({ axis }) => axis === undefined);
  if (first < 0 || first !== loops.length - 4 || !layout.isPackedIn("c")) return false;
  const [down, rows, across, columns] = loops.slice(first);
  if (rows.axis === undefined || across.axis !== undefined || columns.axis === undefined) return false;
  const rowBytes = columns.extent * type.bytes;
  if (rowBytes < SHORTEST_ROW || down.extent * rows.extent * across.extent * rowBytes > SMALL_MATRIX) return false;
  const count = layout.size / (rows.extent * columns.extent);
  kernelsOf(indexing).tileMatrices(count, rows.extent, rowBytes, down.extent, across.extent, tiled.address, address);
  return true;
}

/** A result of `shape` that holds the input as nested `loops` read it. */
const unfoldOp: Op<{ readonly loops: readonly Loop[]; readonly shape: readonly number[] }> = {
  name: "unfold",
  dtypes: ALL_DTYPES,
  rule: ({ inputs: [a], params }) => packed(a.type, params.shape),
  kernel({ caller, inputs: [a], outputs: [result], params: { loops } }) {
    if (tileMatrices(result, a, loops)) return;
    const { address, type } = result;
    const extents = loops.map(({ extent }) => extent);
    const strides = loops.map(({ axis }) => (axis === undefined ? 0 : a.layout.strides[axis]));
    copyRegion(caller, { address, type, layout: packedLayout(extents) }, restride(a, extents, strides));
  },
  // da = the sum of g over the loops that repeat
  gradient: ({ inputs: [a], params: { loops } }, [g]) => [
    () => {
      const repeating = [...loops.keys()].filter((place) => loops[place].axis === undefined);
      return sum(g.reshape(loops.map(({ extent }) => extent)), { axis: repeating }).reshape(a.layout.shape);
    },
  ],
};

function unfold(caller: string, a: NDArray, loops: Loop[], shape: number[], out: unknown): NDArray {
  return apply(caller, unfoldOp, [a], { loops: loops.filter(({ extent }) => extent !== 1), shape }, out);
}

/** The whole array, repeated `reps` times along each of the last axes. */
export function tile<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  reps: readonly Integer[] | Integer,
  options: OutOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("tile", extra);
  return withArray("tile: the array", a, (a) => {
    const { shape } = a.layout;
    const counts = checkShape("tile", reps);
    const loops: Loop[] = [];
    const tiled: number[] = [];
    for (let axis = -Math.max(shape.length, counts.length); axis < 0; axis++) {
      loops.push({ extent: counts.at(axis) ?? 1 }, { extent: shape.at(axis) ?? 1, axis: shape.length + axis });
      tiled.push((counts.at(axis) ?? 1) * (shape.at(axis) ?? 1));
    }
    return unfold("tile", a, loops, tiled, outOf("tile", options));
  });
}

/** Each index, as many times as its count: a running total that steps up wherever a run ends. */
function repeatedIndices(counts: NDArray): NDArray {
  // They decide a shape, so they are computed now. Of constant counts, a plan keeps them as a constant.
  counts.materialize();
  return inMode(EAGER, () =>
    scope(() => cumsum(bincount(cumsum(counts, { dtype: "float64" }).astype("int64")).slice(":-1"))),
  );
}

/**
 * Repeats each slice along an axis. `repeats` is one count for all, or a count for each slice. With no `axis`, it
 * repeats each element, in row-major order.
 */
export function repeat<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  repeats: Indices,
  options: TakeOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("repeat", extra);
  return withArray("repeat: the array", a, (a) => {
    const { axis = null, out } = checkOptions("repeat", options, ["axis", "out"]);
    return withIntegers("repeat: the counts", repeats, (counts) =>
      alongAxis("repeat", a, axis, (source, along) => {
        const { shape } = source.layout;
        if (counts.ndim > 1 || (counts.size !== 1 && counts.size !== shape[along])) {
          const shapes = `${showShape(counts.shape)} do not fit axis ${along} of shape ${showShape(shape)}`;
          throw new NdError("shape", `repeat: counts of shape ${shapes}`);
        }
        const [least, most] = (counts.size > 0 ? extremesOf(counts) : [0, 0]).map((count) =>
          checkInteger("repeat: a count", Number(count), 0),
        );
        if (least < most) {
          using indices = repeatedIndices(counts);
          return gather("repeat", source, indices, { selector: SLICES, axis: along }, out);
        }
        const loops = shape
          .map((extent, each): Loop => ({ extent, axis: each }))
          .toSpliced(along + 1, 0, { extent: least });
        return unfold("repeat", source, loops, shape.with(along, shape[along] * least), out);
      }),
    );
  });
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

/** `shifts` are below their extents, and not negative. If `isFlat`, there is one, of the elements in row-major order. */
const rollOp: Op<{ readonly shifts: readonly number[]; readonly isFlat: boolean }> = {
  name: "roll",
  dtypes: ALL_DTYPES,
  rule: ({ inputs: [a] }) => packed(a.type, a.layout.shape),
  kernel({ inputs: [a], outputs: [rolled], params: { shifts, isFlat } }) {
    if (isFlat) withFlat(a, (flat) => copyRolled(restride(rolled, flat.layout.shape, [1]), flat, shifts, 0));
    else copyRolled(rolled, a, shifts, 0);
  },
  // da = g, rolled back
  gradient: ({ params: { shifts, isFlat } }, [g]) => [
    () =>
      roll(
        g,
        shifts.map((shift) => -shift),
        { axis: isFlat ? null : [...shifts.keys()] },
      ),
  ],
};

/**
 * A copy shifted along axes, with what falls off one end put back at the other. With no `axis`, the elements shift in
 * row-major order.
 */
export function roll<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  shift: Integer | readonly Integer[],
  options: OutOptions<D> & { axis?: Axes } = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("roll", extra);
  return withArray("roll: the array", a, (a) => {
    const { layout } = a;
    const { axis = null, out } = checkOptions("roll", options, ["axis", "out"]);
    const steps = [shift].flat().map((step) => checkInteger("roll: a shift", step, Number.MIN_SAFE_INTEGER));
    const axes = axis === null ? [0] : [axis].flat().map((each) => checkAxis("roll", each, a.ndim));
    if (steps.length !== axes.length && steps.length !== 1 && axes.length !== 1) {
      throw new NdError("argument", `roll: the shifts ${show(shift)} do not fit the axes ${show(axis)}`);
    }
    const shape = axis === null ? [layout.size] : layout.shape;
    const shifts = shape.map(() => 0);
    for (let index = 0; layout.size > 0 && index < (steps.length === 1 ? axes : steps).length; index++) {
      const each = axes[index] ?? axes[0];
      shifts[each] = (shifts[each] + ((steps[index] ?? steps[0]) % shape[each]) + shape[each]) % shape[each];
    }
    return apply("roll", rollOp, [a], { shifts, isFlat: axis === null }, out);
  });
}
