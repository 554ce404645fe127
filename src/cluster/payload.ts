// What a job takes and gives: a safetensors file, with its other fields as JSON in the metadata.
import type { DType } from "../dtype.js";
import { messageOf, NdError } from "../errors.js";
import type { Cursor } from "../io/cursor.js";
import { readFromBytes } from "../io/input.js";
import { checkJsonSize } from "../io/json.js";
import { gather, type Members, type NamedArrays, type Walk } from "../io/named.js";
import type { Outgoing } from "../io/outgoing.js";
import type { Reading } from "../io/reading.js";
import { safetensorsPieces, visitSafetensors } from "../io/safetensors.js";
import { showShape } from "../layout/layout.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { bytesOf } from "../ndarray/proxy.js";
import { unscoped } from "../ndarray/scope.js";

/** The arrays are packed, in C order. */
export function pack(fields: object, arrays: Record<string, NDArray>): Buffer {
  const members = Object.entries(arrays).map(([name, { type, shape, elements }]): [string, Outgoing] => [
    name,
    { type, shape, order: "c", pieces: [bytesOf(elements)] },
  ]);
  return Buffer.concat([...safetensorsPieces("a job", new Map(members), { fields: JSON.stringify(fields) })]);
}

/** No other format is tried, since a small zip can hold a great deal. */
function readArrays(cursor: Cursor): Reading<Members> {
  const walk: Walk = function* (visit) {
    return { format: "safetensors", metadata: yield* visitSafetensors(cursor, visit) };
  };
  return gather(walk, ["array"]);
}

/** Anyone who can write to Redis could have made it, so nothing in it is used before it is checked. */
export class Payload {
  private constructor(
    private readonly subject: string,
    private readonly arrays: NamedArrays,
  ) {}

  /** `subject` names it in errors. It belongs to no scope. */
  static open(subject: string, bytes: Uint8Array): Payload {
    try {
      return new Payload(subject, unscoped(() => readFromBytes(subject, bytes, readArrays)).arrays);
    } catch (cause) {
      if (!(cause instanceof NdError) || cause.code === "out_of_memory") throw cause;
      throw new NdError("format", cause.message, { cause });
    }
  }

  /** What `check` makes of the fields. It throws if they are wrong. */
  fields<Fields, T>(check: (fields: Fields) => T): T {
    try {
      return check(JSON.parse(checkJsonSize(this.subject, this.arrays.metadata.fields ?? "")));
    } catch (cause) {
      throw this.damaged(messageOf(cause));
    }
  }

  /** An extent of -1 may be any. */
  array<D extends DType>(name: string, dtype: D, shape: readonly number[]): NDArray<D> {
    const found = this.arrays.get(name);
    const fits =
      found?.ndim === shape.length && shape.every((extent, axis) => extent < 0 || extent === found.shape[axis]);
    if (fits && found.dtype === dtype) return found as NDArray<D>;
    throw this.damaged(`it has no ${dtype} member "${name}" of shape ${showShape(shape)}`);
  }

  damaged(reason: string): NdError {
    return new NdError("format", `${this.subject} is damaged: ${reason}`);
  }

  [Symbol.dispose](): void {
    this.arrays.dispose();
  }
}
