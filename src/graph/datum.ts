// What flows between the nodes of a run.
import { NdError } from "../errors.js";
import { NDArray } from "../ndarray/ndarray.js";
import { Resource, unscoped } from "../ndarray/scope.js";

/** An array, a list of arrays, or null for an optional that holds nothing. Only loaded models have the last two. */
export type Datum = NDArray | Sequence | null;

/** The arrays of several sequences, each of which is a prefix of them. */
interface Store {
  readonly items: NDArray[];
  holders: number;
}

function handleOn(array: NDArray): NDArray {
  return unscoped(() => array.view(array.layout));
}

/** A list of arrays that never changes. A loop that appends to one takes linear time, since they share a store. */
export class Sequence extends Resource {
  private constructor(
    private readonly store: Store,
    readonly length: number,
  ) {
    super();
    store.holders++;
  }

  /** It takes handles of its own. */
  static of(arrays: readonly NDArray[]): Sequence {
    return new Sequence({ items: arrays.map(handleOn), holders: 0 }, arrays.length);
  }

  /** Borrowed, as `items` are. */
  at(index: number): NDArray {
    return this.store.items[index];
  }

  get items(): NDArray[] {
    return this.store.items.slice(0, this.length);
  }

  prefix(length: number): Sequence {
    return new Sequence(this.store, length);
  }

  withInserted(index: number, array: NDArray): Sequence {
    const { items } = this.store;
    if (index !== this.length || index !== items.length) return Sequence.of(this.items.toSpliced(index, 0, array));
    return this.prefix(items.push(handleOn(array)));
  }

  protected override release(): void {
    if (--this.store.holders === 0) for (const item of this.store.items) item.dispose();
  }
}

/** Results that follow from constants and shapes alone. A stage owns them, and later stages fold them in turn. */
const folded = new WeakSet<object>();

export function markFolded(array: NDArray): void {
  folded.add(array);
}

export function isFolded(datum: Datum): boolean {
  return datum !== null && folded.has(datum);
}

/** The same contents under a handle of its own. */
export function duplicate(datum: Datum): Datum {
  return datum instanceof Sequence ? datum.prefix(datum.length) : (datum?.view(datum.layout) ?? null);
}

/** As `duplicate`, but what is folded stays so. Give the result to `release`. */
export function share(datum: Datum): Datum {
  return isFolded(datum) ? datum : duplicate(datum);
}

export function release(datum: Datum | undefined): void {
  if (datum && !isFolded(datum)) datum.dispose();
}

function wrongKind(what: string, expected: string, datum: Datum | undefined): NdError {
  const found = datum instanceof Sequence ? "a sequence" : datum ? "a tensor" : "nothing";
  return new NdError("dtype", `${what} must be ${expected}, got ${found}`);
}

export function asArray(what: string, datum: Datum | undefined): NDArray {
  if (datum instanceof NDArray) return datum;
  throw wrongKind(what, "a tensor", datum);
}

export function asSequence(what: string, datum: Datum | undefined): Sequence {
  if (datum instanceof Sequence) return datum;
  throw wrongKind(what, "a sequence", datum);
}
