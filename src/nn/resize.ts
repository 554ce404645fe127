// Resizing by interpolation, one axis after another.

import { layers } from "../../build/modules/layers.js";
import { checkChoice, checkFinite, checkInteger } from "../checks.js";
import { TYPES } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { checkAxis, packedLayout, showShape, sizeOf } from "../layout/layout.js";
import { array } from "../ndarray/create.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { copyRegion } from "../ndarray/transfer.js";
import { round } from "../ops/elementwise/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { narrowTo, packedAs, saturate, workingType } from "./operands.js";
import {
  COORDINATES,
  cubicFilter,
  filterTable,
  LINEAR,
  nearestTable,
  ROUNDINGS,
  type Stretch,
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
}

const CROP = "tf_crop_and_resize";

function choose<T>(name: string, key: string, choices: Record<string, T>): T {
  return choices[checkChoice(`resize: ${name}`, key, Object.keys(choices))];
}

function stretchesOf(shape: readonly number[], options: ResizeOptions): Stretch[] {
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
    // Scales are float32, and so is their product in ONNX Runtime: 0.7 of 10 is 7.
    const output = sizes ? Math.round(length) : Math.floor(Math.fround(length));
    if (input === 0 && output !== 0)
      throw new NdError("shape", `resize: axis ${axis} of shape ${showShape(shape)} is empty`);
    const start = checkFinite("resize: roi", roi?.[at] ?? 0);
    const end = checkFinite("resize: roi", roi?.[axes.length + at] ?? 1);
    return { axis, input, output, length, start, end, isSingle: (scales ?? roi) !== undefined && mode === "nearest" };
  });
}

/** Shrinks first, and leaves the last axis, which is the slowest to do, for when the array is smallest. */
function byCost(a: Stretch, b: Stretch): number {
  const rank = ({ axis, input, output }: Stretch): number => (output < input ? axis - 100 : -axis);
  return rank(a) - rank(b);
}

function resample(y: NDArray, x: NDArray, axis: number, { taps, indices, weights }: Table): void {
  const { shape } = x.layout;
  using places = array(indices);
  using shares = weights && array(weights, { dtype: x.dtype });
  // biome-ignore format: the extents, the table, the arrays
  kernelsOf(layers).resampleAxis(
    x.type.code, sizeOf(shape.slice(0, axis)), shape[axis], y.layout.shape[axis], sizeOf(shape.slice(axis + 1)),
    taps, places.address, shares?.address ?? 0,
    y.address, x.address,
  );
}

/** Fills the places along an axis that lie outside the input. Coordinates run one way, so those are at the ends. */
function extrapolate(y: NDArray, { axis, input }: Stretch, coordinates: Float64Array, value: number): void {
  const isInside = (coordinate: number): boolean => coordinate >= 0 && coordinate <= input - 1;
  const first = Math.max(coordinates.findIndex(isInside), 0);
  for (const range of [`:${first}`, `${coordinates.findLastIndex(isInside) + 1}:`]) {
    copyRegion("resize", y.slice(...new Array(axis).fill(":"), range), array(value));
  }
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
  const stretches = stretchesOf(layout.shape, options);
  const shape = layout.shape.map((extent, axis) => stretches.find((each) => each.axis === axis)?.output ?? extent);
  if (sizeOf(shape) === 0) return NDArray.allocate(type, packedLayout(shape));
  const changes = stretches
    .filter(({ input, length, start, end }) => length !== input || start !== 0 || end !== 1)
    .sort(byCost);
  if (changes.length === 0) return x.copyAs(type, "c");

  return scope(() => {
    let y = packedAs(x, filter ? workingType(type.kind === "float" ? type : TYPES.float64) : type);
    const coordinates = changes.map((stretch) => {
      const { axis, input, output, length } = stretch;
      using source = y;
      // Allocated first, so that a result too large for memory is refused before its table is made.
      y = NDArray.allocate(source.type, packedLayout(source.layout.shape.with(axis, output)));
      const places = new Float64Array(output).map((_, place) => locate(place, stretch));
      const widening = options.antialias ? Math.max(input / length, 1) : 1;
      const table = filter
        ? filterTable(places, input, filter, widening, options.excludeOutside === true)
        : nearestTable(places, stretch, rounding);
      resample(y, source, axis, table);
      return places;
    });
    if (coordinateMode === CROP) {
      for (const [at, stretch] of changes.entries())
        extrapolate(y, stretch, coordinates[at], options.extrapolationValue ?? 0);
    }
    return y.type.kind === type.kind ? narrowTo(type, y) : saturate(round(y, { out: y }), type);
  });
}
