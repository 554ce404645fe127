// The reverse of taking a view.
import { ALL_DTYPES } from "../../dtype.js";
import { placementOf, type ViewRule } from "../../layout/views.js";
import type { Op } from "../../ndarray/apply.js";
import { type Immediate, isImmediate, type Typed } from "../../ndarray/op.js";
import { copyRegion, fill } from "../../ndarray/transfer.js";

/** @internal Zeros of the dtype and layout of `whole`, with the input, an array or a number, where `rule` would view them. */
export const embedOp: Op<{ readonly whole: Typed; readonly rule: ViewRule }, Typed, Immediate> = {
  name: "embed",
  dtypes: ALL_DTYPES,
  rule: ({ params }) => params.whole,
  kernel({ caller, inputs: [part], outputs: [whole], params }) {
    const { layout, offset } = placementOf(params.rule, whole.layout);
    const place = { address: whole.address + offset * whole.type.bytes, type: whole.type, layout };
    fill(caller, whole, 0);
    if (isImmediate(part)) fill(caller, place, part);
    else copyRegion(caller, place, part);
  },
  gradient: ({ params }, [g]) => [() => g.viewBy(params.rule)],
};
