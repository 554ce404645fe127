// Pooling over one to three spatial axes.
import { Pooling } from "../../assembly/abi/nn.js";
import { layers } from "../../build/modules/layers.js";
import { TYPES } from "../dtype.js";
import { NdError } from "../errors.js";
import { sizeOf } from "../layout/layout.js";
import { checkArray, createFilled, type NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { max, mean } from "../ops/reduce/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { activate } from "./activation.js";
import { checkFloats, computeFloats, narrowTo, packedAs, workingType } from "./operands.js";
import { type Axis, untouched, Window, type WindowOptions } from "./window.js";

export interface PoolOptions extends WindowOptions {
  kernelShape: readonly number[];
  ceilMode?: boolean;
}

/** What else to do with a pool's window, its result and its input, all as the kernels see them. */
type Sequel = (window: number, planes: number, y: NDArray, x: NDArray) => void;

function coversWhole({ input, output, kernel, dilation, before }: Axis): boolean {
  return output === 1 && kernel === input && dilation === 1 && before === 0;
}

/** The axes of each pass. A large window goes over the rows first and then along them, which takes far fewer taps. */
function passesFor(axes: readonly Axis[]): (readonly Axis[])[] {
  const last = axes[axes.length - 1];
  const lines = sizeOf(axes.map(({ kernel }) => kernel)) / last.kernel;
  if (lines * last.kernel <= 2 * (lines + last.kernel)) return [axes];
  return [axes.with(-1, untouched(last.input)), axes.map(({ output }) => untouched(output)).with(-1, last)];
}

function pool(caller: string, pooling: Pooling, x: NDArray, options: PoolOptions, sequel?: Sequel): NDArray {
  const { shape } = x.layout;
  const window = new Window(caller, options.kernelShape, options);
  const axes = window.over(shape, options);
  if (!sequel && axes.every(coversWhole)) {
    return (pooling === Pooling.Maximum ? max : mean)(x, { axis: axes.map((_, at) => at + 2), keepDims: true });
  }
  const planes = shape[0] * shape[1];
  let result = packedAs(x, workingType(x.type));
  for (const pass of sequel ? [axes] : passesFor(axes)) {
    using input = result;
    result = computeFloats(input.type, [shape[0], shape[1], ...pass.map((axis) => axis.output)], (y) =>
      window.withRecord(pass, (record) => {
        kernelsOf(layers).pool(y.type.code, pooling, record, planes, y.address, input.address);
        sequel?.(record, planes, y, input);
        // A window of nothing but padding gave -Infinity.
        if (x.type.kind !== "float") activate(y, { kind: "clip", min: x.type === TYPES.int8 ? -128 : 0, max: 255 }, y);
      }),
    );
  }
  return narrowTo(x.type, result);
}

/** Bytes are pooled as float32, which holds them exactly. */
function checkOrdered(x: NDArray): NDArray {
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
  const columnMajor = Number(options.columnMajor === true);
  return scope(() => {
    let indices: NDArray | undefined;
    const maxima = pool("maxPool", Pooling.Maximum, checkOrdered(x), options, (window, planes, y, input) => {
      indices = createFilled(TYPES.int64, y.layout, ({ address }) =>
        kernelsOf(layers).locateMaxima(y.type.code, columnMajor, window, planes, address, y.address, input.address),
      );
    });
    return [maxima, indices ?? maxima.copyAs(TYPES.int64, "c")];
  });
}

/** ONNX's AveragePool. What overhangs the padding in `ceilMode` never counts. */
export function averagePool(x: NDArray, options: PoolOptions & { countIncludePad?: boolean }): NDArray {
  checkFloats("averagePool: x", x);
  return pool("averagePool", options.countIncludePad ? Pooling.PaddedMean : Pooling.Mean, x, options);
}
