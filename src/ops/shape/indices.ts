// Arguments that are indices or counts: arrays of integers, or plain lists.

import { indexing } from "../../../build/modules/indexing.js";
import { type Scalar, TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { packedLayout, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { apply } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import { readElement } from "../../ndarray/elements.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { copyRegion, exportRegion, withTemporary } from "../../ndarray/transfer.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { assertionOp } from "../assertion.js";
import { rangeOf } from "../reduce/fold.js";

/** An array of any integer dtype, or whole numbers: one, a typed array or nested lists. */
export type Indices = ArrayData;

/** @internal As `withArray`, for whole numbers. Those from plain values may be held as floats. */
export function withIntegers<T>(what: string, value: unknown, use: (integers: NDArray) => T): T {
  return withArray(what, value, (integers) => {
    if (
      integers.type === TYPES.bool ||
      integers.type.kind === "complex" ||
      (integers.type.kind === "float" && integers === value)
    ) {
      throw new NdError("dtype", `${what} must be integers, got ${integers.dtype}`);
    }
    const floats = integers.type.kind === "float" ? (integers.elements as Float64Array) : [];
    for (let index = 0; index < floats.length; index++) {
      if (!Number.isInteger(floats[index]))
        throw new NdError("index", `${what} must be integers, got ${show(floats[index])}`);
    }
    return use(integers);
  });
}

/** @internal The elements in row-major order, as numbers. */
export function numbersOf(integers: Region): Float64Array {
  return withTemporary(TYPES.float64, packedLayout(integers.layout.shape), (floats) => {
    copyRegion("astype", floats, integers);
    return exportRegion(floats) as Float64Array;
  });
}

/** Up to here, reading each element is quicker than two calls of a kernel. */
const FEW = 32;

/** @internal The least and greatest of one or more integers. */
export function extremesOf(integers: Region): Scalar[] {
  const { address, type, layout } = integers;
  if (!layout.isContiguous || layout.size > FEW) return rangeOf(integers);
  let least = readElement(type, address) as Scalar;
  let greatest = least;
  for (let index = 1; index < layout.size; index++) {
    const element = readElement(type, address + index * type.bytes) as Scalar;
    if (element < least) least = element;
    if (element > greatest) greatest = element;
  }
  return [least, greatest];
}

/** Passes the usual indices in one sweep, where their extremes take two slower ones. False settles nothing. */
function areSurelyWithin({ address, type, layout }: Region, extent: number): boolean {
  const isCovered = (type === TYPES.int32 || type === TYPES.int64) && layout.isContiguous && extent <= 2 ** 30;
  return (
    isCovered && layout.size > FEW && kernelsOf(indexing).areWithin(type.bytes, layout.size, address, extent) !== 0
  );
}

/** It is apart from the op that uses the indices, so that only they must be computed for the check. */
const indexCheck = assertionOp<{ readonly shape: readonly number[]; readonly axis: number }>(
  "indexCheck",
  ({ caller, inputs: [indices], params: { shape, axis } }) => {
    if (areSurelyWithin(indices, shape[axis])) return;
    for (const index of extremesOf(indices)) {
      if (Number(index) < -shape[axis] || Number(index) >= shape[axis]) {
        const where = `axis ${axis} of shape ${showShape(shape)}`;
        throw new NdError("index", `${caller}: index ${index} is out of range for ${where}`);
      }
    }
  },
);

/** @internal Refuses indices that are out of range for an axis. Negative ones count from its end. */
export function checkIndices(caller: string, indices: NDArray, shape: readonly number[], axis: number): void {
  if (indices.size > 0) apply(caller, indexCheck, [indices], { shape, axis }).dispose();
}
