// Arrays from JavaScript values.
import { checkNoMore, checkOptions } from "../checks.js";
import {
  type Complex,
  checkDType,
  checkElement,
  checkParts,
  type DType,
  isComplex,
  isInexact,
  type Scalar,
  TYPES,
  type TypedArray,
  type TypeInfo,
  typeOfScalar,
  typeOfTypedArray,
} from "../dtype.js";
import { NdError, show } from "../errors.js";
import {
  checkOrder,
  checkShape,
  type Integer,
  MAX_RANK,
  type Order,
  packedLayout,
  showShape,
} from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { checkNewShape } from "../layout/views.js";
import { engine } from "../runtime/runtime.js";
import { apply } from "./apply.js";
import { fillOp } from "./copy.js";
import type { DTypeOf } from "./dtype-of.js";
import { checkArray, createFilled, NDArray } from "./ndarray.js";
import { bytesOf } from "./proxy.js";
import { copyRegion, outlastingGrowth, withTemporary } from "./transfer.js";

/** What may be given where an array is read: an array, a scalar, a typed array, or evenly nested lists of the last two. */
export type ArrayData = Scalar | Complex | TypedArray | Uint8ClampedArray | NDArray | readonly ArrayData[];

/** Options of the functions that make an array, such as `zeros`. */
export interface CreateOptions<D extends DType = DType> {
  /** The type of the elements. */
  dtype?: D;
  /** How the elements lie in memory. It never changes which element has which index. */
  order?: Order;
}

/** Options of `array`. */
export interface ArrayOptions<D extends DType = DType> extends CreateOptions<D> {
  /** A shape to give the elements, which are read in row-major order. One extent may be -1. */
  shape?: readonly Integer[] | Integer;
}

/** Elements on their way into an array. `write` puts them, in row-major order, at an address. */
interface ElementSource {
  shape: readonly number[];
  type: TypeInfo;
  write(region: Region): void;
}

/** @internal */
export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || typeOfTypedArray(value) !== undefined;
}

/** The shape of nested lists, and their innermost lists in order. */
function flatten(data: unknown): { shape: number[]; rows: ArrayLike<unknown>[] } {
  const shape: number[] = [];
  for (let first = data; isList(first); first = first[0]) {
    if (shape.push(first.length) > MAX_RANK) throw new NdError("limit", `array: lists nest at most ${MAX_RANK} deep`);
  }
  if (shape.length === 0) return { shape, rows: [[data]] };
  const rows: ArrayLike<unknown>[] = [];
  const visit = (list: unknown, axis: number): void => {
    if (!isList(list) || list.length !== shape[axis]) throw raggedError(shape, list, axis);
    if (axis === shape.length - 1) rows.push(Array.isArray(list) ? list : outlastingGrowth(list as TypedArray));
    else for (let index = 0; index < list.length; index++) visit(list[index], axis + 1);
  };
  visit(data, 0);
  return { shape, rows };
}

function raggedError(shape: readonly number[], item: unknown, depth: number): NdError {
  const found = isList(item) ? `a list of ${item.length}` : show(item);
  return new NdError("shape", `array: the lists are ragged: shape ${showShape(shape)} has ${found} at depth ${depth}`);
}

function nestedArrayError(item: NDArray): NdError {
  return new NdError("dtype", `array: an element must be a scalar, got ${show(item)}; join arrays with stack()`);
}

function holdsComplex(row: ArrayLike<unknown>): boolean {
  if (!Array.isArray(row)) return false;
  // `some` would box every number.
  for (let index = 0; index < row.length; index++)
    if (typeof row[index] === "object" && isComplex(row[index])) return true;
  return false;
}

/** Typed rows keep a type that they all share. Otherwise the highest kind decides: complex, number, bigint, boolean. */
function inferType(rows: readonly ArrayLike<unknown>[]): TypeInfo {
  const shared = typeOfTypedArray(rows[0]);
  if (shared && rows.every((row) => row.constructor === rows[0].constructor)) return shared;
  if (rows.some(holdsComplex)) return TYPES.complex128;
  let type: TypeInfo | undefined;
  for (const row of rows) {
    for (let index = 0; index < row.length; index++) {
      const value = row[index];
      if (typeof value === "number") return TYPES.float64;
      if (typeof value === "boolean") type ??= TYPES.bool;
      else if (typeof value === "bigint" && type !== TYPES.uint64) type = typeOfScalar(value);
    }
  }
  return type ?? TYPES.float64;
}

