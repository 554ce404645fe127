// The layout of an elementwise result.
import type { TypeInfo } from "../../dtype.js";
import { type Layout, type Order, SCALAR_LAYOUT, sameNumbers } from "../../layout/layout.js";
import { broadcastShapes } from "../../layout/views.js";
import { type Immediate, isImmediate, packed, type Typed } from "../../ndarray/op.js";

/** The layout that all the arrays have, if they are packed alike. That is the common case, and makes no garbage. */
function sharedLayout(inputs: readonly (Typed | Immediate)[]): Layout | undefined {
  let shared: Layout | undefined;
  for (let index = 0; index < inputs.length; index++) {
    const input = inputs[index];
    if (isImmediate(input) || input.layout === shared) continue;
    const { layout } = input;
    if (!layout.isContiguous) return undefined;
    if (shared && !(layout.order === shared.order && sameNumbers(layout.shape, shared.shape))) return undefined;
    shared ??= layout;
  }
  return shared ?? SCALAR_LAYOUT;
}

/** Column-major if every operand with an order to speak of is, so that nothing is transposed for nothing. */
function orderOf(layouts: readonly Layout[]): Order {
  const ordered = layouts.filter(({ size, shape }) => size > 1 && !shape.includes(size));
  return ordered.length > 0 && ordered.every(({ order }) => order === "f") ? "f" : "c";
}

/** @internal */
export function broadcastResult(caller: string, inputs: readonly (Typed | Immediate)[], type: TypeInfo): Typed {
  const layout = sharedLayout(inputs);
  if (layout) return { type, layout };
  const layouts = inputs.filter((input): input is Typed => !isImmediate(input)).map(({ layout }) => layout);
  const shapes = layouts.map(({ shape }) => shape);
  return packed(type, broadcastShapes(caller, shapes), orderOf(layouts));
}
