// Which elements of an array some indices choose, and the kernels that read and write them.
import { Access } from "../../../assembly/abi/indexing.js";
import { indexing } from "../../../build/modules/indexing.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { conflictError, packedLayout, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { restride, stepOf, stretch } from "../../layout/regions.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";

type Shape = readonly number[];

/** @internal A way to index along an axis. */
export interface Selector {
  /** The shape of what indices of shape `given` choose from an array of shape `extents`. */
  shapeOf(caller: string, extents: Shape, given: Shape, axis: number): number[];
  /** The array at index zero of the axis, and the indices, both stretched to that shape. */
  align(array: Region, indices: Region, axis: number, shape: Shape): [Region, Region];
}

/** @internal */
export interface Selection {
  readonly selector: Selector;
  readonly axis: number;
}

/** @internal The indices' axes take the place of the axis, as in `take`. */
export const SLICES: Selector = {
  shapeOf: (_, extents, given, axis) => extents.toSpliced(axis, 1, ...given),
  align(array, indices, axis, shape) {
    const { strides } = array.layout;
    return [
      restride(array, shape, strides.toSpliced(axis, 1, ...indices.layout.shape.map(() => 0))),
      restride(indices, shape, strides.map(() => 0).toSpliced(axis, 1, ...indices.layout.strides)),
    ];
  },
};

/** @internal The indices have the array's axes, and broadcast against it along all the others, as in `takeAlongAxis`. */
export const ELEMENTS: Selector = {
  shapeOf(caller, extents, given, axis) {
    const odd = extents.findIndex(
      (extent, each) => each !== axis && extent !== given[each] && extent !== 1 && given[each] !== 1,
    );
    if (given.length !== extents.length || odd >= 0) {
      const shapes = `${showShape(given)} do not fit shape ${showShape(extents)}`;
      const message = `${caller}: indices of shape ${shapes}, from which they may differ only along axis ${axis}`;
      throw given.length === extents.length
        ? conflictError(message, extents[odd], given[odd])
        : new NdError("shape", message);
    }
    return given.map((extent, each) => (each !== axis && extent === 1 ? extents[each] : extent));
  },
  align(array, indices, axis, shape) {
    const first = restride(array, array.layout.shape.with(axis, 1), array.layout.strides.with(axis, 0));
    return [stretch("index", first, shape), stretch("index", indices, shape)];
  },
};

/** @internal */
export function selectedShape(caller: string, extents: Shape, given: Shape, { selector, axis }: Selection): number[] {
  const shape = selector.shapeOf(caller, extents, given, axis);
  // The kernel holds an index in 32 signed bits.
  if (extents[axis] < 2 ** 31) return shape;
  throw new NdError("limit", `an axis that is indexed has fewer than 2^31 elements, got ${extents[axis]}`);
}

/** @internal Fills `destination`, which has elements and is apart from the rest. The indices are in range. */
export function gatherRegion(destination: Region, array: Region, indices: Region, { selector, axis }: Selection): void {
  const plan = engine().plan([destination, ...selector.align(array, indices, axis, destination.layout.shape)]);
  kernelsOf(indexing).accessIndexed(plan, Access.Take, array.layout.shape[axis], stepOf(array, axis));
}

/** @internal Puts or folds `values`, which have the selection's shape and some elements, in row-major order. */
export function scatterRegion(
  access: Access,
  array: Region,
  indices: Region,
  values: Region,
  { selector, axis }: Selection,
): void {
  const { shape } = values.layout;
  const [base, places] = selector.align(array, indices, axis, shape);
  const order = { address: 0, type: TYPES.uint8, layout: packedLayout(shape) };
  // An element can be reached again along any axis that does not move the base. One such axis keeps its order anyway.
  const inOrder = shape.filter((length, each) => length > 1 && base.layout.strides[each] === 0).length > 1;
  const plan = engine().plan([order, base, places, values], inOrder);
  kernelsOf(indexing).accessIndexed(plan, access, array.layout.shape[axis], stepOf(array, axis));
}
