// Runs library code on arrays that have a dtype and a layout but no elements, and records what it would do.
import type { Tracer } from "../ndarray/dispatch.js";
import { NDArray } from "../ndarray/ndarray.js";
import { type Application, type Handle, isImmediate, type Typed } from "../ndarray/op.js";
import { Trace } from "./trace.js";

/** Results of constants up to this size are computed while tracing. Larger ones, such as masks, are intermediates. */
const FOLDED_BYTES = 1024;

/** Thrown through code that cannot go on without the elements of an array, as `nonzero` cannot. */
export const NEEDS_ELEMENTS: unique symbol = Symbol("needs elements");

/** An array without elements. It stands for one of the same dtype and layout that a run will supply. */
export function placeholder(like: Typed): NDArray {
  using deferred = NDArray.deferred(like);
  return deferred.view(like.layout, 0, true);
}

export function isConstant(array: Handle): boolean {
  return !array.allocation.isDeferred;
}

export class SymbolicTracer implements Tracer {
  readonly trace = new Trace();

  defer(call: Application): boolean {
    const { inputs, outputs } = call;
    const readsConstants = inputs.every((input) => isImmediate(input) || isConstant(input));
    const isUntouched = outputs.every(({ allocation }) => !this.trace.touches(allocation));
    const isSmall = outputs.every(({ allocation }) => allocation.bytes <= FOLDED_BYTES);
    if (readsConstants && isUntouched && isSmall) return false;
    // A plan keeps its constants from run to run, so it may not write to one.
    if (outputs.some(isConstant)) throw NEEDS_ELEMENTS;
    this.trace.add(call);
    return true;
  }

  beforeAccess(array: Handle): void {
    if (!isConstant(array)) throw NEEDS_ELEMENTS;
  }
}
