// The common case, with no plan and no garbage: operands of the kernel's own dtype, packed alike.

import { elementwise } from "../../../build/modules/elementwise.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { type Layout, sameNumbers } from "../../layout/layout.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { resultTypeOf, type Step } from "./apply.js";

function isPackedAs(array: NDArray, type: TypeInfo, layout: Layout): boolean {
  const own = array.layout;
  if (array.type !== type || array.isDisposed) return false;
  return own === layout || (own.isContiguous && own.order === layout.order && sameNumbers(own.shape, layout.shape));
}

/** The address of a source, zero for a number that the kernel can take, or -1 if it needs the general path. */
function addressOf(source: unknown, type: TypeInfo, layout: Layout): number {
  if (source instanceof NDArray) return isPackedAs(source, type, layout) ? source.address : -1;
  return typeof source === "number" && type.kind === "float" ? 0 : -1;
}

function isSafeFrom(out: NDArray, source: number, type: TypeInfo): boolean {
  const { address, size } = out;
  if (source === 0 || (source === address && type === out.type)) return true;
  return source >= address + size * out.type.bytes || address >= source + size * type.bytes;
}

/**
 * The result of `step` on `a` and `b`, one of which is `model`; a unary step has `a` twice. It gives undefined, having
 * done nothing, for whatever it does not cover, mistakes included.
 */
export function applyPacked(step: Step, model: NDArray, a: unknown, b: unknown, out: unknown): NDArray | undefined {
  const { layout, type } = model;
  if (step.type !== type || type === TYPES.float16 || !layout.isContiguous || layout.size === 0) return undefined;
  const x = addressOf(a, type, layout);
  const y = addressOf(b, type, layout);
  if (x < 0 || y < 0) return undefined;
  const scalar = (x === 0 ? a : y === 0 ? b : 0) as number;

  if (out !== undefined) {
    if (!(out instanceof NDArray) || out.isReadOnly || !isPackedAs(out, resultTypeOf(step), layout)) return undefined;
    if (!isSafeFrom(out, x, type) || !isSafeFrom(out, y, type)) return undefined;
  }
  const result = out ?? NDArray.allocate(resultTypeOf(step), layout);
  try {
    kernelsOf(elementwise).applyPacked(step.op, type.code, layout.size, result.address, x, y, scalar);
  } catch (error) {
    if (result !== out) result.dispose();
    throw error;
  }
  return result;
}
