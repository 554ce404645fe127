// `x[0] = 9` and `x.length` are errors, where JavaScript would add a property or give undefined.
import { NdError, show } from "../errors.js";

/**
 * These are the subscripts that people write out, and where any loop starts. Only a `Proxy` in the prototype chain could
 * see them all. With fields that are assigned it doubles a small op's time in Firefox, and defining them adds a tenth in V8.
 */
const FIRST_GUARDED = -4;
const LAST_GUARDED = 127;

function refuseSubscript(this: object): never {
  throw new NdError("index", `${show(this)} cannot be indexed with brackets; use get(), set(), slice() or data`);
}

function refuseLength(this: object): never {
  throw new NdError("argument", `${show(this)} has no length; use size or shape[0]`);
}

export function refuseBrackets(prototype: object): void {
  for (let index = FIRST_GUARDED; index <= LAST_GUARDED; index++) {
    Object.defineProperty(prototype, index, { get: refuseSubscript, set: refuseSubscript });
  }
  Object.defineProperty(prototype, "length", { get: refuseLength, set: refuseLength });
}
