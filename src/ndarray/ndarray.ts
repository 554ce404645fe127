import { checkNoMore, checkOptions, unwrapBigInt } from "../checks.js";
import {
  type Complex,
  checkCast,
  checkDType,
  checkElement,
  checkParts,
  checkReal,
  type DataOf,
  type DType,
  type DTypeName,
  type ElementOf,
  partTypeOf,
  type Scalar,
  type TypedArray,
  type TypedArrayOf,
  type TypeInfo,
} from "../dtype.js";
import { DESCRIBE, NdError, show } from "../errors.js";
import {
  checkIndex,
  checkOrder,
  type Integer,
  type Layout,
  type Order,
  packedLayout,
  showShape,
} from "../layout/layout.js";
import {
  checkNewShape,
  partLayout,
  placementOf,
  reshapeLayout,
  type SliceSpec,
  sliceLayout,
  transposeLayout,
  type ViewRule,
} from "../layout/views.js";
import { Allocation } from "../runtime/allocation.js";
import { engine } from "../runtime/runtime.js";
import { refuseBrackets } from "./brackets.js";
import { copyOp } from "./copy.js";
import { announceAccess, announceView, dispatch, withoutGradient } from "./dispatch.js";
import { readElement, writeElement } from "./elements.js";
import { listsOf } from "./lists.js";
import { recordLoan } from "./loans.js";
import type { Application, Typed } from "./op.js";
import { printRegion } from "./print.js";
import { type ArrayJson, jsonOf } from "./proxy.js";
import { Resource } from "./scope.js";
import { exportRegion } from "./transfer.js";

/** Elements as nested JavaScript arrays; an array of no axes is a bare scalar. */
export type Nested<Element = Scalar> = Element | Nested<Element>[];

/** A place along one axis: a number, a bigint, or an integer array of no axes such as `argmax` gives. */
export type Index = Integer | NDArray;

/** The elements of a read-only view may still change through another array. Those of a constant one never change. */
type Access = "owner" | "view" | "read-only" | "constant";

/** The `data` of constant arrays, so that `a.data[i]` in a loop makes one copy. */
const snapshots = /* @__PURE__ */ new WeakMap<NDArray, TypedArray>();

/** @internal An integer array of no axes as its element. Anything else is unchanged, for the usual check to judge. */
export function unwrapIndex<T>(index: T | NDArray): T {
  const isInteger = index instanceof NDArray && index.ndim === 0 && index.type.kind.endsWith("int");
  return (isInteger ? index.item() : index) as T;
}

/**
 * An n-dimensional array in linear memory. Make one with `array`, `zeros` or `full`. `D` is its dtype, as far as the
 * compiler knows it; a plain `NDArray` may have any.
 */
export class NDArray<D extends DType = DType> extends Resource {
  /** @internal */ readonly allocation: Allocation;
  /** @internal */ readonly type: TypeInfo;
  /** @internal */ readonly layout: Layout;
  /** @internal Of the first element, in bytes from the start of the allocation. */
  readonly offset: number;
  private readonly access: Access;

  static {
    refuseBrackets(NDArray.prototype);
  }

  /** @internal Takes over one hold on `allocation`. `start` is the address of the first element. */
  constructor(allocation: Allocation, start: number, type: TypeInfo, layout: Layout, access: Access) {
    super();
    this.allocation = allocation;
    this.type = type;
    this.layout = layout;
    this.offset = start - allocation.address;
    this.access = access;
  }

  /** @internal An uninitialized array with a packed layout. */
  static allocate(type: TypeInfo, layout: Layout): NDArray {
    const allocation = Allocation.of(layout.size * type.bytes);
    return new NDArray(allocation, allocation.address, type, layout, "owner");
  }

  /** @internal An array that an op is yet to compute. */
  static deferred({ type, layout }: Typed): NDArray {
    const allocation = Allocation.deferred(layout.size * type.bytes);
    return new NDArray(allocation, allocation.address, type, layout, "owner");
  }

  /** @internal Of the first element. Reading it checks that the array is live, and has its elements computed. */
  get address(): number {
    this.materialize();
    return this.allocation.address + this.offset;
  }

  /** The extent of each axis. */
  get shape(): readonly number[] {
    return this.layout.published.shape;
  }

