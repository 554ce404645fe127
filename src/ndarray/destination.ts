// Whether a kernel can write its result straight into an array of the caller's.
import { castsWithinKind } from "../dtype.js";
import { NdError } from "../errors.js";
import { sameNumbers, showShape } from "../layout/layout.js";
import { isSameRegion, mayOverlap, type Region } from "../layout/overlap.js";
import { type Handle, type Immediate, isImmediate, type Typed, type Writer } from "./op.js";

function broadcastsTo(shape: readonly number[], target: readonly number[]): boolean {
  const added = target.length - shape.length;
  return added >= 0 && shape.every((extent, axis) => extent === 1 || extent === target[axis + added]);
}

/** As in NumPy, an elementwise result `stretches` to a larger `out`. */
export function checkHolds(caller: string, out: Typed, result: Typed, stretches: boolean): void {
  const { shape } = result.layout;
  if (!sameNumbers(out.layout.shape, shape) && !(stretches && broadcastsTo(shape, out.layout.shape))) {
    const shapes = `${showShape(out.layout.shape)}, but the result has shape ${showShape(shape)}`;
    throw new NdError("shape", `${caller}: out has shape ${shapes}`);
  }
  if (!castsWithinKind(result.type, out.type)) {
    const types = `${out.type.name}, which cannot hold a result of ${result.type.name}`;
    throw new NdError("dtype", `${caller}: out has dtype ${types}`);
  }
}

/** Where an array lies, or will lie in its own buffer, found without computing it. */
function placeOf({ allocation, offset, type, layout }: Handle): Region {
  return { address: allocation.address + offset, type, layout };
}

function isApart(out: Handle, input: Handle): boolean {
  return out.allocation !== input.allocation || !mayOverlap(placeOf(out), placeOf(input));
}

function isSame(out: Handle, input: Handle): boolean {
  return out === input || (out.allocation === input.allocation && isSameRegion(placeOf(out), placeOf(input)));
}

export function canWriteDirectly(
  writer: Writer,
  out: Handle,
  result: Typed,
  inputs: readonly (Handle | Immediate)[],
): boolean {
  if (out.type.parts > result.type.parts) return false;
  if (writer === "anywhere") return true;
  if (writer === "fresh" || (writer !== "elementwise" && out.type !== result.type)) return false;
  if (writer === "packed" && !out.layout.isPackedIn(result.layout.order)) return false;
  for (let index = 0; index < inputs.length; index++) {
    const input = inputs[index];
    const mayCoincide = writer === "elementwise" || (writer === "update" && index === 0);
    if (!isImmediate(input) && !(mayCoincide && isSame(out, input)) && !isApart(out, input)) return false;
  }
  return true;
}
