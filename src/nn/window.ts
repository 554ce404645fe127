// The geometry of a window that slides over the spatial axes of `[images, channels, ...spatial]`.
import { WINDOW_AXES, WindowAxis } from "../../assembly/abi/nn.js";
import { checkInteger } from "../checks.js";
import { TYPES } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { packedLayout, showShape, sizeOf } from "../layout/layout.js";
import { withTemporary } from "../ndarray/transfer.js";
import { engine } from "../runtime/runtime.js";

type AutoPad = "NOTSET" | "VALID" | "SAME_UPPER" | "SAME_LOWER";

/** As ONNX defines them. `pads` has the start of each axis and then the end of each, and yields to `autoPad`. */
export interface WindowOptions {
  strides?: readonly number[];
  dilations?: readonly number[];
  pads?: readonly number[];
  autoPad?: AutoPad;
}

/** One axis of a window over a given input. */
export interface Axis {
  input: number;
  output: number;
  kernel: number;
  stride: number;
  dilation: number;
  before: number;
  after: number;
}

/** Kernels count places in 32 bits, with room to tell one before the start from one past the end. */
export const MAX_EXTENT = 2 ** 30;
/** Of a padded plane, whose size in bytes has to fit 32 bits too. */
const MAX_PLANE = 2 ** 28;
const RECORD = /* @__PURE__ */ packedLayout([WINDOW_AXES, WindowAxis.Words]);
const ABSENT = /* @__PURE__ */ untouched(1);

/** An axis along which a window leaves each element as it is. */
export function untouched(extent: number): Axis {
  return { input: extent, output: extent, kernel: 1, stride: 1, dilation: 1, before: 0, after: 0 };
}

/** A private copy of a list of `length` integers from `least`, all of which is the default. */
export function checkList(what: string, list: readonly number[] | undefined, length: number, least: number): number[] {
  if (list === undefined) return new Array(length).fill(least);
  if (list.length !== length) {
    throw new NdError("argument", `${what} must have ${length} entries, got ${show(list)}`);
  }
  return list.map((value) => checkInteger(what, value, least, MAX_EXTENT));
}

export class Window {
  private readonly kernel: readonly number[];
  private readonly strides: readonly number[];
  private readonly dilations: readonly number[];
  private readonly pads: readonly number[];
  private readonly autoPad: AutoPad;

  constructor(
    private readonly caller: string,
    kernel: readonly number[],
    { strides, dilations, pads, autoPad = "NOTSET" }: WindowOptions,
  ) {
    const rank = kernel.length;
    if (rank < 1 || rank > WINDOW_AXES) {
      throw new NdError("unsupported", `${caller}: a kernel has 1 to ${WINDOW_AXES} axes, got ${show(kernel)}`);
    }
    this.kernel = checkList(`${caller}: the kernel's shape`, kernel, rank, 1);
    this.strides = checkList(`${caller}: strides`, strides, rank, 1);
    this.dilations = checkList(`${caller}: dilations`, dilations, rank, 1);
    this.autoPad = autoPad;
    this.pads = checkList(`${caller}: pads`, autoPad === "NOTSET" ? pads : undefined, 2 * rank, 0);
  }

  /**
   * The axes over an input of `shape`. A convolution's window must fit. A pool's count of steps is rounded toward zero,
   * as in ONNX Runtime: a window too long by less than a stride is taken once, and one too long by less than two gives
   * no elements. With `ceilMode` a last window may overhang too, if it starts before the end.
   */
  over(shape: readonly number[], pooling?: { ceilMode?: boolean }): Axis[] {
    return this.spatial(shape).map((input, index) => {
      const axis = this.axisAt(index, input, 0);
      const span = spanOf(axis);
      if (this.autoPad.startsWith("SAME")) {
        axis.output = Math.ceil(input / axis.stride);
        this.share(axis, Math.max((axis.output - 1) * axis.stride + span - input, 0));
        return axis;
      }
      const steps = (axis.before + input + axis.after - span) / axis.stride;
      const overhangs = pooling?.ceilMode && this.autoPad === "NOTSET";
      const mayBeShort = pooling !== undefined && input > 0;
      axis.output = (overhangs || (mayBeShort && steps < 0) ? Math.ceil(steps) : Math.floor(steps)) + 1;
      if (overhangs && (axis.output - 1) * axis.stride >= axis.before + input) axis.output--;
      if (axis.output >= (mayBeShort ? 0 : 1)) return axis;
      const sizes = `a window of ${span} does not fit axis ${index + 2} of shape ${showShape(shape)}`;
      throw new NdError("shape", `${this.caller}: ${sizes} with padding of ${axis.before} and ${axis.after}`);
    });
  }

