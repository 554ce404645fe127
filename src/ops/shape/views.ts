// Functions that give views. Nothing is copied.
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { checkAxes, checkAxis, checkShape, type Integer, Layout, showShape, sizeOf } from "../../layout/layout.js";
import { broadcastLayout } from "../../layout/views.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Axes } from "../reduce/fold.js";

/** @internal Kernels count elements in 32 bits. */
export const MAX_VIEW_SIZE = 2 ** 31 - 1;
/** Every part is an object of the caller's, so a mistaken count would exhaust the host's memory. */
const MAX_PARTS = 2 ** 22;

/** The elements in row-major order as one axis: a view if strides allow, and a copy otherwise. */
export function ravel<A extends ArrayData>(a: A, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("ravel", extra);
  return withArray("ravel: the array", a, (a) => a.reshape(a.size));
}

/** A view without the named axes, which must have an extent of one. By default all such axes go. */
export function squeeze<A extends ArrayData>(a: A, options: { axis?: Axes } = {}, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("squeeze", extra);
  return withArray("squeeze: the array", a, (a) => {
    const { shape } = a.layout;
    const { axis = null } = checkOptions("squeeze", options, ["axis"]);
    const named = axis === null ? undefined : checkAxes("squeeze", axis, shape.length);
    if (named?.some((each) => shape[each] !== 1)) {
      throw new NdError(
        "shape",
        `squeeze: axis ${show(axis)} of shape ${showShape(shape)} does not have an extent of one`,
      );
    }
    const stays = (_: number, each: number): boolean => (named ? !named.includes(each) : shape[each] !== 1);
    return a.viewBy(({ strides, order }) => new Layout(shape.filter(stays), strides.filter(stays), order));
  });
}

/** A view with new axes of extent one, at the given places in the result. */
export function expandDims<A extends ArrayData>(
  a: A,
  axis: Integer | readonly Integer[],
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("expandDims", extra);
  return withArray("expandDims: the array", a, (a) => {
    const rank = a.layout.shape.length + (Array.isArray(axis) ? axis.length : 1);
    const places = checkAxes("expandDims", axis, rank).sort((x, y) => x - y);
    return a.viewBy((base) => {
      const [shape, strides] = [base.shape.slice(), base.strides.slice()];
      for (const place of places) {
        shape.splice(place, 0, 1);
        strides.splice(place, 0, 0);
      }
      return new Layout(shape, strides, base.order);
    });
  });
}

/** A read-only view stretched to `shape` by NumPy's rules. */
export function broadcastTo<A extends ArrayData>(
  a: A,
  shape: readonly Integer[] | Integer,
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("broadcastTo", extra);
  return withArray("broadcastTo: the array", a, (a) => {
    const { layout } = a;
    const extents = checkShape("broadcastTo", shape);
    if (extents.length < layout.shape.length) {
      throw new NdError(
        "shape",
        `broadcastTo: shape ${showShape(layout.shape)} does not broadcast to ${showShape(extents)}`,
      );
    }
    if (sizeOf(extents) > Math.max(MAX_VIEW_SIZE, layout.size)) {
      throw new NdError("limit", `broadcastTo: shape ${showShape(extents)} has more than ${MAX_VIEW_SIZE} elements`);
    }
    return a.viewBy((base) => broadcastLayout("broadcastTo", base, extents), true);
  });
}

/** A view with the named axes reversed; all by default. */
export function flip<A extends ArrayData>(a: A, options: { axis?: Axes } = {}, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("flip", extra);
  return withArray("flip: the array", a, (a) => {
    const { shape } = a.layout;
    const { axis = null } = checkOptions("flip", options, ["axis"]);
    const named = axis === null ? undefined : checkAxes("flip", axis, shape.length);
    return a.slice(...shape.map((_, each) => (named?.includes(each) === false ? ":" : "::-1")));
  });
}

/** A view with two axes exchanged. */
export function swapaxes<A extends ArrayData>(a: A, axis1: Integer, axis2: Integer, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("swapaxes", extra);
  return withArray("swapaxes: the array", a, (a) => {
    const { shape } = a.layout;
    const [first, second] = [axis1, axis2].map((axis) => checkAxis("swapaxes", axis, shape.length));
    return a.transpose([...shape.keys()].with(first, second).with(second, first));
  });
}

/** A view with axes moved to new places. The others keep their order. */
export function moveaxis<A extends ArrayData>(
  a: A,
  source: Integer | readonly Integer[],
  destination: Integer | readonly Integer[],
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("moveaxis", extra);
  return withArray("moveaxis: the array", a, (a) => {
    const { shape } = a.layout;
    const [from, to] = [source, destination].map((axes) => checkAxes("moveaxis", axes, shape.length));
    if (from.length !== to.length) {
      throw new NdError(
        "argument",
        `moveaxis: the axes ${show(source)} and the places ${show(destination)} differ in number`,
      );
    }
    const others = [...shape.keys()].filter((axis) => !from.includes(axis));
    return a.transpose(shape.map((_, place) => from[to.indexOf(place)] ?? others.shift()));
  });
}

function cutsOf(caller: string, sections: unknown, shape: readonly number[], axis: number, even: boolean): number[] {
  if (Array.isArray(sections)) {
    return Array.from(sections, (cut) => checkInteger(`${caller}: an index`, cut, Number.MIN_SAFE_INTEGER));
  }
  const parts = checkInteger(`${caller}: the number of parts`, sections, 1, MAX_PARTS);
  const longer = shape[axis] % parts;
  if (even && longer > 0) {
    throw new NdError(
      "shape",
      `${caller}: axis ${axis} of shape ${showShape(shape)} does not divide into ${parts} parts`,
    );
  }
  const least = (shape[axis] - longer) / parts;
  return Array.from({ length: parts - 1 }, (_, part) => (part + 1) * least + Math.min(part + 1, longer));
}

function cut(caller: string, even: boolean, a: ArrayData, sections: unknown, options: { axis?: Integer }): NDArray[] {
  return withArray(`${caller}: the array`, a, (a) => {
    const { shape } = a.layout;
    const { axis: given = 0 } = checkOptions(caller, options, ["axis"]);
    const axis = checkAxis(caller, given, shape.length);
    const cuts = [0, ...cutsOf(caller, sections, shape, axis, even), shape[axis]];
    const before = Array<string>(axis).fill(":");
    return cuts.slice(1).map((end, part) => a.slice(...before, `${cuts[part]}:${end}`));
  });
}

/** Views of equal parts along an axis (the first by default), or of the parts between a list of indices. */
export function split<A extends ArrayData>(
  a: A,
  sections: Integer | readonly Integer[],
  options: { axis?: Integer } = {},
  ...extra: []
): NDArray<DTypeOf<A>>[] {
  checkNoMore("split", extra);
  return cut("split", true, a, sections, options);
}

/** As `split`, but if the parts cannot be equal, the first are longer by one. */
export function arraySplit<A extends ArrayData>(
  a: A,
  sections: Integer | readonly Integer[],
  options: { axis?: Integer } = {},
  ...extra: []
): NDArray<DTypeOf<A>>[] {
  checkNoMore("arraySplit", extra);
  return cut("arraySplit", false, a, sections, options);
}
