// Where a result goes: into a new array, or into the caller's `out`.
import { checkOptions } from "../checks.js";
import type { TypeInfo } from "../dtype.js";
import { castsWithinKind } from "../dtype.js";
import { NdError } from "../errors.js";
import { type Order, packedLayout, sameNumbers, showShape } from "../layout/layout.js";
import { isSameRegion, mayOverlap, type Region } from "../layout/overlap.js";
import { copyOp } from "../ndarray/copy.js";
import { checkHolds } from "../ndarray/destination.js";
import { apply, checkWritable, createFilled, type NDArray } from "../ndarray/ndarray.js";
import { copyRegion, withTemporary } from "../ndarray/transfer.js";

/** Options of any function that can write into an array of yours. */
export interface OutOptions {
  /**
   * An array to write the result into and return. It has the result's shape, and a dtype of the same kind or a higher
   * one. It may be any writable view, and may overlap the inputs.
   */
  out?: NDArray;
}

/**
 * @internal What a writer can be handed. An `out` that it cannot take is filled from a temporary afterwards.
 * - `"packed"`: the result's dtype, packed in its order, apart from the inputs.
 * - `"strided"`: the result's dtype with any strides, apart from the inputs.
 * - `"elementwise"`: any dtype and strides; apart from each input, or the very same elements.
 * - `"fallible"`: as `"packed"`, but never `out` itself, because the writer may throw after it has begun.
 */
export type Writer = "packed" | "strided" | "elementwise" | "fallible";

/** @internal */
export interface Result {
  readonly type: TypeInfo;
  /** Kept by a new array, so never the caller's own list. */
  readonly shape: readonly number[];
  /** Of a new array or a temporary; `"c"` by default. */
  readonly order?: Order;
  /** All that the writer reads. */
  readonly inputs: readonly Region[];
  /** `"packed"` by default. */
  readonly writer?: Writer;
}

/** @internal The `out` of options that may hold nothing else. */
export function outOf(caller: string, options: OutOptions | undefined): NDArray | undefined {
  return options === undefined ? undefined : checkOptions(caller, options, ["out"]).out;
}

function checkOut(caller: string, value: unknown, { type, shape }: Result): NDArray {
  const out = checkWritable(`${caller}: out`, value);
  if (!sameNumbers(out.layout.shape, shape)) {
    const shapes = `${showShape(out.layout.shape)}, but the result has shape ${showShape(shape)}`;
    throw new NdError("shape", `${caller}: out has shape ${shapes}`);
  }
  if (!castsWithinKind(type, out.type)) {
    throw new NdError("dtype", `${caller}: out has dtype ${out.dtype}, which cannot hold a result of ${type.name}`);
  }
  return out;
}

function takesDirectly(out: Region, { type, order = "c", inputs, writer = "packed" }: Result): boolean {
  if (writer === "elementwise") return inputs.every((input) => !mayOverlap(out, input) || isSameRegion(out, input));
  if (writer === "fallible" || out.type !== type) return false;
  return (writer === "strided" || out.layout.isPackedIn(order)) && !inputs.some((input) => mayOverlap(out, input));
}

/**
 * @internal Has `write` fill a result, and returns it: `out` if that is given, or else a new array. `write` is not
 * called for a result without elements. If it throws, nothing is left allocated.
 */
export function produce(caller: string, out: unknown, result: Result, write: (destination: Region) => void): NDArray {
  const { type, shape, order } = result;
  if (out === undefined) {
    return createFilled(type, packedLayout(shape, order), (fresh) => {
      if (fresh.size > 0) write(fresh);
    });
  }
  const target = checkOut(caller, out, result);
  if (target.size === 0) return target;
  if (takesDirectly(target, result)) {
    write(target);
  } else {
    withTemporary(type, packedLayout(shape, order), (staged) => {
      write(staged);
      copyRegion(caller, target, staged);
    });
  }
  return target;
}

/** @internal A copy of `source` as a result. */
export function produceCopy(caller: string, out: unknown, source: Region): NDArray {
  const result = { type: source.type, shape: source.layout.shape, inputs: [source], writer: "elementwise" } as const;
  return produce(caller, out, result, (destination) => copyRegion(caller, destination, source));
}

/** @internal Takes over the result of a composite function: gives it, or else `out` with its elements. */
export function deliverTo(caller: string, out: unknown, result: NDArray): NDArray {
  if (out === undefined) return result;
  using source = result;
  checkHolds(caller, checkWritable(`${caller}: out`, out), source, false);
  return apply(caller, copyOp, [source], { type: source.type, order: "c" }, out);
}
