// Lifetimes: `dispose`, `using` and `scope`.
/// <reference lib="esnext.disposable" preserve="true" />
import { checkNoMore } from "../checks.js";
import { NdError, show, tagOf } from "../errors.js";
import { afterTask } from "../runtime/after-task.js";
import { isLinearMemory } from "./loans.js";

/** What the innermost open scope has made so far. */
let made: Resource[] | undefined;

/**
 * Ctrl-C in a REPL skips `finally`, and so can leave a scope open.
 * What such a scope made is left to the finalizer, since its list may by then have later arrays too.
 */
const cleanUpAfterTask = afterTask(() => {
  made = undefined;
});

const NO_DEPENDENCIES: readonly unknown[] = [];

/** Anything that owns linear memory, such as an array or a session. It belongs to the scope in which it was made, if any. */
export abstract class Resource {
  /** @internal */
  released = false;
  /** @internal Whether `keep` has taken it out of its scope. */
  isKept = false;

  constructor() {
    made?.push(this);
  }

  /** Gives the memory back. Any later use throws; a second call does nothing. */
  dispose(...extra: []): void {
    if (extra.length > 0) checkNoMore("dispose", extra);
    if (this.released) return;
    this.released = true;
    // A loop that disposes as it goes should not lengthen its scope's list.
    if (made !== undefined && made.at(-1) === this) made.pop();
    this.release();
  }

  /** `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal Values that a scope must spare when it returns this one. */
  dependencies(): Iterable<unknown> {
    return NO_DEPENDENCIES;
  }

  /** @internal Whether `view` is over memory that this lent, and that has since been freed. */
  isDangling(_view: ArrayBufferView): boolean {
    return false;
  }

  /** @internal Called once. */
  protected release(): void {}
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

function childrenOf(value: object): Iterable<unknown> {
  if (value instanceof Resource) return value.dependencies();
  if (Array.isArray(value)) return value;
  if (ArrayBuffer.isView(value)) return [];
  const kind = tagOf(value);
  if (value instanceof Map || kind === "Map") return [...(value as Map<unknown, unknown>)].flat();
  return value instanceof Set || kind === "Set" ? (value as Set<unknown>) : Object.values(value);
}

function reachableFrom(result: object): Set<unknown> {
  const reached = new Set([result]);
  // A set's iterator also visits what is added on the way.
  for (const value of reached) {
    for (const child of childrenOf(value)) if (isObject(child)) reached.add(child);
  }
  return reached;
}

/** Refuses what would go on running after its scope has closed. */
function checkFinished(result: unknown): void {
  if (!isObject(result) || result instanceof Resource) return;
  const kind = tagOf(result);
  if (kind === "Promise") {
    // Its arrays are about to go, so it will most likely reject; the error below is the one that explains why.
    (result as Promise<unknown>).catch(() => {});
    throw new NdError("argument", "scope: the function must be synchronous; use `using` or dispose() across an await");
  }
  if (kind === "Generator" || kind === "AsyncGenerator") {
    const remedy = "open a scope between its yields, or use `using` or dispose() across them";
    throw new NdError("argument", `scope: the function must be synchronous, and a generator runs later; ${remedy}`);
  }
}

function checkNoneDangling(returned: Set<unknown>, resources: readonly Resource[]): void {
  for (const value of returned) {
    if (!ArrayBuffer.isView(value) || !isLinearMemory(value.buffer)) continue;
    if (resources.some((resource) => resource.isDangling(value))) {
      const remedy = "return its toTypedArray(), or the array itself";
      throw new NdError("disposed", `scope: the result holds the data of an array that the scope frees; ${remedy}`);
    }
  }
}

/** Disposes what a scope made, except what `result` reaches, which passes to `outer`. */
function closeScope(inner: readonly Resource[], result: unknown, outer: Resource[] | undefined): void {
  // Most scopes return a number or one array, and a set costs as much as a small operation does.
  const isSimple = !isObject(result) || (result instanceof Resource && result.dependencies() === NO_DEPENDENCIES);
  const reached = isSimple || inner.length === 0 ? undefined : reachableFrom(result as object);
  for (const resource of inner) {
    if (resource === result || reached?.has(resource)) outer?.push(resource);
    else if (!resource.isKept) resource.dispose();
  }
  if (reached) checkNoneDangling(reached, inner);
}

/**
 * Runs `body` and disposes every array made inside it, except those that it returns, alone or within arrays, objects,
 * maps and sets. Those pass to the enclosing scope. `body` must be synchronous.
 */
export function scope<T>(body: () => T, ...extra: []): T {
  if (typeof body !== "function") throw new NdError("argument", `scope: expected a function, got ${show(body)}`);
  checkNoMore("scope", extra);
  const outer = made;
  const inner: Resource[] = [];
  cleanUpAfterTask();
  made = inner;
  try {
    const result = body();
    made = outer;
    checkFinished(result);
    closeScope(inner, result, outer);
    return result;
  } catch (error) {
    made = outer;
    for (const resource of inner) if (!resource.isKept) resource.dispose();
    throw error;
  }
}

/**
 * Takes an array out of every scope, so that it lives until it is disposed, and returns it. It takes all that a scope
 * would spare in a result: lists, objects, maps and sets of arrays too.
 */
export function keep<T extends object>(value: T, ...extra: []): T {
  checkNoMore("keep", extra);
  if (!isObject(value) || ArrayBuffer.isView(value) || tagOf(value) === "Promise") {
    throw new NdError("argument", `keep: expected an array, or lists and objects of them, got ${show(value)}`);
  }
  if (value instanceof Resource && value.released) throw new NdError("disposed", `keep: ${show(value)} was disposed`);
  for (const reached of reachableFrom(value)) if (reached instanceof Resource) reached.isKept = true;
  return value;
}

/** @internal Runs `body` outside every scope, for what another resource will own. */
export function unscoped<T>(body: () => T): T {
  const outer = made;
  made = undefined;
  try {
    return body();
  } finally {
    made = outer;
  }
}