  /** The step along each axis, in elements. */
  get strides(): readonly number[] {
    return this.layout.published.strides;
  }

  /** The number of axes. */
  get ndim(): number {
    return this.layout.shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return this.layout.size;
  }

  /** The type of the elements. */
  get dtype(): DTypeName<D> {
    return this.type.name as DTypeName<D>;
  }

  /** How the elements lie in memory; for a view that is not contiguous, the nearer of the two orders. */
  get order(): Order {
    return this.layout.order;
  }

  /** Whether the elements are packed in `order`, which `data` requires. */
  get isContiguous(): boolean {
    return this.layout.isContiguous;
  }

  /** Whether the memory came from another array. It is freed when that array and all its views are disposed. */
  get isView(): boolean {
    return this.access !== "owner";
  }

  /** Whether writing is refused, as it is to what a stash's `peek` gives. */
  get isReadOnly(): boolean {
    return this.access === "read-only" || this.access === "constant";
  }

  /** Whether it has been disposed, or its memory shut down. */
  get isDisposed(): boolean {
    return this.released || !this.allocation.isLive;
  }

  /**
   * A contiguous array's memory, borrowed; float16 as raw bits. It is valid until the array is disposed and, without
   * shared memory, until the next allocation, so read it afresh. From then on only `dispose` or a scope frees the
   * array, and never the garbage collector. A read-only array gives a copy.
   */
  get data(): DataOf<D> {
    const { elements } = this;
    if (this.isReadOnly) {
      const snapshot = snapshots.get(this) ?? elements.slice();
      if (this.access === "constant") snapshots.set(this, snapshot);
      return snapshot as DataOf<D>;
    }
    this.allocation.lend();
    recordLoan(elements);
    return elements as DataOf<D>;
  }

  /** @internal As `data`, for code that keeps the array for as long as it uses the result. It lends nothing. */
  get elements(): TypedArray {
    const { address } = this;
    if (!this.isContiguous) {
      const view = `shape ${showShape(this.shape)} with strides ${showShape(this.strides)}`;
      throw new NdError("argument", `data: a view of ${view} is not contiguous; use copy() or toTypedArray()`);
    }
    return engine().elements(this.type, address, this.size);
  }

  /** The element at one index for each axis. Negative indices count from the end. */
  get(index: readonly Index[] | Index, ...extra: []): ElementOf<D> {
    if (extra.length > 0) checkNoMore("get", extra);
    return readElement(this.type, this.addressOf("get", index)) as ElementOf<D>;
  }

  /** Writes one element. A value outside an integer dtype's range is refused. */
  set(index: readonly Index[] | Index, value: Scalar | Complex, ...extra: []): void {
    if (extra.length > 0) checkNoMore("set", extra);
    checkWritable("set: the array", this);
    const address = this.addressOf("set", index);
    if (this.type.parts === 1) writeElement(this.type, address, checkElement("set", value, this.type));
    else writeElement(this.type, address, ...(checkParts("set", value, this.type) as [number, number]));
  }

  /** The only element of an array of size one. */
  item(...extra: []): ElementOf<D> {
    checkNoMore("item", extra);
    const { address } = this;
    if (this.size !== 1) throw new NdError("shape", `item: expected one element, got shape ${showShape(this.shape)}`);
    return readElement(this.type, address) as ElementOf<D>;
  }

  /** A writable view, as NumPy's `a[1:, ::-1, 2]` is: `a.slice("1:", "::-1", 2)`. */
  slice(...specs: (SliceSpec | Index)[]): NDArray<D> {
    for (let at = 0; at < specs.length; at++) specs[at] = unwrapIndex(specs[at]);
    return this.viewBy((base) => sliceLayout(base, specs as SliceSpec[]));
  }

  /** A writable view with the axes in the given order, as a list or one by one; reversed by default. */
  transpose(...axes: [(readonly Integer[])?] | Integer[]): NDArray<D> {
    const order = axes.length > 1 || typeof axes[0] === "number" || typeof axes[0] === "bigint" ? axes : axes[0];
    // A gradient uses the rule again, by when the caller may have changed the list.
    const kept = Array.isArray(order) ? [...order] : order;
    return this.viewBy((base) => transposeLayout(base, kept as Integer[] | undefined));
  }

