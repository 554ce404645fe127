// TensorScatter, which writes tokens into a cache of fixed length.
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, sameNumbers, showShape } from "../../layout/layout.js";
import { rangeAlong } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { packed } from "../../ndarray/op.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { checkExactly, checkType, compact } from "../../nn/operands.js";
import { numbersOf } from "../../ops/shape/indices.js";
import { type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";

const CALLER = "tensorScatter";

/** The inputs are the cache, the update, and perhaps where that starts in each sequence. */
const writeOp: Op<{ readonly axis: number; readonly isCircular: boolean }> = {
  name: CALLER,
  writer: "update",
  checksElements: true,
  rule: ({ inputs: [past] }) => packed(past.type, past.layout.shape),
  kernel({ caller, inputs: [past, update, indices], outputs: [present], params: { axis, isCircular } }) {
    const { shape } = past.layout;
    const [length, count] = [shape[axis], update.layout.shape[axis]];
    const starts = indices ? numbersOf(indices) : new Float64Array(shape[0]);
    const odd = isCircular ? undefined : starts.find((start) => start < 0 || start + count > length);
    if (odd !== undefined) {
      throw new NdError("index", `${count} places from ${odd} on are out of range for a cache of length ${length}`);
    }
    copyRegion(caller, present, past);
    if (update.layout.size === 0) return;
    for (const [index, unwrapped] of starts.entries()) {
      const [to, from] = [present, update].map((region) => rangeAlong(region, 0, index, 1));
      const start = ((unwrapped % length) + length) % length;
      const beforeEnd = Math.min(count, length - start);
      copyRegion(caller, rangeAlong(to, axis, start, beforeEnd), rangeAlong(from, axis, 0, beforeEnd));
      const wrapped = count - beforeEnd;
      copyRegion(caller, rangeAlong(to, axis, 0, wrapped), rangeAlong(from, axis, beforeEnd, wrapped));
    }
  },
};

function tensorScatter({ attributes }: NodeContext): Work["run"] {
  const declaredAxis = attributes.integer("axis", -2);
  const isCircular = attributes.choice("mode", ["linear", "circular"]) === "circular";
  return ([past, update, starts]) => {
    const { shape } = past.layout;
    const axis = checkAxis("axis", declaredAxis, shape.length);
    const count = checkType("update", update, past.type).shape[axis];
    if (axis === 0 || !sameNumbers(update.shape, shape.with(axis, count)) || count > shape[axis]) {
      const shapes = `${showShape(update.shape)} does not fit a cache of ${showShape(shape)}`;
      throw new NdError("shape", `an update of shape ${shapes} along axis ${axis}`);
    }
    if (starts) checkExactly("write_indices", starts, TYPES.int64, [shape[0]]);
    return apply(CALLER, writeOp, compact(past, update, starts), { axis, isCircular });
  };
}

export function tensorScatterOperators(): Operators {
  return { TensorScatter: operator(24, [2, 3], tensorScatter) };
}
