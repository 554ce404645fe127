// Sorting along an axis, and searching what is sorted.

import { ordering } from "../../../build/modules/ordering.js";
import { checkBoolean, checkChoice, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { type DType, fitsType, TYPES, type TypeInfo } from "../../dtype.js";
import type { Integer } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { runOf, stepOf, withoutAxis } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { checkVector } from "../arguments.js";
import type { OutOptions } from "../output.js";
import { promoteTypes } from "../promote.js";
import { rangeOf } from "../reduce/fold.js";
import { alongAxis, withFlat } from "../shape/flatten.js";
import { gather, sumAt } from "../shape/gather.js";
import { ELEMENTS } from "../shape/selection.js";

/** Options of `sort` and `argsort`. */
export interface SortOptions<D extends DType = DType> extends OutOptions<D> {
  /**
   * The axis to work along; the last by default. With `null` the elements are taken in row-major order, as one axis.
   */
  axis?: Integer | null;
  /** Puts the greatest first. NaN comes last either way. */
  descending?: boolean;
}

/** Options of `topk`. */
export interface TopkOptions extends Pick<SortOptions, "axis"> {
  /** Pass `false` for the `k` least elements in place of the greatest. */
  largest?: boolean;
}

/** Options of `searchsorted`. */
export interface SearchOptions<D extends DType = DType> extends OutOptions<D> {
  /** Whether a value goes before the elements that equal it (`"left"`, the default) or after them. */
  side?: "left" | "right";
}

/** @internal How a kernel is told of the lines along an axis: a plan of their starts, a length and two steps. */
export function linesOf(
  source: Region,
  axis: number,
  destination: Region,
  toAxis = axis,
): [number, number, number, number] {
  const plan = engine().plan([withoutAxis(source, axis), withoutAxis(destination, toAxis)]);
  return [plan, source.layout.shape[axis], stepOf(source, axis), stepOf(destination, toAxis)];
}

interface Ordering {
  readonly axis: number;
  readonly descending: boolean;
}

// Workspace is taken as the lines are, so it can run out midway: hence "fresh".
const sortOp: Op<Ordering> = {
  name: "sort",
  writer: "fresh",
  rule: ({ inputs: [a] }) => packed(a.type, a.layout.shape),
  kernel: ({ inputs: [a], outputs: [sorted], params: { axis, descending } }) =>
    kernelsOf(ordering).sortLines(...linesOf(a, axis, sorted), descending),
  // Each cotangent goes to the element that a stable sort puts there.
  gradient: ({ caller, inputs: [a], params }, [g]) => [
    () => sumAt(caller, a.layout.shape, argsort(a, params), g, { selector: ELEMENTS, axis: params.axis }),
  ],
};

/** Gives the first `wanted` indices of each line, or all. */
const argsortOp: Op<Ordering & { readonly wanted?: number }> = {
  name: "argsort",
  writer: "fresh",
  rule: ({ inputs: [{ layout }], params: { axis, wanted = layout.shape[axis] } }) =>
    packed(TYPES.int64, layout.shape.with(axis, wanted)),
  kernel: ({ inputs: [a], outputs: [indices], params: { axis, descending } }) =>
    kernelsOf(ordering).argsortLines(...linesOf(a, axis, indices), descending, indices.layout.shape[axis]),
};

function alongLines(op: Op<Ordering>, a: ArrayData, options: SortOptions): NDArray {
  return withArray(`${op.name}: the array`, a, (a) => {
    const caller = op.name;
    const { axis = -1, descending = false, out } = checkOptions(caller, options, ["axis", "descending", "out"]);
    checkBoolean(`${caller}: descending`, descending);
    return alongAxis(caller, a, axis, (source, along) => apply(caller, op, [source], { axis: along, descending }, out));
  });
}

/** A copy that is sorted along an axis, with NaN last. */
export function sort<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: SortOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("sort", extra);
  return alongLines(sortOp, a, options);
}

/** The int64 indices that sort the array. The sort is stable: equal elements keep their order, in either direction. */
export function argsort<D extends DType = "int64">(
  a: ArrayData,
  options: SortOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("argsort", extra);
  return alongLines(argsortOp, a, options);
}

/**
 * The `k` greatest elements along an axis, greatest first, and their int64 indices. Of equal elements the earlier comes
 * first, and NaN comes after every number.
 */
export function topk<A extends ArrayData>(
  a: A,
  k: Integer,
  options: TopkOptions = {},
  ...extra: []
): { values: NDArray<DTypeOf<A>>; indices: NDArray<"int64"> } {
  checkNoMore("topk", extra);
  return withArray("topk: the array", a, (a) => {
    const { axis = -1, largest = true } = checkOptions("topk", options, ["axis", "largest"]);
    checkBoolean("topk: largest", largest);
    return scope(() =>
      alongAxis("topk", a, axis, (source, along) => {
        const wanted = checkInteger("topk: k", k, 0, source.layout.shape[along]);
        const indices = apply("topk", argsortOp, [source], { axis: along, descending: largest, wanted });
        return { values: gather("topk", source, indices, { selector: ELEMENTS, axis: along }), indices };
      }),
    );
  });
}

/** @internal The dtype in which elements of `own` are compared with `values`: their common one, unless that rounds integers needlessly. */
export function comparedType(own: TypeInfo, values: Region): TypeInfo {
  const common = promoteTypes(own, values.type);
  const rounds =
    common.kind === "float" && own.kind !== "float" && values.type.kind !== "float" && values.layout.size > 0;
  return rounds && rangeOf(values).every((value) => fitsType(value, own)) ? own : common;
}

const searchOp: Op<{ readonly right: boolean }> = {
  name: "searchsorted",
  rule({ caller, inputs: [a, sought] }) {
    checkVector(`${caller}: the array`, a.layout);
    return packed(TYPES.int64, sought.layout.shape);
  },
  kernel({ inputs: [a, sought], outputs: [{ address, layout }], params: { right } }) {
    const { code } = comparedType(a.type, sought);
    withFlat(sought, (flat) =>
      kernelsOf(ordering).searchSorted(address, code, right, ...runOf(a), a.layout.size, ...runOf(flat), layout.size),
    );
  },
};

/** For each of `values`, the int64 index at which to insert it so that the ascending vector `a` stays in order. */
export function searchsorted<D extends DType = "int64">(
  a: ArrayData,
  values: ArrayData,
  options: SearchOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("searchsorted", extra);
  return withArray("searchsorted: the array", a, (a) => {
    const { side = "left", out } = checkOptions("searchsorted", options, ["side", "out"]);
    const right = checkChoice("searchsorted: side", side, ["left", "right"]) === "right";
    return withArray("searchsorted: the values", values, (sought) =>
      apply("searchsorted", searchOp, [a, sought], { right }, out),
    );
  });
}
