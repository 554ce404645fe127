// The two ops that an array needs for itself.
import { ALL_DTYPES, checkCast, type TypeInfo } from "../dtype.js";
import type { Order } from "../layout/layout.js";
import { type Call, type Fusion, type Immediate, isImmediate, type OpRecord, packed, type Typed } from "./op.js";
import { copyRegion, fill } from "./transfer.js";

/** These lie below `NDArray`, so they are written for any kind of array. */
type Plain<Params, Extra> = Omit<OpRecord<never, Params, Typed, Extra>, "shortcut" | "gradient">;

interface Passing {
  gradient<Tensor>(call: unknown, cotangents: readonly Tensor[]): (() => Tensor)[];
}

/** A term of a generated loop is one real number, so complex elements stay out. */
function fuseCast({ inputs: [a], params }: Call<{ readonly type: TypeInfo }, Typed | Immediate>): Fusion | undefined {
  if (params.type.kind === "complex" || (!isImmediate(a) && a.type.kind === "complex")) return undefined;
  return { build: (loop) => loop.input(0, params.type) };
}

/** A copy, cast as by `astype`. */
export const copyOp: Plain<{ readonly type: TypeInfo; readonly order: Order }, never> & Passing = {
  name: "copy",
  dtypes: ALL_DTYPES,
  writer: "anywhere",
  rule: ({ caller, inputs: [a], params }) =>
    packed(checkCast(caller, a.type, params.type), a.layout.shape, params.order),
  kernel: ({ caller, inputs: [a], outputs: [copy] }) => copyRegion(caller, copy, a),
  fuse: fuseCast,
  gradient: (_, [g]) => [() => g],
};

/** An array of the dtype and layout in its params, with its inputs, from `checkParts`, in every element. */
export const fillOp: Plain<Typed, Immediate> = {
  name: "fill",
  dtypes: ALL_DTYPES,
  writer: "anywhere",
  rule: ({ params }) => params,
  kernel: ({ caller, inputs: [re, im], outputs: [filled] }) => fill(caller, filled, im === undefined ? re : { re, im }),
  fuse: fuseCast,
};
