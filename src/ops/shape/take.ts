// Reading and writing elements by index along an axis.

import { Access } from "../../../assembly/abi/indexing.js";
import { indexing } from "../../../build/modules/indexing.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import { castsWithinKind, checkElement, isScalar, type Scalar, TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, type Integer, packedLayout, showShape } from "../../layout/layout.js";
import { mayOverlap, type Region } from "../../layout/overlap.js";
import { restride, stepOf, stretch } from "../../layout/regions.js";
import { broadcastShapes } from "../../layout/views.js";
import { array } from "../../ndarray/create.js";
import { checkArray, checkWritable, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { add } from "../elementwise/index.js";
import { checkFits, mayWrapUnasked } from "../elementwise/wrapping.js";
import { type OutOptions, produce } from "../output.js";
import { isWhole } from "../promote.js";
import { rangeOf } from "../reduce/fold.js";
import { withAxis } from "./flatten.js";
import { checkIndices, type Indices, withIntegers } from "./indices.js";

/** Options of `take`, `takeAlongAxis`, `compress` and `repeat`. */
export interface TakeOptions extends OutOptions {
  /** With `null` the indices count the elements in row-major order. */
  axis?: Integer | null;
}

/** @internal An array at index zero of an axis, and the indices along that axis, stretched to one shape. */
export interface Selection {
  readonly shape: readonly number[];
  readonly base: Region;
  readonly indices: Region;
  readonly extent: number;
  readonly step: number;
}

/** The kernel holds an index in 32 signed bits. */
function checkExtent(extent: number): number {
  if (extent < 2 ** 31) return extent;
  throw new NdError("limit", `an axis that is indexed has fewer than 2^31 elements, got ${extent}`);
}

/** @internal The indices' axes take the place of `axis`. */
export function selectSlices(source: Region, indices: Region, axis: number): Selection {
  const { shape: extents, strides } = source.layout;
  const shape = extents.toSpliced(axis, 1, ...indices.layout.shape);
  return {
    shape,
    base: restride(source, shape, strides.toSpliced(axis, 1, ...indices.layout.shape.map(() => 0))),
    indices: restride(indices, shape, extents.map(() => 0).toSpliced(axis, 1, ...indices.layout.strides)),
    extent: checkExtent(extents[axis]),
    step: stepOf(source, axis),
  };
}

/** @internal The indices have the array's axes, and broadcast against it along all but `axis`. */
export function selectElements(caller: string, source: Region, indices: Region, axis: number): Selection {
  const { shape: extents, strides } = source.layout;
  const given = indices.layout.shape;
  const fits = (extent: number, each: number): boolean =>
    each === axis || extent === given[each] || extent === 1 || given[each] === 1;
  if (given.length !== extents.length || !extents.every(fits)) {
    const shapes = `${showShape(given)} do not fit shape ${showShape(extents)}`;
    throw new NdError(
      "shape",
      `${caller}: indices of shape ${shapes}, from which they may differ only along axis ${axis}`,
    );
  }
  const first = restride(source, extents.with(axis, 1), strides.with(axis, 0));
  const shape = broadcastShapes(caller, [first.layout.shape, given]);
  const [base, stretched] = [first, indices].map((region) => stretch(caller, region, shape));
  return { shape, base, indices: stretched, extent: checkExtent(extents[axis]), step: stepOf(source, axis) };
}

/** @internal Copies out a selection of `source` whose indices are in range. */
export function gather(caller: string, source: Region, selection: Selection, out?: unknown): NDArray {
  const { shape, base, indices, extent, step } = selection;
  return produce(caller, out, { type: base.type, shape, inputs: [source, indices], writer: "strided" }, (destination) =>
    kernelsOf(indexing).accessIndexed(engine().plan([destination, base, indices]), Access.Take, extent, step),
  );
}

/**
 * The slices at `indices` along an axis, whose place the indices' axes take. By default the indices count the elements
 * in row-major order. Negative ones count from the end.
 */
export function take(a: NDArray, indices: Indices, options: TakeOptions = {}, ...extra: []): NDArray {
  checkNoMore("take", extra);
  checkArray("take: the array", a);
  const { axis = null, out } = checkOptions("take", options, ["axis", "out"]);
  return withIntegers("take: the indices", indices, (integers) =>
    withAxis("take", a, axis, (source, along) => {
      checkIndices("take", integers, source.layout.shape, along);
      return gather("take", source, selectSlices(source, integers, along), out);
    }),
  );
}

/** One element for each index, along an axis (the last by default), as `argsort` and `topk` give them. */
export function takeAlongAxis(a: NDArray, indices: Indices, options: TakeOptions = {}, ...extra: []): NDArray {
  checkNoMore("takeAlongAxis", extra);
  const caller = "takeAlongAxis";
  checkArray(`${caller}: the array`, a);
  const { axis = -1, out } = checkOptions(caller, options, ["axis", "out"]);
  return withIntegers(`${caller}: the indices`, indices, (integers) =>
    withAxis(caller, a, axis, (source, along) => {
      const selection = selectElements(caller, source, integers, along);
      if (selection.base.layout.size > 0) checkIndices(caller, integers, source.layout.shape, along);
      return gather(caller, source, selection, out);
    }),
  );
}

function valuesFor(caller: string, a: NDArray, values: unknown): NDArray {
  if (isScalar(values)) {
    if (a.type.kind !== "float" && typeof values === "number" && !isWhole(values)) {
      throw new NdError("dtype", `${caller}: an array of ${a.dtype} cannot hold ${values}`);
    }
    return array(checkElement(caller, values, a.type), { dtype: a.dtype });
  }
  const given = checkArray(`${caller}: the values`, values);
  if (!castsWithinKind(given.type, a.type)) {
    throw new NdError("dtype", `${caller}: an array of ${a.dtype} cannot hold values of ${given.dtype}`);
  }
  return mayOverlap(a, given) ? given.copy() : given;
}

/** Refuses a number that wraps an element when it is added as often as the element's index occurs. */
function checkTotals(a: NDArray, indices: NDArray, axis: number, addend: number): void {
  const extent = a.layout.shape[axis];
  const places = indices.astype("int32").toTypedArray() as Int32Array;
  const counts = new Uint32Array(extent);
  // Each occurrence gets the running total of its index, and so the last gets the whole.
  const totals = Float64Array.from(places, (place) => ++counts[place < 0 ? place + extent : place] * addend);
  const shape = [...indices.shape, ...a.shape.slice(axis + 1).map(() => 1)];
  const results = add(gather("scatterAdd", a, selectSlices(a, indices, axis)), array(totals, { shape }));
  for (const result of rangeOf("scatterAdd", results)) checkFits("scatterAdd", a.type, addend, Number(result));
}

function scatter(
  caller: string,
  access: Access,
  a: NDArray,
  indices: unknown,
  values: unknown,
  axis: Integer,
  select: (indices: Region, axis: number) => Selection,
): void {
  const along = checkAxis(caller, axis, checkWritable(`${caller}: the array`, a).ndim);
  withIntegers(`${caller}: the indices`, indices, (integers) =>
    scope(() => {
      const selection = select(mayOverlap(a, integers) ? integers.copy() : integers, along);
      const { shape, base, extent, step } = selection;
      const sources = stretch(caller, valuesFor(caller, a, values), shape);
      checkIndices(caller, integers, a.layout.shape, along);
      if (base.layout.size >= 2 ** 32) {
        throw new NdError("limit", `${caller}: shape ${showShape(shape)} has too many elements for one call`);
      }
      if (base.layout.size === 0) return;
      if (access === Access.Add && mayWrapUnasked(a.type, values)) checkTotals(a, integers, along, values);
      const order = { address: 0, type: TYPES.uint8, layout: packedLayout(shape) };
      // An element can be reached again along any axis that does not move the base. One such axis keeps its order anyway.
      const inOrder = shape.filter((length, each) => length > 1 && base.layout.strides[each] === 0).length > 1;
      const plan = engine().plan([order, base, selection.indices, sources], inOrder);
      kernelsOf(indexing).accessIndexed(plan, access, extent, step);
    }),
  );
}

/**
 * Adds `values` to the slices of `a` at `indices` along an axis (the first by default), in place. A repeated index gets
 * every addition, as in `numpy.add.at`. `values` broadcasts to the shape that `take` would give.
 */
export function scatterAdd(
  a: NDArray,
  indices: Indices,
  values: NDArray | Scalar,
  options: { axis?: Integer } = {},
  ...extra: []
): void {
  checkNoMore("scatterAdd", extra);
  const { axis = 0 } = checkOptions("scatterAdd", options, ["axis"]);
  scatter("scatterAdd", Access.Add, a, indices, values, axis, (integers, along) => selectSlices(a, integers, along));
}

/** Writes `values` where `takeAlongAxis` would read, in place. Of repeated indices, the last wins. */
export function putAlongAxis(
  a: NDArray,
  indices: Indices,
  values: NDArray | Scalar,
  options: { axis?: Integer } = {},
  ...extra: []
): void {
  checkNoMore("putAlongAxis", extra);
  const { axis = -1 } = checkOptions("putAlongAxis", options, ["axis"]);
  scatter("putAlongAxis", Access.Put, a, indices, values, axis, (integers, along) =>
    selectElements("putAlongAxis", a, integers, along),
  );
}
