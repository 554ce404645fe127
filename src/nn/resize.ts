// Resizing by interpolation, one axis after another.
import { checkChoice, checkFinite, checkInteger } from "../checks.js";
import { TYPES } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { checkAxis, SCALAR_LAYOUT, sameNumbers, showShape, sizeOf } from "../layout/layout.js";
import { rangeAlong } from "../layout/regions.js";
import { apply, type Op } from "../ndarray/apply.js";
import { zeros } from "../ndarray/create.js";
import { checkArray, type NDArray } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { copyRegion, fill, withTemporary } from "../ndarray/transfer.js";
import { round } from "../ops/elementwise/index.js";
import { castTo, packedAs, saturate, workingType } from "./operands.js";
import { type Resampling, resample } from "./resample.js";
import {
  COORDINATES,
  cubicFilter,
  filterTable,
  LINEAR,
  nearestTable,
  type ResizedAxis,
  ROUNDINGS,
  type Table,
} from "./sampling.js";

/** As ONNX defines them, with its defaults and its names for the choices. Exactly one of the first two is given. */
export interface ResizeOptions {
  scales?: readonly number[];
  sizes?: readonly number[];
  axes?: readonly number[];
  roi?: readonly number[];
  mode?: string;
  coordinateMode?: string;
  nearestMode?: string;
  aspectPolicy?: string;
  cubicCoefficient?: number;
  excludeOutside?: boolean;
  extrapolationValue?: number;
  antialias?: boolean;
  /** As in ONNX Runtime: scales so near to 1 that they change no extent move nothing either. */
  copiesSameShape?: boolean;
}

const CROP = "tf_crop_and_resize";

function choose<T>(name: string, key: string, choices: Record<string, T>): T {
  return choices[checkChoice(`resize: ${name}`, key, Object.keys(choices))];
}

/** Scales are float32, and so is their product in ONNX Runtime: 0.7 of 10 is 7. A whole length keeps all its digits. */
export function scaledExtent(length: number): number {
  return Number.isInteger(length) ? length : Math.floor(Math.fround(length));
}

function resizedAxesOf(shape: readonly number[], options: ResizeOptions): ResizedAxis[] {
  const { scales, sizes, mode = "nearest", aspectPolicy = "stretch" } = options;
  const axes = options.axes?.map((axis) => checkAxis("resize", axis, shape.length)) ?? shape.map((_, axis) => axis);
  if (new Set(axes).size < axes.length) throw new NdError("argument", `resize: axes ${show(axes)} repeat`);
  if ((scales && sizes) || (scales ?? sizes)?.length !== axes.length) {
    const given = `scales ${show(scales)} and sizes ${show(sizes)}`;
    throw new NdError(
      "argument",
      `resize: expected either ${axes.length} scales or ${axes.length} sizes, got ${given}`,
    );
  }
  const roi = options.coordinateMode === CROP ? options.roi : undefined;
  if (options.coordinateMode === CROP && roi?.length !== 2 * axes.length) {
    throw new NdError("argument", `resize: ${CROP} needs a roi of ${2 * axes.length} entries, got ${show(roi)}`);
  }
  const ratios = sizes?.map((size, at) => checkInteger("resize: a size", size, 0) / shape[axes[at]]) ?? [];
  const policy = choose("aspectPolicy", aspectPolicy, {
    stretch: undefined,
    not_larger: Math.min,
    not_smaller: Math.max,
  });

  return axes.map((axis, at) => {
    const input = shape[axis];
    if (scales && !(checkFinite("resize: a scale", scales[at]) > 0)) {
      throw new NdError("argument", `resize: scales must be positive, got ${show(scales)}`);
    }
    const length = sizes && !policy ? sizes[at] : input * (scales?.[at] ?? policy?.(...ratios) ?? 1);
    const output = sizes ? Math.round(length) : scaledExtent(length);
    if (input === 0 && output !== 0)
      throw new NdError("shape", `resize: axis ${axis} of shape ${showShape(shape)} is empty`);
    const start = checkFinite("resize: roi", roi?.[at] ?? 0);
    const end = checkFinite("resize: roi", roi?.[axes.length + at] ?? 1);
    return { axis, input, output, length, start, end, isFloat32: (scales ?? roi) !== undefined && mode === "nearest" };
  });
}

/** Shrinks first, and leaves the last axis, which is the slowest to do, for when the array is smallest. */
function byCost(a: ResizedAxis, b: ResizedAxis): number {
  const rank = ({ axis, input, output }: ResizedAxis): number => (output < input ? axis - 100 : -axis);
  return rank(a) - rank(b);
}

