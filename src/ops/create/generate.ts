// Arrays that follow from numbers alone.
import type { Region } from "../../layout/overlap.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Typed } from "../../ndarray/op.js";

/** @internal Fills a packed result that has elements. It may run after the call, so it holds no array and nothing that changes. */
export type Fill = (result: Region, inputs: readonly Region[]) => void;

const generateOp: Op<{ readonly result: Typed; readonly fill: Fill }> = {
  name: "generate",
  rule: ({ params }) => params.result,
  kernel: ({ inputs, outputs: [result], params }) => params.fill(result, inputs),
};

/** @internal */
export function generate(caller: string, result: Typed, fill: Fill, inputs: readonly NDArray[] = []): NDArray {
  return apply(caller, generateOp, inputs, { result, fill });
}
