// Operators that rearrange elements. All that strides can express are views.
import { NdError, show } from "../../errors.js";
import { checkAxis, checkShape, Layout, showShape, sizeOf } from "../../layout/layout.js";
import { broadcastShapes } from "../../layout/views.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import * as eager from "../../ops/shape/index.js";
import {
  integersIn,
  listOf,
  MANY,
  type NodeContext,
  type Operators,
  operator,
  requiredListOf,
  type Work,
} from "./operator.js";

function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** The axes that `count` values apply to: those given, or else the first ones. */
export function axesFor(a: NDArray, given: readonly number[] | undefined, count: number): number[] {
  const axes = (given ?? Array.from({ length: count }, (_, axis) => axis)).map((axis) =>
    checkAxis("axes", axis, a.ndim),
  );
  if (axes.length === count && axes.every((axis, index) => axes.indexOf(axis) === index)) return axes;
  throw new NdError("shape", `expected ${count} different axes, got ${show(given)}`);
}

/** As ONNX Runtime reads a set of axes: one that is repeated counts once, and an empty list is as none. */
export function distinctAxes(a: NDArray, given: readonly number[] | undefined): number[] | undefined {
  return given?.length ? [...new Set(given.map((axis) => checkAxis("axes", axis, a.ndim)))] : undefined;
}

/** ONNX clamps a start to the axis where Python would give nothing, so this is not `slice`. */
export function sliceView(a: NDArray, starts: number[], ends: number[], axes?: number[], steps?: number[]): NDArray {
  if (ends.length !== starts.length || (steps && (steps.length !== starts.length || steps.includes(0)))) {
    const lists = [starts, ends, steps ?? []].map(show).join(", ");
    throw new NdError("argument", `starts, ends and steps must have one length, and no step of 0; got ${lists}`);
  }
  const sliced = axesFor(a, axes, starts.length);
  return a.viewBy((base) => {
    const shape = base.shape.slice();
    const strides = base.strides.slice();
    let offset = 0;
    sliced.forEach((axis, index) => {
      const extent = shape[axis];
      const step = steps?.[index] ?? 1;
      const last = step > 0 ? extent : extent - 1;
      const start = clamp(starts[index] < 0 ? starts[index] + extent : starts[index], 0, last);
      const end = clamp(ends[index] < 0 ? ends[index] + extent : ends[index], step > 0 ? 0 : -1, last);
      shape[axis] = Math.max(Math.ceil((end - start) / step), 0);
      offset += start * strides[axis];
      if (shape[axis] > 1) strides[axis] = strides[axis] * step || 0;
    });
    const layout = new Layout(shape, strides, base.order);
    return { layout, offset: layout.size === 0 ? 0 : offset };
  });
}

/** Exporters write the largest int32 or int64 for "to the end", and ONNX Runtime takes it so in either direction. */
function isOpenEnd(end: number): boolean {
  return end === 2 ** 31 - 1 || end === 2 ** 63;
}

function slice(node: NodeContext): Work["run"] {
  const [starts, ends] = [requiredListOf(node, "starts", 1), requiredListOf(node, "ends", 2)];
  const [axes, steps] = [listOf(node, "axes", 3), listOf(node, "steps", 4)];
  return (inputs) => {
    const by = steps(inputs);
    const upTo = ends(inputs).map((end, index) => (isOpenEnd(end) && by && by[index] < 0 ? -Infinity : end));
    return sliceView(inputs[0], starts(inputs), upTo, axes(inputs), by);
  };
}

function reshape({ attributes }: NodeContext): Work["run"] {
  const keepsZero = attributes.flag("allowzero");
  return (inputs) => {
    const { shape } = inputs[0].layout;
    const given = integersIn("the shape", inputs[1]);
    return inputs[0].reshape(keepsZero ? given : given.map((extent, axis) => (extent === 0 ? shape[axis] : extent)));
  };
}

function flatten({ attributes }: NodeContext): Work["run"] {
  const given = attributes.integer("axis", 1);
  return ([a]) => {
    const axis = given === a.ndim ? given : checkAxis("axis", given, a.ndim);
    return a.reshape([sizeOf(a.layout.shape.slice(0, axis)), sizeOf(a.layout.shape.slice(axis))]);
  };
}

/** As in ONNX Runtime and PyTorch, a part without elements need not have the shape of those that have some. */
export function partsToJoin<Part extends { readonly size: number }>(parts: readonly Part[]): readonly Part[] {
  const filled = parts.filter(({ size }) => size > 0);
  return filled.length > 0 ? filled : parts;
}

function concatenation({ attributes }: NodeContext): Work["run"] {
  const options = { axis: attributes.integer("axis") };
  return (inputs) => eager.concatenate(partsToJoin(inputs), options);
}

function split(node: NodeContext): Work["run"] {
  const { attributes, outputCount } = node;
  const given = attributes.integer("axis", 0);
  const sizesOf = listOf(node, "split", 1);
  if (attributes.integer("num_outputs", outputCount) !== outputCount) {
    throw new NdError("format", `num_outputs is ${attributes.integer("num_outputs")}, but it has ${outputCount}`);
  }
  return (inputs) => {
    const axis = checkAxis("axis", given, inputs[0].ndim);
    const extent = inputs[0].layout.shape[axis];
    const share = Math.ceil(extent / outputCount);
    const listed = sizesOf(inputs);
    const sizes = listed?.length
      ? listed
      : Array.from({ length: outputCount }, (_, part) => clamp(extent - part * share, 0, share));
    if (sizes.length !== outputCount || sizes.some((size) => size < 0) || sizes.reduce((a, b) => a + b) !== extent) {
      throw new NdError("shape", `${show(sizes)} does not split an axis of ${extent} into ${outputCount} parts`);
    }
    let end = 0;
    return sizes.map((size) => {
      end += size;
      return sliceView(inputs[0], [end - size], [end], [axis]);
    });
  };
}

