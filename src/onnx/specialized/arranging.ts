// Operators that mark, reorder and crop elements.

import { checkInteger } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { checkAxis, checkShape, showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkUpTo } from "../../nn/bounds.js";
import { checkExactly, checkRank } from "../../nn/operands.js";
import { arange } from "../../ops/create/index.js";
import { add, clip, equal, less, subtract, where } from "../../ops/elementwise/index.js";
import { argsort, unique } from "../../ops/order/index.js";
import { argmax } from "../../ops/reduce/index.js";
import { expandDims, take, takeAlongAxis } from "../../ops/shape/index.js";
import { axesFor, cropAndPad } from "../ops/movement.js";
import { integersIn, type NodeContext, numberIn, type Operators, operator, type Work } from "../ops/operator.js";
import { softmaxLike } from "../ops/reductions.js";
import { along } from "./along.js";

const MAX_DEPTH = 2 ** 30;

/** True at each index along an axis of `depth`, which `indices` have with one element. */
function markAlong(axis: number, depth: number, indices: NDArray): NDArray {
  return equal(indices.astype("int32"), arange(depth, { dtype: "int32" }).reshape(along(axis, indices.ndim, depth)));
}

function oneHot(node: NodeContext): Work {
  const given = node.attributes.integer("axis", -1);
  return {
    narrowType: node.narrowType(2) ?? null,
    run: ([indices, classes, values]) =>
      scope(() => {
        const axis = checkAxis("axis", given, indices.ndim + 1);
        const depth = checkInteger("the depth", Math.trunc(numberIn("the depth", classes)), 1, MAX_DEPTH);
        checkExactly("the values", values, values.type, [2]);
        // One that is out of range marks nothing, and must not wrap into range.
        const bounded = clip(indices.astype("int64"), -depth - 1, depth);
        const places = where(less(bounded, 0), add(bounded, depth), bounded);
        return where(markAlong(axis, depth, expandDims(places, axis)), values.slice(1), values.slice(0));
      }),
  };
}

function hardmax(x: NDArray, { axis }: { axis: number }): NDArray {
  if (x.size === 0) return x;
  return scope(() => markAlong(axis, x.shape[axis], argmax(x, { axis, keepDims: true })).astype(x.dtype));
}

function reverseSequence({ attributes }: NodeContext): Work["run"] {
  const [time, batch] = [attributes.integer("time_axis", 0), attributes.integer("batch_axis", 1)];
  if ((time !== 0 && time !== 1) || batch !== 1 - time) {
    throw new NdError("format", `time_axis and batch_axis must be 0 and 1 in some order, got ${time} and ${batch}`);
  }
  return ([x, lengths]) =>
    scope(() => {
      const shape = checkRank("the input", x, 2, Infinity);
      checkUpTo("sequence_lens", checkExactly("sequence_lens", lengths, lengths.type, [shape[batch]]), shape[time]);
      const steps = arange(shape[time], { dtype: "int32" }).reshape(along(time, x.ndim, shape[time]));
      const ends = lengths.astype("int32").reshape(along(batch, x.ndim, shape[batch]));
      return takeAlongAxis(x, where(less(steps, ends), subtract(subtract(ends, 1), steps), steps), { axis: time });
    });
}

/** An odd element is cropped or padded at the end. */
function centerCropPad({ attributes }: NodeContext): Work["run"] {
  const listed = attributes.integers("axes");
  return ([x, given]) => {
    const extents = checkShape("the shape", integersIn("the shape", given));
    const axes = axesFor(x, listed, listed?.length ?? x.ndim);
    if (extents.length !== axes.length) {
      throw new NdError(
        "shape",
        `expected ${axes.length} extents for shape ${showShape(x.shape)}, got ${show(extents)}`,
      );
    }
    const widths = x.shape.map((extent, axis): [number, number] => {
      const growth = axes.includes(axis) ? extents[axes.indexOf(axis)] - extent : 0;
      const before = Math.trunc(growth / 2);
      return [before, growth - before];
    });
    return cropAndPad(x, widths, {});
  };
}

function distinct({ attributes }: NodeContext): Work {
  const isSorted = attributes.flag("sorted", true);
  const axis = attributes.has("axis") ? attributes.integer("axis") : null;
  return {
    isEager: true,
    run: ([x]) =>
      scope(() => {
        const found = unique(x, { axis, returnIndex: true, returnInverse: true, returnCounts: true });
        const { values, indices, counts } = found;
        const inverse = found.inverse.reshape([found.inverse.size]);
        if (isSorted) return [values, indices, inverse, counts];
        const order = argsort(indices);
        return [
          take(values, order, { axis }),
          take(indices, order),
          take(argsort(order), inverse),
          take(counts, order),
        ];
      }),
  };
}

export function arrangingOperators(): Operators {
  return {
    CenterCropPad: operator(18, 2, centerCropPad),
    Hardmax: softmaxLike(hardmax),
    OneHot: operator(9, 3, oneHot),
    ReverseSequence: operator(10, 2, reverseSequence),
    Unique: operator(11, 1, distinct, 4),
  };
}
