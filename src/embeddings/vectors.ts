import { NdError, show } from "../errors.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { Resource } from "../ndarray/scope.js";

/** A table of vectors under string keys. */
export class WordVectors extends Resource {
  /** The keys, in row order. */
  readonly keys: readonly string[];
  /** The vectors, a float32 array of shape `[size, dim]`. It belongs to the table, and is disposed with it. */
  readonly matrix: NDArray;
  private readonly rows: ReadonlyMap<string, number>;

  /** @internal Takes over `matrix`, which is float32, in C order and in no scope. `rows` has the keys in row order. */
  constructor(rows: ReadonlyMap<string, number>, matrix: NDArray) {
    super();
    this.rows = rows;
    this.keys = Object.freeze([...rows.keys()]);
    this.matrix = matrix;
  }

  get size(): number {
    return this.keys.length;
  }

  get dim(): number {
    return this.matrix.shape[1];
  }

  has(key: string): boolean {
    return this.rows.has(key);
  }

  /** A copy of a key's vector. */
  get(key: string): NDArray {
    using row = this.matrix.slice(this.rowOf("get", key));
    return row.copy();
  }

  /** @internal */
  protected override release(): void {
    this.matrix.dispose();
  }

  private rowOf(caller: string, key: string): number {
    const row = this.rows.get(key);
    if (row === undefined) throw new NdError("index", `${caller}: ${show(key)} is not among the ${this.size} keys`);
    return row;
  }
}