  /** A writable view with the axes reversed, as `transpose()` gives. */
  get T(): NDArray<D> {
    return this.transpose();
  }

  /**
   * The same elements, read in row-major order, under a new shape, given as a list or one by one. One extent may be -1.
   * As in NumPy, it is a writable view when strides can express it and a copy otherwise; `isView` tells which.
   */
  reshape(...shape: [readonly Integer[] | Integer] | Integer[]): NDArray<D> {
    const extents = checkNewShape("reshape", this.layout.shape, shape.length > 1 ? shape : shape[0]);
    const rule: ViewRule = (base) => reshapeLayout(base, extents) as Layout;
    const layout = reshapeLayout(this.layout, extents);
    if (layout) return this.derive(layout, 0, this.accessOfView(), rule);
    using packed = this.copy();
    return packed.derive(packedLayout(extents), 0, "owner", rule);
  }

  /** An independent, contiguous copy, in C order by default. */
  copy(options: { order?: Order } = {}, ...extra: []): NDArray<D> {
    checkNoMore("copy", extra);
    const { order = "c" } = checkOptions("copy", options, ["order"]);
    return this.copyAs(this.type, checkOrder("copy", order));
  }

  /** A copy with another dtype. Integers wrap, floats truncate toward zero, and NaN becomes 0. Complex to real is refused. */
  astype<To extends DType>(dtype: To, ...extra: []): NDArray<To> {
    checkNoMore("astype", extra);
    return this.copyAs(checkCast("astype", this.type, checkDType("astype", dtype)), this.order);
  }

  /** A copy of the elements in row-major order. float16 comes out as a `Float32Array`. */
  toTypedArray(...extra: []): TypedArrayOf<D> {
    checkNoMore("toTypedArray", extra);
    return exportRegion(checkArray("toTypedArray: the array", this)) as TypedArrayOf<D>;
  }

  /** A copy of the elements as nested JavaScript arrays. */
  toArray(...extra: []): Nested<ElementOf<D>> {
    checkNoMore("toArray", extra);
    return listsOf(checkArray("toArray: the array", this)) as Nested<ElementOf<D>>;
  }

  /** What `JSON.stringify` writes: lossless, and read by `fromProxy`. */
  toJSON(): ArrayJson {
    return jsonOf(checkArray("toJSON: the array", this));
  }

  /** The elements, shape and dtype for a person to read, shortened when large. It works after disposal too. */
  override toString(...extra: []): string {
    checkNoMore("toString", extra);
    return withoutGradient(() => printRegion(this, this.isDisposed));
  }

  /** Goes along the first axis: the elements of a vector, and otherwise a view of each row. */
  *[Symbol.iterator](): IterableIterator<ElementOf<D> | NDArray<D>> {
    const { shape } = checkArray("iteration: the array", this).layout;
    if (shape.length === 0) throw new NdError("shape", "iteration: an array of shape [] has no axis; use item()");
    for (let index = 0; index < shape[0]; index++) yield shape.length === 1 ? this.get(index) : this.slice(index);
  }

  /** In a template the array is printed. For an operator or `Number`, an array of one element gives that element; any other throws. */
  [Symbol.toPrimitive](hint: string): string | number | bigint {
    if (hint === "string") return this.toString();
    if (this.size !== 1) {
      const remedy = "use a function such as add or less on its elements, or String() to print it";
      throw new NdError("shape", `${show(this)} is not a single number; ${remedy}`);
    }
    checkReal("conversion to a number", this.type);
    const element: Scalar = this.item();
    // Arithmetic refuses to mix a bigint with a number, so one stays a bigint only to keep its digits.
    return typeof element === "bigint" ? unwrapBigInt(element) : Number(element);
  }

  /** @internal */
  [DESCRIBE](): string {
    return `an array of ${this.dtype} with shape ${showShape(this.layout.shape)}`;
  }

  /** @internal What the consoles and REPLs of Node and Deno show. */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  /** @internal The view that `rule` takes. */
  viewBy(rule: ViewRule, readOnly?: boolean): NDArray {
    const { layout, offset } = placementOf(rule, this.layout);
    return this.derive(layout, offset, this.accessOfView(readOnly), rule);
  }

