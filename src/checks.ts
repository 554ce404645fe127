// Checks of callers' plain values. `what` names the function and the argument, as in "zeros: order".
import { NdError, show, tagOf } from "./errors.js";

/** Whether `value` is an object with no kind of its own, such as a literal or JSON makes, in any realm. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return tagOf(value) === "Object";
}

/** Refuses unknown options too: a misspelt one would otherwise be a silently wrong result. */
export function checkOptions<T extends object>(caller: string, options: T, known: readonly (keyof T & string)[]): T {
  // What a collection or a promise holds is not in its properties, so it would pass for no options at all.
  if (typeof options !== "object" || options === null || Symbol.iterator in options || options instanceof Promise) {
    throw new NdError("argument", `${caller}: options must be an object, got ${show(options)}`);
  }
  for (const name in options) {
    if (!known.includes(name)) {
      throw new NdError("argument", `${caller}: unknown option ${show(name)}; the options are ${known.join(", ")}`);
    }
  }
  return options;
}

/** For the rest parameter, declared `...extra: []`, that ends a public function: no argument is ever ignored. */
export function checkNoMore(caller: string, extra: readonly unknown[]): void {
  if (extra.length === 0) return;
  for (const value of extra) {
    if (value !== undefined) throw new NdError("argument", `${caller}: got an argument too many, ${show(value)}`);
  }
}

/** A bigint, which is what `item()` gives for an index, as the number that it equals. Anything else is unchanged. */
export function unwrapBigInt<T>(value: T | bigint): T | number {
  return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : (value as T);
}

/** Takes a bigint too, so callers use what it returns. */
export function checkInteger(what: string, value: unknown, min: number, max = Number.MAX_SAFE_INTEGER): number {
  const integer = unwrapBigInt(value);
  if (typeof integer === "number" && Number.isInteger(integer) && integer >= min && integer <= max) return integer;
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw new NdError("argument", `${what} must be an integer ${range}, got ${show(value)}`);
}

export function checkFinite(what: string, value: unknown): number {
  if (typeof value === "number" && Number.isFinite(value)) return value;
  throw new NdError("argument", `${what} must be a finite number, got ${show(value)}`);
}

export function checkBoolean(what: string, value: unknown): boolean {
  if (typeof value === "boolean") return value;
  throw new NdError("argument", `${what} must be true or false, got ${show(value)}`);
}

export function checkChoice<T extends string>(what: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  throw new NdError("argument", `${what} must be one of ${choices.map(show).join(", ")}, got ${show(value)}`);
}
