// Putting blocks back together into images, as PyTorch's fold and ONNX's Col2Im do. Where they overlap they are added.
import { layers } from "../../build/modules/layers.js";
import { NdError } from "../errors.js";
import { showShape, sizeOf } from "../layout/layout.js";
import { apply, type Op } from "../ndarray/apply.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { kernelsOf } from "../runtime/runtime.js";
import { workable } from "./operands.js";
import { type Axis, checkPlane, withWindowRecord } from "./window.js";

const foldOp: Op<readonly Axis[]> = {
  name: "fold",
  rule({ caller, inputs: [{ type, layout }], params: axes }) {
    const [block, places] = [axes.map(({ kernel }) => kernel), axes.map(({ output }) => output)];
    const [images, rows, columns] = layout.shape;
    if (layout.shape.length !== 3 || rows % sizeOf(block) !== 0 || columns !== sizeOf(places)) {
      const blocks = `${showShape(places)} blocks of ${showShape(block)}`;
      throw new NdError("shape", `${caller}: columns of shape ${showShape(layout.shape)} are not those of ${blocks}`);
    }
    checkPlane(caller, axes);
    return packed(type, [images, rows / sizeOf(block), ...axes.map(({ input }) => input)]);
  },
  kernel({ inputs: [x], outputs: [y], params: axes }) {
    const [images, channels] = y.layout.shape;
    withWindowRecord(axes, (window) =>
      kernelsOf(layers).foldBlocks(y.type.code, window, images * channels, y.address, x.address),
    );
  },
};

/** `columns` are floats of `[images, channels * taps, places]`. The result is in their working type. Call it in a scope. */
export function foldBlocks(columns: NDArray, axes: readonly Axis[]): NDArray {
  return apply("col2im", foldOp, [workable(columns)], axes);
}