  /** @internal A view that starts `offset` elements on. It has a gradient only if it is the very same view. */
  view(layout: Layout, offset = 0, readOnly?: boolean): NDArray {
    return this.derive(layout, offset, this.accessOfView(readOnly), undefined);
  }

  /** @internal The view of a complex array's real parts, or of its imaginary ones. */
  part(isImaginary: boolean): NDArray {
    // Counted in complex elements, an imaginary part lies half an element on.
    const offset = isImaginary ? 0.5 : 0;
    return this.derive(partLayout(this.layout), offset, this.accessOfView(), undefined, partTypeOf(this.type));
  }

  /** @internal A handle whose `isView` is false. Only for an array that covers its whole buffer, which nothing else reaches. */
  asOwner(): NDArray {
    return this.derive(this.layout, 0, "owner", undefined);
  }

  /** @internal */
  copyAs(type: TypeInfo, order: Order): NDArray {
    const caller = "copy";
    const inputs = [checkArray("copy: the array", this)];
    const params = { type, order };
    const copy = NDArray.deferred(copyOp.rule({ caller, inputs, params }));
    dispatchIntoNew({ caller, op: copyOp, inputs, params, outputs: [copy] });
    return copy;
  }

  /** @internal Has the elements computed, if they have only been recorded. */
  materialize(): void {
    this.checkLive();
    announceAccess(this);
  }

  /** @internal */
  override isDangling({ byteOffset, byteLength }: ArrayBufferView): boolean {
    const { allocation } = this;
    const start = allocation.address + this.offset;
    if (!allocation.isLent || allocation.isLive || !this.isContiguous) return false;
    return byteLength > 0 && byteOffset >= start && byteOffset < start + this.size * this.type.bytes;
  }

  /** @internal */
  protected override release(): void {
    this.allocation.letGo();
  }

  private checkLive(): void {
    if (this.isDisposed) throw this.allocation.goneError(`the ${this.dtype} array of shape ${showShape(this.shape)}`);
  }

  private accessOfView(readOnly = this.isReadOnly): Access {
    return !readOnly ? "view" : this.isReadOnly ? this.access : "read-only";
  }

  private derive(
    layout: Layout,
    offset: number,
    access: Access,
    rule: ViewRule | undefined,
    type = this.type,
  ): NDArray {
    this.checkLive();
    const start = this.allocation.address + this.offset + offset * this.type.bytes;
    const view = new NDArray(this.allocation.hold(), start, type, layout, access);
    announceView(view, this, rule);
    return view;
  }

  private addressOf(caller: string, index: readonly Index[] | Index): number {
    const { shape, strides } = this.layout;
    const indices = Array.isArray(index) ? index : [index];
    let { address } = this;
    if (indices.length !== shape.length) {
      throw new NdError(
        "index",
        `${caller}: shape ${showShape(shape)} takes a list of ${shape.length} indices, got ${show(index)}`,
      );
    }
    for (let axis = 0; axis < shape.length; axis++) {
      const place = typeof indices[axis] === "number" ? indices[axis] : unwrapIndex(indices[axis]);
      address += checkIndex(caller, place, shape, axis) * strides[axis] * this.type.bytes;
    }
    return address;
  }
}

/** @internal Runs or records a call whose outputs are new. If it throws, they are disposed. */
export function dispatchIntoNew(call: Application<NDArray>): void {
  try {
    dispatch(call, false);
  } catch (error) {
    for (const output of call.outputs) output.dispose();
    throw error;
  }
}

/** @internal A new array that `fill` initializes. If that throws, nothing is left allocated. */
export function createFilled(type: TypeInfo, layout: Layout, fill: (array: NDArray) => void): NDArray {
  const array = NDArray.allocate(type, layout);
  try {
    fill(array);
  } catch (error) {
    array.dispose();
    throw error;
  }
  return array;
}

/** @internal `what` names the function and the argument. */
export function checkArray(what: string, value: unknown): NDArray {
  if (!(value instanceof NDArray)) throw new NdError("argument", `${what} must be an ndwasm array, got ${show(value)}`);
  if (value.isDisposed) throw value.allocation.goneError(what);
  return value;
}

/** @internal */
export function checkWritable(what: string, value: unknown): NDArray {
  const array = checkArray(what, value);
  if (array.isReadOnly) throw new NdError("argument", `${what} is read-only; write to a copy()`);
  return array;
}
