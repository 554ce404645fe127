// Arrays within lists and plain objects, as a function's arguments and their gradients have them.
import { isRecord } from "../checks.js";
import { NdError, show } from "../errors.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";

/** An array, or lists and plain objects of them. */
export type ArrayTree = NDArray | readonly ArrayTree[] | { readonly [key: string]: ArrayTree };

/** The arguments of a function that is given to `compile` or `grad`: arrays, lists and objects of them, or anything else. */
// biome-ignore lint/suspicious/noExplicitAny: with `unknown`, a parameter without an annotation could not be used at all
export type AnyArguments = any[];

/** Deeper than any model's parameters, and a bound on an object that holds itself. */
const MAX_DEPTH = 64;

function isPlain(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
}

/** Any key but a plain word is quoted, so that `{ "a.b": x }` and `{ a: { b: x } }` have different paths. */
function pathOf(parent: string, key: string): string {
  return /^\w+$/.test(key) ? `${parent}.${key}` : `${parent}[${JSON.stringify(key)}]`;
}

/** @internal The same form, with what `visit` gives for each array. `what` names the tree, and grows into a path. */
export function mapTree<T>(what: string, tree: T, visit: (leaf: NDArray, what: string) => NDArray, depth = 0): T {
  if (tree instanceof NDArray) return visit(checkArray(what, tree), what) as T;
  if (depth === MAX_DEPTH) throw new NdError("limit", `${what.slice(0, 80)}… nests over ${MAX_DEPTH} deep`);
  if (Array.isArray(tree)) {
    return Array.from(tree, (item, index) => mapTree(`${what}[${index}]`, item, visit, depth + 1)) as T;
  }
  if (isPlain(tree)) {
    const entries = Object.entries(tree).map(([key, item]) => [
      key,
      mapTree(pathOf(what, key), item, visit, depth + 1),
    ]);
    return Object.fromEntries(entries);
  }
  const remedy = typeof tree === "number" ? "; make an array of it with array()" : "";
  throw new NdError(
    "argument",
    `${what} must be an array, or lists and plain objects of arrays, got ${show(tree)}${remedy}`,
  );
}

/** @internal The arrays of a tree, by their paths from `what`. */
export function leavesOf(what: string, tree: unknown): Map<string, NDArray> {
  const leaves = new Map<string, NDArray>();
  mapTree(what, tree, (leaf, path) => {
    leaves.set(path.slice(what.length), leaf);
    return leaf;
  });
  return leaves;
}
