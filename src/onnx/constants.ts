// The values that are known at load.
import type { Value } from "../graph/node.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";

/** Weights stay in the file's bytes until they are read, so those that get packed never lie in linear memory twice. */
export class Constants {
  private readonly readers = new Map<Value | undefined, () => NDArray>();

  add(value: Value, read: () => NDArray): void {
    this.readers.set(value, read);
  }

  /** Lets go of the file, which closures of the finished graph could otherwise keep alive through this. */
  [Symbol.dispose](): void {
    this.readers.clear();
  }

  has(value: Value | undefined): value is Value {
    return this.readers.has(value);
  }

  /** An array that belongs to the current scope and must not be written to, or undefined if the value is not known. */
  read(value: Value | undefined): NDArray | undefined {
    return this.readers.get(value)?.();
  }

  /** The value as a number, if it is known and is a float32 without axes. */
  scalar(value: Value | undefined): number | undefined {
    return scope(() => {
      const array = this.read(value);
      return array?.ndim === 0 && array.dtype === "float32" ? (array.item() as number) : undefined;
    });
  }
}
