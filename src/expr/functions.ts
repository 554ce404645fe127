// The functions that an expression can call, under NumPy's names and ours, and how Python's numbers reach them.
import { NdError, show } from "../errors.js";
import { type EagerFunction, eagerFunctions } from "../graph/eager.js";
import { array } from "../ndarray/create.js";
import { NDArray } from "../ndarray/ndarray.js";
import * as elementwise from "../ops/elementwise/index.js";
import { Float } from "./scalars.js";
import { Literal } from "./sequences.js";

/** NumPy's keywords that are not ours in snake case. */
const KEYWORDS = new Map([
  ["keepdims", "keepDims"],
  ["minlength", "minLength"],
  ["UPLO", "uplo"],
]);

/** Besides the elementwise ones, these take their dtype from a number, and so tell an int from a float. */
const TYPED_BY_NUMBERS = ["arange", "array", "full"];

/** Those that a graph has no op for. */
const EXTRA_FUNCTIONS: [string, unknown][] = [
  ["array", array],
  ["copy", array],
];

let byName: Map<string, [string, EagerFunction]> | undefined;

/** So that `logical_and` and `logicalAnd` are one name. */
function keyOf(name: string): string {
  return name.replaceAll("_", "").toLowerCase();
}

/** Our name for a function, and the function. */
export function functionNamed(name: string): [string, EagerFunction] | undefined {
  byName ??= new Map(
    [...eagerFunctions(), ...EXTRA_FUNCTIONS].map((entry) => [keyOf(entry[0]), entry as [string, EagerFunction]]),
  );
  return byName.get(keyOf(name));
}

/** A value with JavaScript's numbers in place of Python's. Ints stay bigints if `keepsInts`. */
export function unwrapped(value: unknown, keepsInts: boolean): unknown {
  if (value instanceof Float) return value.value;
  if (typeof value === "bigint" && !keepsInts && Number.isSafeInteger(Number(value))) return Number(value);
  // A list that was put in has none of Python's numbers, and may be long.
  return value instanceof Literal ? Array.from(value, (item) => unwrapped(item, keepsInts)) : value;
}

/** A function takes a whole number beside integers for an integer, so there a float goes in as a float64 array. */
function operandsOf(name: string, values: readonly unknown[]): unknown[] {
  const promoted = name === "where" ? values.slice(1) : values;
  const arrays = promoted.filter((value) => value instanceof NDArray);
  const isExact = arrays.length > 0 && arrays.every(({ type }) => ["int", "uint", "bool"].includes(type.kind));
  return values.map((value) => (isExact && value instanceof Float ? array(value.value) : unwrapped(value, true)));
}

export function callFunction(
  name: string,
  values: readonly unknown[],
  keywords?: ReadonlyMap<string, unknown>,
): unknown {
  const [own, call] = functionNamed(name) ?? [];
  if (own === undefined || call === undefined) throw new NdError("argument", `there is no function ${show(name)}`);
  const keepsInts = (value: unknown): boolean => TYPED_BY_NUMBERS.includes(own) || value instanceof Literal;
  const positional =
    own in elementwise ? operandsOf(own, values) : values.map((value) => unwrapped(value, keepsInts(value)));
  if (!keywords?.size) return call(...positional);
  const options = Array.from(keywords, ([keyword, value]) => [
    KEYWORDS.get(keyword) ?? keyword.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase()),
    unwrapped(value, false),
  ]);
  return call(...positional, Object.fromEntries(options));
}
