// Pooling over one to three spatial axes.
import { Pooling } from "../../assembly/abi/nn.js";
import { layers } from "../../build/modules/layers.js";
import { TYPES } from "../dtype.js";
import { NdError } from "../errors.js";
import { packedLayout, sizeOf } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { apply, type Op } from "../ndarray/apply.js";
import { array, full } from "../ndarray/create.js";
import { checkArray, type NDArray } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { withTemporary } from "../ndarray/transfer.js";
import { multiply } from "../ops/elementwise/index.js";
import { max, mean } from "../ops/reduce/index.js";
import { sumAt } from "../ops/shape/gather.js";
import { SLICES } from "../ops/shape/selection.js";
import { kernelsOf } from "../runtime/runtime.js";
import { applyConvolution } from "./convolution.js";
import { castTo, checkFloats, saturate, workable } from "./operands.js";
import { type Axis, checkPlane, untouched, Window, type WindowOptions, withWindowRecord } from "./window.js";

export interface PoolOptions extends WindowOptions {
  kernelShape: readonly number[];
  ceilMode?: boolean;
}

interface Pool {
  readonly pooling: Pooling;
  readonly axes: readonly Axis[];
}

function pooledShape([images, channels]: readonly number[], axes: readonly Axis[]): number[] {
  return [images, channels, ...axes.map(({ output }) => output)];
}

function planesIn({ layout: { shape } }: Region): number {
  return shape[0] * shape[1];
}

function slide(pooling: Pooling, axes: readonly Axis[], y: Region, x: Region): void {
  withWindowRecord(axes, (window) =>
    kernelsOf(layers).pool(y.type.code, pooling, window, planesIn(x), y.address, x.address),
  );
}

const poolOp: Op<Pool> = {
  name: "pool",
  rule({ caller, inputs: [x], params: { axes } }) {
    checkPlane(caller, axes);
    return packed(x.type, pooledShape(x.layout.shape, axes));
  },
  kernel({ inputs: [x], outputs: [y], params: { pooling, axes } }) {
    const last = axes[axes.length - 1];
    const lines = sizeOf(axes.map(({ kernel }) => kernel)) / last.kernel;
    if (pooling === Pooling.Maximum || lines * last.kernel <= 2 * (lines + last.kernel)) {
      slide(pooling, axes, y, x);
      return;
    }
    // A large window goes over the rows first and then along them, which takes far fewer taps. The kernel does so for any maximum.
    const overRows = axes.with(-1, untouched(last.input));
    withTemporary(x.type, packedLayout(pooledShape(x.layout.shape, overRows)), (rows) => {
      slide(pooling, overRows, rows, x);
      slide(pooling, axes.map(({ output }) => untouched(output)).with(-1, last), y, rows);
    });
  },
  gradient({ caller, inputs: [x], outputs: [y], params }, [g]) {
    if (g.size === 0) return [];
    return [
      () => (params.pooling === Pooling.Maximum ? routeToMaxima(caller, params, x, y, g) : spread(caller, params, g)),
    ];
  },
};

/** Each window's cotangent goes to the first of its greatest elements. */
function routeToMaxima(caller: string, { axes }: Pool, x: NDArray, maxima: NDArray, g: NDArray): NDArray {
  const indices = apply(caller, locateOp, [x, maxima], { axes, columnMajor: false });
  // A spare last place takes what a window of nothing but padding sends to -1.
  return sumAt(caller, [x.size + 1], indices, g, { selector: SLICES, axis: 0 })
    .slice(":-1")
    .reshape(x.shape);
}

/** For each window along an axis, one over the number of its taps that count toward a mean. */
function sharesAlong({ input, output, kernel, stride, dilation, before, after }: Axis, pooling: Pooling): Float64Array {
  const [start, end] = pooling === Pooling.PaddedMean ? [-before, input + after] : [0, input];
  return new Float64Array(output).map((_, place) => {
    const tapsBefore = (limit: number): number =>
      Math.min(Math.max(Math.ceil((limit + before - place * stride) / dilation), 0), kernel);
    return 1 / (tapsBefore(end) - tapsBefore(start));
  });
}

