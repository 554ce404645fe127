import { checkChoice, unwrapBigInt } from "../checks.js";
import { NdError, show } from "../errors.js";

/** How elements lie in memory: `"c"` has the last axis fastest, `"f"` the first. */
export type Order = "c" | "f";

/** A whole number. A bigint serves too, since that is what `item()` gives for an index or a count. */
export type Integer = number | bigint;

export const MAX_RANK = 32;

/** Where each index of an array lies, in elements from its first. Immutable, so arrays share them. */
export class Layout {
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly size: number;
  /** The nearer of the two orders. */
  readonly order: Order;
  /** Whether the elements are packed in `order`. */
  readonly isContiguous: boolean;
  private frozen?: { shape: readonly number[]; strides: readonly number[] };

  /** `order` decides only when the strides do not: with fewer than two axes longer than one. */
  constructor(shape: readonly number[], strides: readonly number[], order: Order) {
    if (shape.length > MAX_RANK) {
      throw new NdError("limit", `an array has at most ${MAX_RANK} axes, got ${shape.length}`);
    }
    let first = -1;
    let last = -1;
    for (let axis = 0; axis < shape.length; axis++) {
      if (shape[axis] < 2 || strides[axis] === 0) continue;
      if (first < 0) first = axis;
      last = axis;
    }
    this.shape = shape;
    this.strides = strides;
    this.size = sizeOf(shape);
    if (first === last) this.order = order;
    else this.order = Math.abs(strides[first]) < Math.abs(strides[last]) ? "f" : "c";
    this.isContiguous = this.isPackedIn(this.order);
  }

  isPackedIn(order: Order): boolean {
    const rank = this.shape.length;
    let expected = 1;
    for (let step = 0; step < rank; step++) {
      const axis = order === "c" ? rank - 1 - step : step;
      if (this.shape[axis] !== 1 && this.strides[axis] !== expected) return this.size === 0;
      expected *= this.shape[axis];
    }
    return true;
  }

  /** Copies for callers to hold. Kernels trust the originals, which stay unfrozen because that reads faster. */
  get published(): { shape: readonly number[]; strides: readonly number[] } {
    this.frozen ??= { shape: Object.freeze([...this.shape]), strides: Object.freeze([...this.strides]) };
    return this.frozen;
  }
}

export function sizeOf(shape: readonly number[]): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) {
    if (shape[axis] === 0) return 0;
    size *= shape[axis];
  }
  return size;
}

export const SCALAR_LAYOUT = new Layout([], [], "c");

/** The packed layout of a checked shape, which it keeps without copying. */
export function packedLayout(shape: readonly number[], order: Order = "c"): Layout {
  if (shape.length === 0 && order === "c") return SCALAR_LAYOUT;
  const strides = shape.slice();
  let stride = 1;
  for (let step = 0; step < shape.length; step++) {
    const axis = order === "c" ? shape.length - 1 - step : step;
    strides[axis] = stride;
    stride *= Math.max(shape[axis], 1);
  }
  return new Layout(shape, strides, order);
}

export function sameNumbers(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

export function showShape(shape: readonly number[]): string {
  return `[${shape.join(", ")}]`;
}

const conflicts = new WeakMap<NdError, readonly [number, number]>();

/** The error for two extents that had to agree. A graph asks which, to tell a mistake from an extent that is still open. */
export function conflictError(message: string, one: number, other: number): NdError {
  const error = new NdError("shape", message);
  conflicts.set(error, [one, other]);
  return error;
}

export function conflictOf(error: NdError): readonly [number, number] | undefined {
  return conflicts.get(error);
}

/** A private copy of a caller's shape. A single number is a shape of one axis. */
export function checkShape(caller: string, shape: unknown): number[] {
  const given = Array.isArray(shape) ? shape : [shape];
  if (given.length > MAX_RANK) {
    throw new NdError("limit", `${caller}: an array has at most ${MAX_RANK} axes, got ${given.length}`);
  }
  const extents = given.map<number>(unwrapBigInt);
  if (extents.findIndex((extent) => !Number.isSafeInteger(extent) || extent < 0) >= 0) {
    throw new NdError("shape", `${caller}: a shape is a list of non-negative integers, got ${show(shape)}`);
  }
  return extents.map(Math.abs);
}

export function checkOrder(caller: string, order: unknown): Order {
  return checkChoice(`${caller}: order`, order, ["c", "f"]);
}

function faultOf(index: unknown): string {
  return Number.isInteger(index) || typeof index === "bigint" ? "is out of range" : "is not an integer";
}

/** An axis counted from either end, as an index from the start. */
export function checkAxis(caller: string, given: unknown, rank: number): number {
  const axis = unwrapBigInt(given);
  if (typeof axis === "number" && Number.isInteger(axis) && axis >= -rank && axis < rank) {
    return axis < 0 ? axis + rank : axis;
  }
  throw new NdError("index", `${caller}: axis ${show(given)} ${faultOf(given)} for an array of ${rank} axes`);
}

/** One axis or a list of them, counted from the start and in the order given. */
export function checkAxes(caller: string, axes: unknown, rank: number): number[] {
  if (!Array.isArray(axes)) return [checkAxis(caller, axes, rank)];
  const checked = Array.from(axes, (axis) => checkAxis(caller, axis, rank));
  if (new Set(checked).size < checked.length) {
    throw new NdError("argument", `${caller}: the axes ${show(axes)} name one of ${rank} axes twice`);
  }
  return checked;
}

/** An index counted from either end of an axis, as an index from the start. */
export function checkIndex(caller: string, given: unknown, shape: readonly number[], axis: number): number {
  const index = unwrapBigInt(given);
  const extent = shape[axis];
  if (typeof index === "number" && Number.isInteger(index) && index >= -extent && index < extent) {
    return index < 0 ? index + extent : index;
  }
  throw new NdError(
    "index",
    `${caller}: index ${show(given)} ${faultOf(given)} for axis ${axis} of shape ${showShape(shape)}`,
  );
}
