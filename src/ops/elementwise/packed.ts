// The commonest eager call, with no rule and no schedule: one or two operands that need no cast and are packed alike.

import type { TypeInfo } from "../../dtype.js";
import { type Layout, sameNumbers } from "../../layout/layout.js";
import type { Formula } from "../../loops/formula.js";
import { type PackedLoop, preparePacked } from "../../loops/map.js";
import { NDArray } from "../../ndarray/ndarray.js";
import type { Immediate } from "../../ndarray/op.js";
import { programOf } from "./kernel.js";
import { type Resolution, resultTypeOf } from "./resolution.js";

type Input = NDArray | Immediate;

/** For each formula, by the dtype and by which input is a number. */
const loops = new Map<Formula, PackedLoop[]>();

function isPackedAs(array: NDArray, type: TypeInfo, layout: Layout): boolean {
  const own = array.layout;
  const isAlike =
    own === layout || (own.isContiguous && own.order === layout.order && sameNumbers(own.shape, layout.shape));
  return isAlike && array.type === type;
}

function isSafeFrom(out: NDArray, input: Input): boolean {
  if (typeof input !== "object" || input.allocation !== out.allocation) return true;
  return input.offset === out.offset && input.type === out.type;
}

/** Zero for a number. */
function addressOf(input: Input): number {
  return typeof input === "object" ? input.allocation.address + input.offset : 0;
}

function loopFor(resolved: Resolution, inputs: readonly Input[], result: NDArray, numberBits: number): PackedLoop {
  let variants = loops.get(resolved.op);
  if (variants === undefined) {
    variants = [];
    loops.set(resolved.op, variants);
  }
  const variant = (resolved.type.code << 2) | numberBits;
  variants[variant] ??= preparePacked(programOf(resolved, inputs, result.type), inputs.length + 1);
  return variants[variant];
}

export function runPacked(inputs: readonly Input[], resolved: Resolution, out: unknown): NDArray | undefined {
  const a = inputs[0];
  const b = inputs[inputs.length - 1];
  const model = typeof a === "object" ? a : b;
  if (inputs.length > 2 || typeof model !== "object") return undefined;
  const { layout, type } = model;
  if (type !== resolved.type || type.kind === "complex" || !layout.isContiguous || layout.size === 0) return undefined;
  if (typeof b === "object" && !isPackedAs(b, type, layout)) return undefined;
  if (out !== undefined) {
    const isFit =
      out instanceof NDArray && !out.isDisposed && !out.isReadOnly && isPackedAs(out, resultTypeOf(resolved), layout);
    if (!isFit || !isSafeFrom(out, a) || !isSafeFrom(out, b)) return undefined;
  }
  const result = (out as NDArray | undefined) ?? NDArray.allocate(resultTypeOf(resolved), layout);
  try {
    const numberBits = typeof a !== "object" ? 1 : typeof b !== "object" ? 2 : 0;
    const number = typeof a !== "object" ? a : typeof b !== "object" ? b : 0;
    const loop = loopFor(resolved, inputs, result, numberBits);
    loop.runPacked(layout.size, addressOf(result), addressOf(a), addressOf(b), number);
  } catch (error) {
    if (result !== out) result.dispose();
    throw error;
  }
  return result;
}
