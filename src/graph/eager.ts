// Every eager function as a graph op: its arguments are recorded, and it is traced with them for each set of shapes.
import { isRecord } from "../checks.js";
import { type DType, isScalar, type TypedArray, typeOfTypedArray } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { MAX_RANK } from "../layout/layout.js";
import type { SliceSpec } from "../layout/views.js";
import { withArray } from "../ndarray/arguments.js";
import { type ArrayData, array, full, zeros } from "../ndarray/create.js";
import { NDArray } from "../ndarray/ndarray.js";
import { Resource } from "../ndarray/scope.js";
import * as ops from "../ops/index.js";
import { PUT_ALONG_AXIS, SCATTER_ADD, type Scatter, scatterCopy } from "../ops/shape/scatter.js";

/** What is not in a folder of ops: the plainest creators, and the methods of an array that give another. */
const basics = {
  zeros,
  full,
  reshape: (a: ArrayData, ...extents: Parameters<NDArray["reshape"]>): NDArray =>
    withArray("reshape: a", a, (a) => a.reshape(...extents)),
  transpose: (a: ArrayData, ...axes: Parameters<NDArray["transpose"]>): NDArray =>
    withArray("transpose: a", a, (a) => a.transpose(...axes)),
  slice: (a: ArrayData, ...specs: SliceSpec[]): NDArray => withArray("slice: a", a, (a) => a.slice(...specs)),
  astype: (a: ArrayData, ...dtype: [DType]): NDArray => withArray("astype: a", a, (a) => a.astype(...dtype)),
};

/** No op may change its input, so for a function that does, the op gives a changed copy. */
function onCopy(kind: Scatter): typeof ops.scatterAdd {
  return (...values) => scatterCopy(kind, ...values);
}

/** What a graph's ops are derived from. */
export type EagerFunctions = typeof basics & typeof ops;

/** @internal */
export type EagerFunction = (...values: unknown[]) => unknown;

/** @internal */
export function eagerFunctions(): [string, EagerFunction][] {
  const updates = { scatterAdd: onCopy(SCATTER_ADD), putAlongAxis: onCopy(PUT_ALONG_AXIS) };
  return Object.entries({ ...basics, ...ops, ...updates }) as [string, EagerFunction][];
}

/** @internal Which part of an op's result: an index, a property, or undefined for the whole. */
export type Part = string | undefined;

/** @internal Rebuilds an argument around the arrays of one run. */
export type Argument = (inputs: readonly NDArray[]) => unknown;

/** Nested lists of indices, inside the options. */
const MAX_NESTING = MAX_RANK + 1;

/** @internal Copies an argument. For a part of it that stands for an array, `inputOf` gives its place among the node's inputs. */
export function recordArgument(
  name: string,
  given: unknown,
  inputOf: (given: unknown) => number | undefined,
  depth = 0,
): Argument {
  const index = inputOf(given);
  if (index !== undefined) return (inputs) => inputs[index];
  if (typeof given !== "object" || given === null) return () => given;
  if (typeOfTypedArray(given)) {
    // A Buffer's own `slice` makes no copy, and a transferred array's throws.
    const copy = (given as TypedArray).length > 0 ? Uint8Array.prototype.slice.call(given) : given;
    return () => copy;
  }
  if (depth === MAX_NESTING) throw new NdError("limit", `${name}: arguments nest at most ${MAX_NESTING} deep`);
  const record = (part: unknown): Argument => recordArgument(name, part, inputOf, depth + 1);
  if (Array.isArray(given)) {
    const items = Array.from(given, record);
    return (inputs) => items.map((item) => item(inputs));
  }
  // No function takes a collection or a resource, so it is left as it is for the function to refuse.
  if (!isRecord(given) || given instanceof Resource) return () => given;
  if ("out" in given) throw new NdError("argument", `${name}: a graph op takes no out; the session places each result`);
  const entries = Object.entries(given).map(([key, part]) => [key, record(part)] as const);
  return (inputs) => Object.fromEntries(entries.map(([key, part]) => [key, part(inputs)]));
}

/** @internal What a function gave, as arrays by their parts. */
export function partsOf(result: unknown): Map<Part, NDArray> {
  const isWhole = result instanceof NDArray || isScalar(result);
  const entries: [Part, unknown][] = isWhole ? [[undefined, result]] : Object.entries(result as object);
  return new Map(entries.map(([part, value]) => [part, isScalar(value) ? array(value) : (value as NDArray)]));
}

/** @internal */
export function checkPart<T>(parts: ReadonlyMap<Part, T>, part: Part): T {
  if (parts.has(part)) return parts.get(part) as T;
  const contents = parts.has(undefined) ? "is one array" : `has the parts ${[...parts.keys()].join(", ")}`;
  const fault = part === undefined ? "choose one with pick()" : `it has no part ${show(part)}`;
  throw new NdError("argument", `the result ${contents}; ${fault}`);
}
