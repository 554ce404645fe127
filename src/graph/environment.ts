// The values of one run of a body that have been computed and are still to be read.
import { type Datum, release } from "./datum.js";
import type { Value } from "./node.js";

/** It owns what it holds. A run may pause, which a scope cannot. */
export class Environment {
  readonly data = new Map<Value, Datum>();

  get(value: Value): Datum {
    return value.constant ?? (this.data.get(value) as Datum);
  }

  /** Takes over `datum`. */
  set(value: Value, datum: Datum): void {
    this.drop(value);
    this.data.set(value, datum);
  }

  drop(value: Value): void {
    release(this.data.get(value));
    this.data.delete(value);
  }

  [Symbol.dispose](): void {
    for (const datum of this.data.values()) release(datum);
    this.data.clear();
  }
}
