// Pools of quantized images. Call these inside a scope.
import { Pooling } from "../../../assembly/abi/nn.js";
import { quantized } from "../../../build/modules/quantized.js";
import { NdError } from "../../errors.js";
import { showShape, sizeOf } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { kernelsOf } from "../../runtime/runtime.js";
import type { PoolOptions } from "../pool.js";
import { checkBytes, numberAt, type Scaling, scalarsOf } from "../quantize.js";
import { type Axis, checkPlane, Window, withWindowRecord } from "../window.js";
import { channelsFirst, pixelsOf } from "./channels-last.js";

/** So many bytes add up within int32. */
const MAX_TAPS = 2 ** 23;

/** The inputs are `x`, with its channels last, and for a mean the scale and the zero point of it and of the result. */
const poolOp: Op<{ readonly pooling: Pooling; readonly axes: readonly Axis[] }> = {
  name: "poolBytes",
  rule({ caller, inputs: [{ type, layout }], params: { axes } }) {
    const kernel = axes.map((axis) => axis.kernel);
    if (sizeOf(kernel) > MAX_TAPS) {
      throw new NdError("limit", `${caller}: a window has at most ${MAX_TAPS} elements, got ${showShape(kernel)}`);
    }
    checkPlane(caller, axes);
    return packed(type, [layout.shape[0], ...axes.map(({ output }) => output), layout.shape[axes.length + 1]]);
  },
  kernel({ inputs: [x, ...scalars], outputs: [y], params: { pooling, axes } }) {
    const [xScale = 1, xZero = 0, yScale = 1, yZero = 0] = scalars.map(numberAt);
    const { shape } = x.layout;
    withWindowRecord(axes, (window) =>
      // biome-ignore format: the counts, the result, the input
      kernelsOf(quantized).poolBytes(
        pooling, window, shape[0], shape[axes.length + 1], x.type.code,
        y.address, yScale, yZero,
        x.address, xScale, xZero,
      ),
    );
  },
};

function pool(
  caller: string,
  pooling: Pooling,
  x: NDArray,
  options: PoolOptions,
  scalings: readonly Scaling[],
): NDArray {
  const { type, layout } = checkBytes(`${caller}: x`, x);
  const axes = new Window(caller, options.kernelShape, options).over(layout.shape, options);
  const scalars = scalings.flatMap((scaling) => scalarsOf(caller, scaling, type));
  return channelsFirst(apply(caller, poolOp, [pixelsOf(caller, x), ...scalars], { pooling, axes }));
}

export function maxPoolBytes(x: NDArray, options: PoolOptions): NDArray {
  return pool("maxPool", Pooling.Maximum, x, options, []);
}

export function averagePoolBytes(
  x: NDArray,
  from: Scaling,
  to: Scaling,
  options: PoolOptions & { countIncludePad?: boolean },
): NDArray {
  return pool("averagePool", options.countIncludePad ? Pooling.PaddedMean : Pooling.Mean, x, options, [from, to]);
}

/** A vector of bytes. */
const SHORTEST_RUN = 16;

/** The inputs are `x`, packed with its channels first, and the scale and the zero point of it and of the result. */
const planeMeansOp: Op = {
  name: "averagePlanes",
  rule: ({ inputs: [{ type, layout }] }) =>
    packed(
      type,
      layout.shape.map((extent, axis) => (axis < 2 ? extent : 1)),
    ),
  kernel({ inputs: [x, ...scalars], outputs: [y] }) {
    const [xScale, xZero, yScale, yZero] = scalars.map(numberAt);
    // biome-ignore format: the counts, the result, the input
    kernelsOf(quantized).averageRuns(
      y.layout.size, x.layout.size / y.layout.size, x.type.code,
      y.address, yScale, yZero,
      x.address, xScale, xZero,
    );
  },
};

/** The mean of each channel of each image, over any number of spatial axes. */
export function globalAveragePoolBytes(x: NDArray, from: Scaling, to: Scaling): NDArray {
  const [images, channels, ...spatial] = x.layout.shape;
  if (x.ndim < 3)
    throw new NdError("shape", `averagePool: x must have 3 axes or more, got shape ${showShape(x.shape)}`);
  const pixels = sizeOf(spatial);
  if (x.layout.isPackedIn("c") && pixels >= SHORTEST_RUN && pixels <= MAX_TAPS) {
    const { type } = checkBytes("averagePool: x", x);
    const scalars = [from, to].flatMap((scaling) => scalarsOf("averagePool", scaling, type));
    return apply("averagePool", planeMeansOp, [x, ...scalars], undefined);
  }
  const means = averagePoolBytes(x.reshape([images, channels, pixels]), from, to, { kernelShape: [pixels] });
  return means.reshape([images, channels, ...spatial.fill(1)]);
}
