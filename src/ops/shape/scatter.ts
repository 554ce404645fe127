// Writing elements by index along an axis.

import { Access } from "../../../assembly/abi/indexing.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import { castsWithinKind, checkElement, isInexact, isScalar } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, type Integer, packedLayout, sizeOf } from "../../layout/layout.js";
import { broadcastLayout } from "../../layout/views.js";
import { apply } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import { type ArrayData, array, isList } from "../../ndarray/create.js";
import { checkArray, checkWritable, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { exportRegion, withTemporary } from "../../ndarray/transfer.js";
import { assertionOp } from "../assertion.js";
import { checkFits, mayWrapUnasked } from "../elementwise/wrapping.js";
import { isIntegral } from "../promote.js";
import { scatter } from "./gather.js";
import { checkIndices, type Indices, numbersOf, withIntegers } from "./indices.js";
import { ELEMENTS, gatherRegion, type Selection, type Selector, SLICES, selectedShape } from "./selection.js";

/** @internal A function that writes by index. */
export interface Scatter {
  readonly caller: string;
  readonly access: Access;
  readonly selector: Selector;
  readonly defaultAxis: number;
}

/** @internal */
export const SCATTER_ADD: Scatter = { caller: "scatterAdd", access: Access.Add, selector: SLICES, defaultAxis: 0 };
/** @internal */
export const PUT_ALONG_AXIS: Scatter = {
  caller: "putAlongAxis",
  access: Access.Put,
  selector: ELEMENTS,
  defaultAxis: -1,
};

/** Refuses a number with a fraction, alone or in lists whose nesting has been checked. */
function checkAllIntegral(caller: string, a: NDArray, values: unknown): void {
  if (isList(values)) for (let index = 0; index < values.length; index++) checkAllIntegral(caller, a, values[index]);
  else if (typeof values === "number" && !isIntegral(values)) {
    throw new NdError("dtype", `${caller}: an array of ${a.dtype} cannot hold ${values}`);
  }
}

/** A scalar or a list takes the dtype of `a`, if its values fit. Call it inside a scope. */
function valuesFor(caller: string, a: NDArray, values: unknown): NDArray {
  if (isScalar(values)) {
    if (!isInexact(a.type)) checkAllIntegral(caller, a, values);
    return array(checkElement(caller, values, a.type), { dtype: a.dtype });
  }
  const isPlain = Array.isArray(values);
  const check = (given: NDArray): NDArray => {
    if (isPlain && !isInexact(a.type)) checkAllIntegral(caller, a, values);
    if (castsWithinKind(given.type, a.type)) return given.view(given.layout);
    throw new NdError("dtype", `${caller}: an array of ${a.dtype} cannot hold values of ${given.dtype}`);
  };
  return withArray(`${caller}: the values`, values, check, isPlain ? a.dtype : undefined);
}

/** Refuses a number that wraps an element when it is added as often as the element's index occurs. */
const totalsCheck = assertionOp<{ readonly selection: Selection; readonly addend: number }>(
  "totalsCheck",
  ({ caller, inputs: [a, indices], params: { selection, addend } }) => {
    const extents = a.layout.shape;
    const shape = selectedShape(caller, extents, indices.layout.shape, selection);
    const elements = withTemporary(a.type, packedLayout(shape), (selected) => {
      gatherRegion(selected, a, indices, selection);
      return exportRegion(selected) as Int16Array;
    });
    const counts = new Uint32Array(extents[selection.axis]);
    // Each occurrence gets the running total of its index, and so the last gets the whole.
    const totals = numbersOf(indices).map((place) => ++counts[place < 0 ? place + counts.length : place] * addend);
    const sliceSize = sizeOf(extents.slice(selection.axis + 1));
    let [least, greatest] = [Infinity, -Infinity];
    for (let index = 0; index < elements.length; index++) {
      const result = elements[index] + totals[Math.floor(index / sliceSize) % totals.length];
      least = Math.min(least, result);
      greatest = Math.max(greatest, result);
    }
    for (const result of [least, greatest]) checkFits(caller, a.type, addend, result);
  },
);

function checkAndScatter(
  { caller, access, selector, defaultAxis }: Scatter,
  isInPlace: boolean,
  a: NDArray,
  indices: Indices,
  values: ArrayData,
  options: { axis?: Integer },
): NDArray {
  const { axis = defaultAxis } = checkOptions(caller, options, ["axis"]);
  const extents = (isInPlace ? checkWritable : checkArray)(`${caller}: the array`, a).layout.shape;
  const selection = { selector, axis: checkAxis(caller, axis, extents.length) };
  // Otherwise it would be all of `a` that is copied.
  const apart = (input: NDArray): NDArray => (isInPlace && input.allocation === a.allocation ? input.copy() : input);
  return withIntegers(`${caller}: the indices`, indices, (integers) =>
    scope(() => {
      const shape = selectedShape(caller, extents, integers.layout.shape, selection);
      const sources = valuesFor(caller, a, values);
      broadcastLayout(caller, sources.layout, shape);
      checkIndices(caller, integers, extents, selection.axis);
      if (access === Access.Add && sizeOf(shape) > 0 && mayWrapUnasked(a.type, values)) {
        apply(caller, totalsCheck, [a, integers], { selection, addend: values });
      }
      return scatter(caller, access, a, apart(integers), apart(sources), selection, isInPlace ? a : undefined);
    }),
  );
}

/** @internal `scatterAdd` or `putAlongAxis` as a function that leaves `a` as it is, and gives a new array. */
export function scatterCopy(
  kind: Scatter,
  a: ArrayData,
  indices: Indices,
  values: ArrayData,
  options: { axis?: Integer } = {},
  ...extra: []
): NDArray {
  checkNoMore(kind.caller, extra);
  return withArray(`${kind.caller}: the array`, a, (a) => checkAndScatter(kind, false, a, indices, values, options));
}

/**
 * Adds `values` to the slices of `a` at `indices` along an axis (the first by default), in place. A repeated index gets
 * every addition, as in `numpy.add.at`. `values` broadcasts to the shape that `take` would give.
 */
export function scatterAdd(
  a: NDArray,
  indices: Indices,
  values: ArrayData,
  options: { axis?: Integer } = {},
  ...extra: []
): void {
  checkNoMore("scatterAdd", extra);
  checkAndScatter(SCATTER_ADD, true, a, indices, values, options);
}

/** Writes `values` where `takeAlongAxis` would read, in place. Of repeated indices, the last wins. */
export function putAlongAxis(
  a: NDArray,
  indices: Indices,
  values: ArrayData,
  options: { axis?: Integer } = {},
  ...extra: []
): void {
  checkNoMore("putAlongAxis", extra);
  checkAndScatter(PUT_ALONG_AXIS, true, a, indices, values, options);
}
