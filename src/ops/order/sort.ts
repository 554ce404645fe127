// Sorting along an axis, and searching what is sorted.

import { ordering } from "../../../build/modules/ordering.js";
import { checkBoolean, checkChoice, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { fitsType, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { type Integer, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { runOf, stepOf, withoutAxis } from "../../layout/regions.js";
import type { ArrayData } from "../../ndarray/create.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { type OutOptions, produce } from "../output.js";
import { promoteTypes } from "../promote.js";
import { rangeOf } from "../reduce/fold.js";
import { withAxis, withFlat } from "../shape/flatten.js";
import { withArray } from "../shape/indices.js";
import { gather, selectElements } from "../shape/take.js";

/** Options of `sort` and `argsort`. */
export interface SortOptions extends OutOptions {
  /** The last by default. With `null` the elements are taken in row-major order, as one axis. */
  axis?: Integer | null;
  /** Puts the greatest first. NaN comes last either way. */
  descending?: boolean;
}

/** Options of `topk`. */
export interface TopkOptions extends Pick<SortOptions, "axis"> {
  /** False for the least elements instead. */
  largest?: boolean;
}

/** Options of `searchsorted`. */
export interface SearchOptions extends OutOptions {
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

function alongLines(caller: string, a: NDArray, options: SortOptions, run: typeof sortedLines): NDArray {
  checkArray(`${caller}: the array`, a);
  const { axis = -1, descending = false, out } = checkOptions(caller, options, ["axis", "descending", "out"]);
  checkBoolean(`${caller}: descending`, descending);
  return withAxis(caller, a, axis, (source, along) => run(caller, source, along, descending, out));
}

// Workspace is taken as the lines are, so it can run out midway: hence "fallible".
function sortedLines(caller: string, source: Region, axis: number, descending: boolean, out: unknown): NDArray {
  const { type, layout } = source;
  return produce(caller, out, { type, shape: layout.shape, inputs: [source], writer: "fallible" }, (destination) =>
    kernelsOf(ordering).sortLines(...linesOf(source, axis, destination), descending),
  );
}

function orderOfLines(
  caller: string,
  source: Region,
  axis: number,
  descending: boolean,
  out: unknown,
  wanted = source.layout.shape[axis],
): NDArray {
  const shape = source.layout.shape.with(axis, wanted);
  return produce(caller, out, { type: TYPES.int64, shape, inputs: [source], writer: "fallible" }, (destination) =>
    kernelsOf(ordering).argsortLines(...linesOf(source, axis, destination), descending, wanted),
  );
}

/** A sorted copy, with NaN last. No values make it slow. */
export function sort(a: NDArray, options: SortOptions = {}, ...extra: []): NDArray {
  checkNoMore("sort", extra);
  return alongLines("sort", a, options, sortedLines);
}

/** The int64 indices that sort the array. The sort is stable: equal elements keep their order, in either direction. */
export function argsort(a: NDArray, options: SortOptions = {}, ...extra: []): NDArray {
  checkNoMore("argsort", extra);
  return alongLines("argsort", a, options, orderOfLines);
}

/**
 * The `k` greatest elements along an axis, best first, and their int64 indices. It is the head of a descending
 * `argsort`: the earlier of equal elements comes first, and NaN after every number.
 */
export function topk(
  a: NDArray,
  k: Integer,
  options: TopkOptions = {},
  ...extra: []
): { values: NDArray; indices: NDArray } {
  checkNoMore("topk", extra);
  checkArray("topk: the array", a);
  const { axis = -1, largest = true } = checkOptions("topk", options, ["axis", "largest"]);
  checkBoolean("topk: largest", largest);
  return scope(() =>
    withAxis("topk", a, axis, (source, along) => {
      const wanted = checkInteger("topk: k", k, 0, source.layout.shape[along]);
      const indices = orderOfLines("topk", source, along, largest, undefined, wanted);
      return { values: gather("topk", source, selectElements("topk", source, indices, along)), indices };
    }),
  );
}

/** @internal The dtype in which `a` is compared with `values`: their common one, unless that rounds integers needlessly. */
export function comparedType(caller: string, a: NDArray, values: NDArray): TypeInfo {
  const common = promoteTypes(a.type, values.type);
  const rounds = common.kind === "float" && a.type.kind !== "float" && values.type.kind !== "float" && values.size > 0;
  return rounds && rangeOf(caller, values).every((value) => fitsType(value, a.type)) ? a.type : common;
}

/** For each of `values`, the int64 index at which it would keep the ascending vector `a` in order. */
export function searchsorted(a: NDArray, values: ArrayData, options: SearchOptions = {}, ...extra: []): NDArray {
  checkNoMore("searchsorted", extra);
  const { layout } = checkArray("searchsorted: the array", a);
  const { side = "left", out } = checkOptions("searchsorted", options, ["side", "out"]);
  const right = checkChoice("searchsorted: side", side, ["left", "right"]) === "right";
  if (layout.shape.length !== 1) {
    throw new NdError("shape", `searchsorted: the array must have one axis, got shape ${showShape(layout.shape)}`);
  }
  return withArray("searchsorted: the values", values, (sought) => {
    const common = comparedType("searchsorted", a, sought).code;
    const result = { type: TYPES.int64, shape: sought.layout.shape, inputs: [a, sought] };
    return produce("searchsorted", out, result, ({ address }) =>
      withFlat(sought, (flat) =>
        kernelsOf(ordering).searchSorted(address, common, right, ...runOf(a), layout.size, ...runOf(flat), sought.size),
      ),
    );
  });
}
