// A short cut for `toEqual`, which takes microseconds for each element of a list. It only ever finds lists equal:
// anything else is left to the usual comparison, and so gets the usual report.
import { expect } from "vitest";

function haveSameElements(a, b) {
  const isList = Array.isArray(a) || (ArrayBuffer.isView(a) && !(a instanceof DataView));
  if (!isList || a.constructor !== b?.constructor || a.length !== b.length) return undefined;
  for (let index = 0; index < a.length; index++) if (!Object.is(a[index], b[index])) return undefined;
  return true;
}

expect.addEqualityTesters([haveSameElements]);