/** A mean is a convolution of each plane by ones, and then a division, so its gradient is the transpose of that. */
function spread(caller: string, { pooling, axes }: Pool, g: NDArray): NDArray {
  const { dtype } = g;
  const [images, channels, ...places] = g.layout.shape;
  const shares = axes
    .map((axis, at) => array(sharesAlong(axis, pooling), { dtype, shape: places.slice(at).fill(1, 1) }))
    .reduce((product, factors) => multiply(product, factors));
  const planes = multiply(g, shares).reshape([images * channels, 1, ...places]);
  const ones = full([1, 1, ...axes.map(({ kernel }) => kernel)], 1, { dtype });
  const totals = applyConvolution(caller, { transposed: true, groups: 1, axes }, planes, ones);
  return totals.reshape([images, channels, ...axes.map(({ input }) => input)]);
}

/** The flat index in `x` of each of its `maxima`, the first of equals, or -1 for a window of nothing but padding. */
const locateOp: Op<{ readonly axes: readonly Axis[]; readonly columnMajor: boolean }> = {
  name: "locateMaxima",
  rule: ({ inputs: [, maxima] }) => packed(TYPES.int64, maxima.layout.shape),
  kernel: ({ inputs: [x, maxima], outputs: [indices], params: { axes, columnMajor } }) =>
    withWindowRecord(axes, (window) =>
      // biome-ignore format: the counts, the arrays
      kernelsOf(layers).locateMaxima(
        x.type.code, Number(columnMajor), window, planesIn(x),
        indices.address, maxima.address, x.address,
      ),
    ),
};

/** Bytes are pooled as float32, which holds them exactly. A window of nothing but padding gives their least. */
function narrowLike(x: NDArray, pooled: NDArray): NDArray {
  return x.type.kind === "float" ? castTo(x.type, pooled) : saturate(pooled, x.type);
}

export function applyPool(caller: string, pooling: Pooling, axes: readonly Axis[], x: NDArray): NDArray {
  return scope(() => narrowLike(x, apply(caller, poolOp, [workable(x)], { pooling, axes })));
}

function coversWhole({ input, output, kernel, dilation, before }: Axis): boolean {
  return output === 1 && kernel === input && dilation === 1 && before === 0;
}

function axesOf(caller: string, x: NDArray, options: PoolOptions): Axis[] {
  return new Window(caller, options.kernelShape, options).over(x.layout.shape, options);
}

function pool(caller: string, pooling: Pooling, x: NDArray, options: PoolOptions): NDArray {
  const axes = axesOf(caller, x, options);
  if (!axes.every(coversWhole)) return applyPool(caller, pooling, axes, x);
  return (pooling === Pooling.Maximum ? max : mean)(x, { axis: axes.map((_, at) => at + 2), keepDims: true });
}

export function checkOrdered(x: NDArray): NDArray {
  const { type } = checkArray("maxPool: x", x);
  if (type.kind === "float" || type === TYPES.int8 || type === TYPES.uint8) return x;
  throw new NdError("dtype", `maxPool: x must have a float dtype, int8 or uint8, got ${type.name}`);
}

/** ONNX's MaxPool. A window that holds a NaN gives NaN. */
export function maxPool(x: NDArray, options: PoolOptions): NDArray {
  return pool("maxPool", Pooling.Maximum, checkOrdered(x), options);
}

/** Also gives the flat index in `x` of each maximum, the first of equals. `columnMajor` orders each plane's elements. */
export function maxPoolWithIndices(x: NDArray, options: PoolOptions & { columnMajor?: boolean }): [NDArray, NDArray] {
  const axes = axesOf("maxPool", checkOrdered(x), options);
  return scope(() => {
    const floats = workable(x);
    const maxima = applyPool("maxPool", Pooling.Maximum, axes, floats);
    const indices = apply("maxPool", locateOp, [floats, maxima], { axes, columnMajor: options.columnMajor === true });
    return [narrowLike(x, maxima), indices];
  });
}

/** ONNX's AveragePool. What overhangs the padding in `ceilMode` never counts. */
export function averagePool(x: NDArray, options: PoolOptions & { countIncludePad?: boolean }): NDArray {
  checkFloats("averagePool: x", x);
  return pool("averagePool", options.countIncludePad ? Pooling.PaddedMean : Pooling.Mean, x, options);
}