  /** The axes of the convolution whose result has `shape`. Its input has the `extents` wanted, or else `extra` more. */
  transposedOver(shape: readonly number[], extra: readonly number[], extents?: readonly number[]): Axis[] {
    return this.spatial(shape).map((output, index) => {
      const axis = this.axisAt(index, 0, output);
      const full = (output - 1) * axis.stride + spanOf(axis) + extra[index];
      const wanted = extents?.[index] ?? (this.autoPad.startsWith("SAME") ? output * axis.stride : undefined);
      axis.input = wanted ?? full - axis.before - axis.after;
      if (wanted !== undefined) this.share(axis, Math.max(full - wanted, 0));
      if (axis.input >= 1 && output >= 1) return axis;
      throw new NdError("shape", `${this.caller}: axis ${index + 2} of shape ${showShape(shape)} gives no result`);
    });
  }

  private spatial(shape: readonly number[]): number[] {
    if (shape.length === this.kernel.length + 2) return shape.slice(2);
    const expected = `${this.kernel.length + 2} axes for a kernel of ${showShape(this.kernel)}`;
    throw new NdError("shape", `${this.caller}: x must have ${expected}, got shape ${showShape(shape)}`);
  }

  private axisAt(index: number, input: number, output: number): Axis {
    const { kernel, strides, dilations, pads } = this;
    const before = pads[index];
    const after = pads[kernel.length + index];
    return { input, output, kernel: kernel[index], stride: strides[index], dilation: dilations[index], before, after };
  }

  private share(axis: Axis, padding: number): void {
    axis.before = this.autoPad === "SAME_UPPER" ? Math.floor(padding / 2) : Math.ceil(padding / 2);
    axis.after = padding - axis.before;
  }
}

export function spanOf({ kernel, dilation }: Axis): number {
  return (kernel - 1) * dilation + 1;
}

export function checkPlane(caller: string, axes: readonly Axis[]): void {
  const padded = axes.map((axis) => Math.max(axis.before + axis.input, (axis.output - 1) * axis.stride + spanOf(axis)));
  if (sizeOf(padded) <= MAX_PLANE) return;
  throw new NdError("limit", `${caller}: a padded plane has at most ${MAX_PLANE} elements, got ${showShape(padded)}`);
}

/** Lends `use` the address of the record that kernels read. */
export function withWindowRecord(axes: readonly Axis[], use: (record: number) => void): void {
  withTemporary(TYPES.int32, RECORD, ({ address }) => {
    const memory = engine().viewUpTo(address + RECORD.size * 4);
    const absent = WINDOW_AXES - axes.length;
    for (let index = 0; index < WINDOW_AXES; index++) {
      writeAxis(memory, address + index * WindowAxis.Words * 4, index < absent ? ABSENT : axes[index - absent]);
    }
    use(address);
  });
}

function writeAxis(memory: DataView, at: number, axis: Axis): void {
  memory.setUint32(at + WindowAxis.Input * 4, axis.input, true);
  memory.setUint32(at + WindowAxis.Output * 4, axis.output, true);
  memory.setUint32(at + WindowAxis.Kernel * 4, axis.kernel, true);
  // Kernels size their slack by the stride, so one that is never taken must not be large.
  memory.setUint32(at + WindowAxis.Stride * 4, axis.output > 1 ? axis.stride : 1, true);
  memory.setUint32(at + WindowAxis.Dilation * 4, axis.dilation, true);
  memory.setUint32(at + WindowAxis.Before * 4, axis.before, true);
  memory.setUint32(at + WindowAxis.After * 4, axis.after, true);
}
