// The two ops that an array needs for itself.
import type { TypeInfo } from "../dtype.js";
import type { Order } from "../layout/layout.js";
import { type Immediate, type OpRecord, packed, type Typed } from "./op.js";
import { copyRegion, fill } from "./transfer.js";

/** These lie below `NDArray`, so they are written for any kind of array. */
type Plain<Params, Extra> = Omit<OpRecord<never, Params, Typed, Extra>, "shortcut" | "gradient">;

interface Passing {
  gradient<Tensor>(call: unknown, cotangents: readonly Tensor[]): (() => Tensor)[];
}

/** A copy, cast as by `astype`. */
export const copyOp: Plain<{ readonly type: TypeInfo; readonly order: Order }, never> & Passing = {
  name: "copy",
  writer: "anywhere",
  rule: ({ inputs: [a], params }) => packed(params.type, a.layout.shape, params.order),
  kernel: ({ caller, inputs: [a], outputs: [copy] }) => copyRegion(caller, copy, a),
  fuse: ({ params }) => ({ build: (loop) => loop.input(0, params.type) }),
  gradient: (_, [g]) => [() => g],
};

/** An array of the dtype and layout in its params, with its one input, a number, in every element. */
export const fillOp: Plain<Typed, Immediate> = {
  name: "fill",
  writer: "anywhere",
  rule: ({ params }) => params,
  kernel: ({ caller, inputs: [value], outputs: [filled] }) => fill(caller, filled, value),
  fuse: ({ params }) => ({ build: (loop) => loop.input(0, params.type) }),
};