function pad(node: NodeContext): Work["run"] {
  const mode = node.attributes.choice("mode", ["constant", "reflect", "edge", "wrap"]);
  const fallback = node.attributes.float("value", 0);
  const [padsOf, axesOf] = [requiredListOf(node, "pads", 1), listOf(node, "axes", 3)];
  return (inputs) => {
    const [a, , value] = inputs;
    const pads = padsOf(inputs);
    const listed = axesOf(inputs);
    const axes = axesFor(a, listed, listed?.length ?? a.ndim);
    if (pads.length !== 2 * axes.length) {
      throw new NdError("shape", `expected ${2 * axes.length} pads for shape ${showShape(a.shape)}, got ${show(pads)}`);
    }
    const widths = a.layout.shape.map((_, axis): [number, number] => {
      const index = axes.indexOf(axis);
      return index < 0 ? [0, 0] : [pads[index], pads[index + axes.length]];
    });
    const options = mode === "constant" ? { constantValues: value?.size ? value.item() : fallback } : { mode };
    return pads.some((width) => width < 0) ? cropAndPad(a, widths, options) : eager.pad(a, widths, options);
  };
}

/** A negative width removes elements. */
export function cropAndPad(a: NDArray, widths: readonly [number, number][], options: eager.PadOptions): NDArray {
  const starts = widths.map(([before]) => Math.max(-before, 0));
  const ends = widths.map(([, after], axis) => a.shape[axis] + Math.min(after, 0));
  if (starts.some((start, axis) => start > ends[axis])) {
    throw new NdError("shape", `the pads ${show(widths.flat())} remove more than shape ${showShape(a.shape)} has`);
  }
  const added = widths.map(([before, after]): [number, number] => [Math.max(before, 0), Math.max(after, 0)]);
  return scope(() => eager.pad(sliceView(a, starts, ends), added, options));
}

/** `a` as if it had the shape `split`, transposed, and then given `shape`. */
function regroup(a: NDArray, split: number[], order: number[], shape: number[]): NDArray {
  return scope(() => a.reshape(split).transpose(order).reshape(shape));
}

function blocksError({ shape }: NDArray, size: number): NdError {
  return new NdError("shape", `shape ${showShape(shape)} is not of images with whole blocks of ${size} by ${size}`);
}

function depthToSpace({ attributes }: NodeContext): Work["run"] {
  const size = attributes.integer("blocksize");
  const isChannelFirst = attributes.choice("mode", ["DCR", "CRD"]) === "CRD";
  return ([a]) => {
    const [images, depth, height, width] = a.layout.shape;
    if (a.ndim !== 4 || depth % size ** 2 !== 0) throw blocksError(a, size);
    const channels = depth / size ** 2;
    const shape = [images, channels, height * size, width * size];
    return isChannelFirst
      ? regroup(a, [images, channels, size, size, height, width], [0, 1, 4, 2, 5, 3], shape)
      : regroup(a, [images, size, size, channels, height, width], [0, 3, 4, 1, 5, 2], shape);
  };
}

function spaceToDepth({ attributes }: NodeContext): Work["run"] {
  const size = attributes.integer("blocksize");
  return ([a]) => {
    const [images, channels, height, width] = a.layout.shape;
    if (a.ndim !== 4 || height % size !== 0 || width % size !== 0) throw blocksError(a, size);
    const [rows, columns] = [height / size, width / size];
    const shape = [images, channels * size ** 2, rows, columns];
    return regroup(a, [images, channels, rows, size, columns, size], [0, 3, 5, 1, 2, 4], shape);
  };
}

export function movementOperators(): Operators {
  return {
    Concat: operator(4, [1, MANY], concatenation),
    DepthToSpace: operator(1, 1, depthToSpace),
    Expand: operator(8, 2, () => ([a, shape]) => {
      const extents = checkShape("the shape", integersIn("the shape", shape));
      return eager.broadcastTo(a, broadcastShapes("Expand", [a.layout.shape, extents]));
    }),
    Flatten: operator(1, 1, flatten),
    Pad: operator(2, [1, 4], pad),
    Reshape: operator(5, 2, reshape),
    Slice: operator(1, [1, 5], slice),
    SpaceToDepth: operator(1, 1, spaceToDepth),
    Split: operator(2, [1, 2], split, MANY),
    Squeeze: operator(1, [1, 2], (node) => {
      const axesOf = listOf(node, "axes", 1);
      return (inputs) => eager.squeeze(inputs[0], { axis: distinctAxes(inputs[0], axesOf(inputs)) });
    }),
    Tile: operator(6, 2, () => (inputs) => eager.tile(inputs[0], integersIn("repeats", inputs[1]))),
    Transpose: operator(1, 1, ({ attributes }) => {
      const order = attributes.integers("perm");
      return (inputs) => inputs[0].transpose(order);
    }),
    Unsqueeze: operator(1, [1, 2], (node) => {
      const axesOf = requiredListOf(node, "axes", 1);
      return (inputs) => eager.expandDims(inputs[0], axesOf(inputs));
    }),
  };
}