/** The axes in the order in which to do them. Copies along the last two that are neighbours take one pass. */
function passesOf(resizedAxes: readonly ResizedAxis[], isCopying: boolean): [ResizedAxis, rows?: ResizedAxis][] {
  const [last, rows, ...others] = resizedAxes.toSorted((a, b) => b.axis - a.axis);
  const isPaired = isCopying && rows?.axis === last.axis - 1;
  const passes: [ResizedAxis, ResizedAxis?][] = (isPaired ? others : resizedAxes).map((resized) => [resized]);
  if (isPaired) passes.push([last, rows]);
  return passes.sort(([a], [b]) => byCost(a, b));
}

/** Puts a value at the places along an axis that lie outside the input. Coordinates run one way, so those are at the ends. */
const extrapolateOp: Op<{ readonly resized: ResizedAxis; readonly value: number }> = {
  name: "extrapolate",
  writer: "update",
  rule: ({ inputs: [y] }) => packed(y.type, y.layout.shape),
  kernel({ caller, inputs: [y], outputs: [result], params: { resized, value } }) {
    const { axis, input, output } = resized;
    const coordinates = coordinatesOf(resized, COORDINATES[CROP]);
    const isInside = (coordinate: number): boolean => coordinate >= 0 && coordinate <= input - 1;
    const end = coordinates.findLastIndex(isInside) + 1;
    copyRegion(caller, result, y);
    // By way of float64, it is cast to any dtype as `astype` casts.
    withTemporary(TYPES.float64, SCALAR_LAYOUT, (filler) => {
      fill(caller, filler, value);
      copyRegion(caller, rangeAlong(result, axis, 0, Math.max(coordinates.findIndex(isInside), 0)), filler);
      copyRegion(caller, rangeAlong(result, axis, end, output - end), filler);
    });
  },
};

function coordinatesOf(resized: ResizedAxis, locate: (place: number, resized: ResizedAxis) => number): Float64Array {
  return new Float64Array(resized.output).map((_, place) => locate(place, resized));
}

/** ONNX's Resize. The nearest mode copies any dtype exactly; the others round and saturate integers. */
export function resize(x: NDArray, options: ResizeOptions): NDArray {
  const { mode = "nearest", coordinateMode = "half_pixel" } = options;
  const { type, layout } = checkArray("resize: x", x);
  const cubic = cubicFilter(checkFinite("resize: cubicCoefficient", options.cubicCoefficient ?? -0.75));
  const filter = choose("mode", mode, { nearest: undefined, linear: LINEAR, cubic });
  const locate = choose("coordinateMode", coordinateMode, COORDINATES);
  const rounding = choose("nearestMode", options.nearestMode ?? "round_prefer_floor", ROUNDINGS);
  if (filter && type.kind === "bool") throw new NdError("dtype", `resize: the ${mode} mode cannot blend bool`);
  const resizedAxes = resizedAxesOf(layout.shape, options);
  const shape = layout.shape.map((extent, axis) => resizedAxes.find((each) => each.axis === axis)?.output ?? extent);
  if (sizeOf(shape) === 0) return zeros(shape, { dtype: type.name });
  const changes = resizedAxes.filter(({ input, length, start, end }) => length !== input || start !== 0 || end !== 1);
  const isCopy = options.copiesSameShape && coordinateMode !== CROP && sameNumbers(shape, layout.shape);
  if (isCopy || changes.length === 0) return x.copyAs(type, "c");

  const { antialias, excludeOutside = false, extrapolationValue: value = 0 } = options;
  const tableOf = (resized: ResizedAxis): Table => {
    const { input, length } = resized;
    const coordinates = coordinatesOf(resized, locate);
    if (!filter) return nearestTable(coordinates, resized, rounding);
    return filterTable(coordinates, input, filter, antialias ? Math.max(input / length, 1) : 1, excludeOutside);
  };
  const resamplingOf = (resized: ResizedAxis): Resampling => {
    // A plan runs its kernels again and again.
    let table: Table | undefined;
    return { axis: resized.axis, extent: resized.output, table: () => (table ??= tableOf(resized)) };
  };
  return scope(() => {
    let y = packedAs(x, filter ? workingType(type.kind === "float" ? type : TYPES.float64) : type);
    for (const [resized, rows] of passesOf(changes, filter === undefined)) {
      const source = y;
      y = resample(source, resamplingOf(resized), rows && resamplingOf(rows));
      if (source !== x) source.dispose();
    }
    if (coordinateMode === CROP)
      for (const resized of changes) y = apply("resize", extrapolateOp, [y], { resized, value });
    return y.type.kind === type.kind ? castTo(type, y) : saturate(round(y), type);
  });
}