/** For a float64 that nobody asked for, which must not cost a bigint its digits. */
function checkExact(value: bigint): void {
  const rounded = Number(value);
  if (Number.isFinite(rounded) && BigInt(rounded) === value) return;
  const remedy = 'give a dtype, such as "int64", or make every element a bigint';
  throw new NdError("dtype", `array: numbers make the array float64, which cannot hold ${show(value)}; ${remedy}`);
}

function sourceOfLists(data: unknown, requested: TypeInfo | undefined): ElementSource {
  const { shape, rows } = flatten(data);
  const wanted = requested ?? inferType(rows);
  // JavaScript cannot round to float16 everywhere, so a kernel does.
  const type = wanted === TYPES.float16 ? TYPES.float64 : wanted;
  const isFloat = type.kind === "float";
  const write = ({ address, layout }: Region): void => {
    const elements = engine().elements(type, address, layout.size);
    let next = 0;
    for (const row of rows) {
      for (let index = 0; index < row.length; index++) {
        const value = row[index];
        if (isFloat && typeof value === "number") {
          elements[next++] = value;
          continue;
        }
        if (typeof value !== "number" && isList(value)) throw raggedError(shape, value, shape.length);
        if (value instanceof NDArray) throw nestedArrayError(value);
        if (typeof value === "bigint" && isInexact(type) && requested === undefined) checkExact(value);
        if (type.parts === 1) elements[next] = checkElement("array", value, type);
        else [elements[next], elements[next + 1] = 0] = checkParts("array", value, type);
        next += type.parts;
      }
    }
  };
  return { shape, type, write };
}

function sourceOfTypedArray(data: TypedArray, type: TypeInfo): ElementSource {
  const safe = outlastingGrowth(data);
  const write = ({ address }: Region): void =>
    (engine().elements(TYPES.uint8, address, safe.byteLength) as Uint8Array).set(bytesOf(safe));
  return { shape: [safe.length], type, write };
}

function sourceOf(data: unknown, requested: TypeInfo | undefined): ElementSource {
  const type = typeOfTypedArray(data);
  return type ? sourceOfTypedArray(data as TypedArray, type) : sourceOfLists(data, requested);
}

function copyOf(source: NDArray, type: TypeInfo | undefined, shape: unknown, order: unknown): NDArray {
  using reshaped = shape === undefined ? undefined : source.reshape(checkNewShape("array", source.layout.shape, shape));
  return (reshaped ?? source).copyAs(type ?? source.type, checkOrder("array", order));
}

/**
 * A new array holding a copy of `data`. Numbers default to float64, bigints to int64, booleans to bool and
 * `{ re, im }` to complex128; a typed array keeps its type, and is cast as by `astype` if `dtype` differs.
 */
export function array<A extends ArrayData, D extends DType = DTypeOf<A>>(
  data: A,
  options: ArrayOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("array", extra);
  const { dtype, shape, order = "c" } = checkOptions("array", options, ["dtype", "shape", "order"]);
  const requested = dtype === undefined ? undefined : checkDType("array", dtype);
  if (data instanceof NDArray) return copyOf(checkArray("array: data", data), requested, shape, order);
  const source = sourceOf(data, requested);
  const extents = shape === undefined ? source.shape : checkNewShape("array", source.shape, shape);
  return createFilled(requested ?? source.type, packedLayout(extents, checkOrder("array", order)), (result) => {
    if (result.type === source.type && result.layout.isPackedIn("c")) {
      source.write(result);
      return;
    }
    withTemporary(source.type, packedLayout(extents), (staged) => {
      source.write(staged);
      copyRegion("array", result, staged);
    });
  });
}

/** @internal An array of one value. `fallback` is its dtype unless the options name one. */
export function createFull(
  caller: string,
  shape: unknown,
  value: unknown,
  options: CreateOptions,
  fallback: TypeInfo,
): NDArray {
  const { dtype = fallback.name, order = "c" } = checkOptions(caller, options, ["dtype", "order"]);
  const layout = packedLayout(checkShape(caller, shape), checkOrder(caller, order));
  const type = checkDType(caller, dtype);
  return apply(caller, fillOp, checkParts(caller, value, type), { type, layout });
}

/** A new array of zeros, float64 by default. */
export function zeros<D extends DType = "float64">(
  shape: readonly Integer[] | Integer,
  options: CreateOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("zeros", extra);
  return createFull("zeros", shape, 0, options, TYPES.float64);
}

/** A new array with `value` in every element. The dtype defaults to the value's, as in `array`. */
export function full<Value extends Scalar | Complex, D extends DType = DTypeOf<Value>>(
  shape: readonly Integer[] | Integer,
  value: Value,
  options: CreateOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("full", extra);
  return createFull("full", shape, value, options, typeOfScalar(value));
}
