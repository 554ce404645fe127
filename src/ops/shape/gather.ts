// The primitives of indexing. Each is the other's gradient. They trust their indices, which `checkIndices` has passed.
import { Access } from "../../../assembly/abi/indexing.js";
import { ALL_DTYPES, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { showShape, sizeOf } from "../../layout/layout.js";
import { stretch } from "../../layout/regions.js";
import { broadcastLayout } from "../../layout/views.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { arange } from "../create/ranges.js";
import { equal, where } from "../elementwise/index.js";
import { gatherRegion, type Selection, scatterRegion, selectedShape } from "./selection.js";

const gatherOp: Op<Selection> = {
  name: "gather",
  dtypes: ALL_DTYPES,
  writer: "strided",
  rule: ({ caller, inputs: [a, indices], params }) =>
    packed(a.type, selectedShape(caller, a.layout.shape, indices.layout.shape, params)),
  kernel: ({ inputs: [a, indices], outputs: [result], params }) => gatherRegion(result, a, indices, params),
  // da[i] = the sum of g[j] over all j with indices[j] = i
  gradient: ({ caller, inputs: [a, indices], params }, [g]) => [
    () => sumAt(caller, a.layout.shape, indices, g, params),
  ],
};

const scatterOp: Op<{ readonly access: Access; readonly selection: Selection }> = {
  name: "scatter",
  dtypes: ALL_DTYPES,
  writer: "update",
  rule({ caller, inputs: [a, indices, values], params }) {
    const shape = selectedShape(caller, a.layout.shape, indices.layout.shape, params.selection);
    broadcastLayout(caller, values.layout, shape);
    if (sizeOf(shape) >= 2 ** 32) {
      throw new NdError("limit", `${caller}: shape ${showShape(shape)} has too many elements for one call`);
    }
    return packed(a.type, a.layout.shape);
  },
  kernel({ caller, inputs: [a, indices, values], outputs: [result], params: { access, selection } }) {
    copyRegion(caller, result, a);
    const shape = selectedShape(caller, a.layout.shape, indices.layout.shape, selection);
    if (sizeOf(shape) > 0) scatterRegion(access, result, indices, stretch(caller, values, shape), selection);
  },
  // Adding:  da = g, and dvalues = g[indices].
  // Putting: da = g with zeros at the indices, and dvalues = g[indices] for the values that were not overwritten.
  gradient({ caller, inputs: [, indices], params: { access, selection } }, [g]) {
    const reached = (): NDArray => gather(caller, g, indices, selection);
    if (access === Access.Add) return [() => g, undefined, reached];
    return [
      () => scatter(caller, Access.Put, g, indices, stretchedZero(g.type, []), selection),
      undefined,
      () => where(isLastWrite(caller, g.layout.shape, indices, selection), reached(), 0),
    ];
  },
};

/** A scatter of products or extremes, which has no gradient. */
const foldingOp: typeof scatterOp = {
  name: "scatter",
  writer: "update",
  rule: (call) => scatterOp.rule(call),
  kernel: (call) => scatterOp.kernel(call),
};

/** Zeros that take no memory. */
function stretchedZero({ name }: TypeInfo, shape: readonly number[]): NDArray {
  using zero = zeros([], { dtype: name });
  return zero.viewBy((base) => broadcastLayout("grad", base, shape), true);
}

/** For each value that is put into an array of shape `extents`, whether it stays there. Call it inside a scope. */
function isLastWrite(caller: string, extents: readonly number[], indices: NDArray, selection: Selection): NDArray {
  const shape = selectedShape(caller, extents, indices.layout.shape, selection);
  const turns = arange(sizeOf(shape), { dtype: "uint32" }).reshape(shape);
  const lastTurns = scatter(caller, Access.Put, stretchedZero(TYPES.uint32, extents), indices, turns, selection);
  return equal(gather(caller, lastTurns, indices, selection), turns);
}

/** @internal What `indices`, which are in range, choose from `a`. */
export function gather(caller: string, a: NDArray, indices: NDArray, selection: Selection, out?: unknown): NDArray {
  return apply(caller, gatherOp, [a, indices], selection, out);
}

/** @internal `a` with `values` put or folded at `indices`, which are in range. With `a` as `out`, it is done in place. */
export function scatter(
  caller: string,
  access: Access,
  a: NDArray,
  indices: NDArray,
  values: NDArray,
  selection: Selection,
  out?: NDArray,
): NDArray {
  return apply(caller, access > Access.Add ? foldingOp : scatterOp, [a, indices, values], { access, selection }, out);
}

/** @internal Zeros of `shape`, with `values` added at `indices`, which are in range: the gradient of `gather`. */
export function sumAt(
  caller: string,
  shape: readonly number[],
  indices: NDArray,
  values: NDArray,
  selection: Selection,
): NDArray {
  if (values.dtype === "float16") {
    // A float16 total stops growing at 2,048 times its terms.
    using widened = values.astype("float32");
    using sums = sumAt(caller, shape, indices, widened, selection);
    return sums.astype("float16");
  }
  using nothing = stretchedZero(values.type, shape);
  return scatter(caller, Access.Add, nothing, indices, values, selection);
}
