// Running sums and products.

import { reductions } from "../../../build/modules/reductions.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import { ALL_DTYPES, type DType, partTypeOf, type TypeInfo } from "../../dtype.js";
import { checkAxis, type Integer, type Order, packedLayout, sizeOf } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import { type ArrayData, full } from "../../ndarray/create.js";
import type { SumOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { add, multiply } from "../elementwise/index.js";
import type { OutOptions } from "../output.js";
import { concatenate, stack } from "../shape/join.js";
import { swapaxes } from "../shape/views.js";
import { widened } from "./reduction.js";
import { sumTypeOf } from "./sums.js";

/** Options of `cumsum` and `cumprod`. */
export interface ScanOptions<D extends DType = DType> extends OutOptions<D> {
  /** The axis to run along. By default the elements are taken in row-major order, and the result has one axis. */
  axis?: Integer | null;
  /** The dtype of the running total. */
  dtype?: D;
}

interface Scan {
  readonly type: TypeInfo;
  /** `null` for all the elements in row-major order. */
  readonly axis: number | null;
  readonly order: Order;
}

/** `derivative` takes the cotangent and the input, with the scanned axis first. */
function scanOp(name: string, multiplies: boolean, derivative: (g: NDArray, a: NDArray) => NDArray): Op<Scan> {
  return {
    name,
    // To a running sum, the parts of complex numbers are two more columns.
    dtypes: multiplies ? undefined : ALL_DTYPES,
    rule: ({ inputs: [{ layout }], params: { type, axis, order } }) =>
      packed(type, axis === null ? [layout.size] : layout.shape, order),
    kernel({ caller, inputs: [a], outputs: [{ address, layout }], params: { type, axis, order } }) {
      const { shape } = layout;
      const along = axis ?? 0;
      const isReady = a.type === type && a.layout.isPackedIn(order);
      if (!isReady) copyRegion(caller, { address, type, layout: packedLayout(a.layout.shape, order) }, a);
      const sides = [sizeOf(shape.slice(0, along)), sizeOf(shape.slice(along + 1))];
      const [slabs, columns] = order === "c" ? sides : sides.reverse();
      const source = isReady ? a.address : address;
      kernelsOf(reductions).scan(
        multiplies,
        partTypeOf(type).code,
        address,
        source,
        slabs,
        shape[along],
        columns * type.parts,
      );
    },
    gradient({ inputs: [a], params: { axis } }, [g]) {
      const swapped = (each: NDArray): NDArray => swapaxes(each, 0, axis ?? 0);
      const pullBack = (): NDArray =>
        swapped(derivative(swapped(widened(g)), swapped(a.reshape(g.shape)))).reshape(a.shape);
      return [a.size > 0 ? pullBack : undefined];
    },
  };
}

/** Each row of the first axis moved one on, with `value` in the first. */
function delayed(rows: NDArray, value: number): NDArray {
  return concatenate([full(rows.shape.with(0, 1), value, { dtype: rows.dtype }), rows.slice(":-1")]);
}

/** @internal For each element, the product of those before it along the first axis. */
export function productsBefore(rows: NDArray): NDArray {
  return cumprod(delayed(rows, 1), { axis: 0 });
}

/** Solves `r[i] = terms[i] + factors[i] r[i - 1]` along the first axis, by joining steps in pairs, in linear time. */
function recurrence(factors: NDArray, terms: NDArray): NDArray {
  const [length, ...others] = terms.shape;
  if (length === 1) return terms;
  const step = (rows: string, before: NDArray): NDArray =>
    add(terms.slice(rows), multiply(factors.slice(rows), before));
  const [evens, odds] = [":-1:2", "1::2"];
  const atOdds = recurrence(multiply(factors.slice(odds), factors.slice(evens)), step(odds, terms.slice(evens)));
  const atEvens = concatenate([terms.slice(":1"), step("2::2", atOdds.slice(`:${(length - 1) >> 1}`))]);
  const pairs = length >> 1;
  const paired = stack([atEvens.slice(`:${pairs}`), atOdds], { axis: 1 }).reshape([2 * pairs, ...others]);
  return length % 2 === 0 ? paired : concatenate([paired, atEvens.slice("-1:")]);
}

// Σ g[j] over j ≥ i
const cumsumOp: Op<Scan> = /* @__PURE__ */ scanOp("cumsum", false, (g) =>
  cumsum(g.slice("::-1"), { axis: 0 }).slice("::-1"),
);

// Σ g[j] Π a[k] over j ≥ i and k ≤ j but for i. Nothing is divided, so it holds at zeros.
const cumprodOp: Op<Scan> = /* @__PURE__ */ scanOp("cumprod", true, (g, a) => {
  const values = widened(a);
  const after = recurrence(delayed(values.slice("::-1"), 0), g.slice("::-1")).slice("::-1");
  return multiply(productsBefore(values), after);
});

function scan(op: Op<Scan>, a: ArrayData, options: ScanOptions): NDArray {
  return withArray(`${op.name}: the array`, a, (a) => {
    const caller = op.name;
    const { axis: given = null, dtype, out } = checkOptions(caller, options, ["axis", "dtype", "out"]);
    const type = sumTypeOf(caller, a.type, dtype);
    const axis = given === null ? null : checkAxis(caller, given, a.ndim);
    return apply(caller, op, [a], { type, axis, order: axis === null ? "c" : (out?.order ?? a.order) }, out);
  });
}

/** The running sum. Integers and bools give 64-bit integers, which wrap. */
export function cumsum<A extends ArrayData, D extends DType = SumOf<A>>(
  a: A,
  options: ScanOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("cumsum", extra);
  return scan(cumsumOp, a, options);
}

/** The running product. Integers and bools give 64-bit integers, which wrap. */
export function cumprod<A extends ArrayData, D extends DType = SumOf<A>>(
  a: A,
  options: ScanOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("cumprod", extra);
  return scan(cumprodOp, a, options);
}
