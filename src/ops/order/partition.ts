// Arrangements about the element of one rank, which take less time than a sort.
import { ordering } from "../../../build/modules/ordering.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { checkIndex, type Integer } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { alongAxis } from "../shape/flatten.js";
import { sumAt } from "../shape/gather.js";
import { ELEMENTS } from "../shape/selection.js";
import { argsort, linesOf, type SortOptions, sort } from "./sort.js";

const partitionOp: Op<{ readonly axis: number; readonly rank: number; readonly givesIndices: boolean }> = {
  name: "partition",
  writer: "fresh",
  rule: ({ inputs: [a], params }) => packed(params.givesIndices ? TYPES.int64 : a.type, a.layout.shape),
  kernel: ({ inputs: [a], outputs: [result], params: { axis, rank, givesIndices } }) =>
    kernelsOf(ordering).partitionLines(...linesOf(a, axis, result), rank, givesIndices),
  // Each cotangent goes to the element that was put there.
  gradient: ({ caller, inputs: [a], params }, [g]) => [
    () => {
      const origins = apply(caller, partitionOp, [a], { ...params, givesIndices: true });
      return sumAt(caller, a.layout.shape, origins, g, { selector: ELEMENTS, axis: params.axis });
    },
  ],
};

function arrange(
  caller: string,
  givesIndices: boolean,
  given: unknown,
  kth: Integer | readonly Integer[],
  options: Pick<SortOptions, "axis">,
): NDArray {
  const { axis: named = -1 } = checkOptions(caller, options, ["axis"]);
  return withArray(`${caller}: the array`, given, (whole) =>
    alongAxis(caller, whole, named, (a, axis): NDArray => {
      const ranks = Array.from(Array.isArray(kth) ? kth : [kth], (rank) =>
        checkIndex(caller, rank, a.layout.shape, axis),
      );
      if (ranks.length === 1) return apply(caller, partitionOp, [a], { axis, rank: ranks[0], givesIndices });
      // A sort puts every rank in its place.
      return givesIndices ? argsort(a, { axis }) : sort(a, { axis });
    }),
  );
}

/**
 * A partly sorted copy. The element at index `kth` is the one that `sort` would put there. No greater element comes
 * before it, and no lesser one after it. `kth` may be a list of indices. The axis is the last by default.
 */
export function partition<A extends ArrayData>(
  a: A,
  kth: Integer | readonly Integer[],
  options: Pick<SortOptions, "axis"> = {},
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("partition", extra);
  return arrange("partition", false, a, kth, options);
}

/** The int64 indices that `partition` would arrange the elements by. */
export function argpartition(
  a: ArrayData,
  kth: Integer | readonly Integer[],
  options: Pick<SortOptions, "axis"> = {},
  ...extra: []
): NDArray<"int64"> {
  checkNoMore("argpartition", extra);
  return arrange("argpartition", true, a, kth, options);
}
