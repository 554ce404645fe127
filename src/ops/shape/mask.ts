// Selection by truth.

import { MASK_CHUNK } from "../../../assembly/abi/indexing.js";
import { indexing } from "../../../build/modules/indexing.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import { type DType, TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { packedLayout, sameNumbers, showShape } from "../../layout/layout.js";
import { runOf } from "../../layout/regions.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import { createFilled, NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { withTemporary } from "../../ndarray/transfer.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { checkVector } from "../arguments.js";
import { floorDivide, mod } from "../elementwise/index.js";
import { alongAxis, withFlat } from "./flatten.js";
import { gather } from "./gather.js";
import { checkIndices } from "./indices.js";
import { stack } from "./join.js";
import { SLICES } from "./selection.js";
import type { TakeOptions } from "./take.js";

/** The flat int64 indices of the elements that are not zero, counted in row-major order. */
export function flatnonzero(a: ArrayData, ...extra: []): NDArray<"int64"> {
  checkNoMore("flatnonzero", extra);
  return withArray("flatnonzero: the array", a, (a) => {
    const { size } = a;
    if (size === 0) return NDArray.allocate(TYPES.int64, packedLayout([0]));
    return withoutGradient(() =>
      withFlat(a, (flat) =>
        withTemporary(TYPES.uint32, packedLayout([Math.ceil(size / MASK_CHUNK)]), ({ address: starts }) => {
          const found = kernelsOf(indexing).countTrue(starts, ...runOf(flat), size);
          return createFilled(TYPES.int64, packedLayout([found]), ({ address }) =>
            kernelsOf(indexing).listTrue(address, starts, ...runOf(flat), size),
          );
        }),
      ),
    );
  });
}

function indicesOfTrue(caller: string, a: NDArray): NDArray[] {
  const { shape } = a.layout;
  if (shape.length === 0) throw new NdError("shape", `${caller}: an array of no axes has no indices`);
  const indices = [flatnonzero(a)];
  for (let axis = shape.length - 1; axis > 0; axis--) {
    using places = indices[0];
    indices.splice(0, 1, floorDivide(places, shape[axis]), mod(places, shape[axis]));
  }
  return indices;
}

/** For each axis, the int64 indices of the elements that are not zero, in row-major order. */
export function nonzero(a: ArrayData, ...extra: []): NDArray<"int64">[] {
  checkNoMore("nonzero", extra);
  return withArray("nonzero: the array", a, (a) => scope(() => indicesOfTrue("nonzero", a)));
}

/** One row of int64 indices for each element that is not zero. */
export function argwhere(a: ArrayData, ...extra: []): NDArray<"int64"> {
  checkNoMore("argwhere", extra);
  return withArray("argwhere: the array", a, (a) => {
    const { ndim } = a;
    return scope(() =>
      ndim > 0
        ? stack(indicesOfTrue("argwhere", a), { axis: 1 })
        : NDArray.allocate(TYPES.int64, packedLayout([flatnonzero(a).size, 0])),
    );
  });
}

/** NumPy's `a[mask]`: a copy of what a bool mask of the leading axes selects, along one new first axis. */
export function booleanMask<A extends ArrayData>(a: A, mask: ArrayData, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("booleanMask", extra);
  return withArray("booleanMask: the array", a, (a) => {
    const { shape } = a.layout;
    return withArray("booleanMask: the mask", mask, (given) => {
      if (given.type !== TYPES.bool && given.size > 0) {
        throw new NdError("dtype", `booleanMask: the mask must be bool, got ${given.dtype}`);
      }
      if (!sameNumbers(given.layout.shape, shape.slice(0, given.ndim))) {
        const shapes = `${showShape(given.shape)} does not match the leading axes of ${showShape(shape)}`;
        throw new NdError("shape", `booleanMask: a mask of shape ${shapes}`);
      }
      using places = flatnonzero(given);
      using joined = a.reshape([given.size, ...shape.slice(given.ndim)]);
      return gather("booleanMask", joined, places, { selector: SLICES, axis: 0 });
    });
  });
}

/** The slices along an axis at which the vector `condition` is true. By default, elements in row-major order. */
export function compress<A extends ArrayData, D extends DType = DTypeOf<A>>(
  condition: ArrayData,
  a: A,
  options: TakeOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("compress", extra);
  return withArray("compress: the array", a, (a) => {
    const { axis = null, out } = checkOptions("compress", options, ["axis", "out"]);
    return withArray("compress: the condition", condition, (given) => {
      checkVector("compress: the condition", given.layout);
      using places = flatnonzero(given);
      return alongAxis("compress", a, axis, (source, along) => {
        checkIndices("compress", places, source.layout.shape, along);
        return gather("compress", source, places, { selector: SLICES, axis: along }, out);
      });
    });
  });
}
