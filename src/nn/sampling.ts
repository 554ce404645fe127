// Which elements of an axis, and how much of each, make the elements of that axis resized.

/** One axis of a resize. `length` is `output` before it was made whole. A crop's `start` and `end` go from 0 to 1. */
export interface ResizedAxis {
  axis: number;
  input: number;
  output: number;
  length: number;
  start: number;
  end: number;
  /**
   * Whether coordinates are rounded to float32, as a given scale or region was: by a scale of 0.33333334, place 1 comes
   * from 3 and not from 2.
   */
  isFloat32: boolean;
}

/** Dividing last keeps the whole and half coordinates exact, on which the nearest mode turns. */
function shrink(place: number, { input, length, isFloat32 }: ResizedAxis): number {
  const exact = (place * input) / length;
  return isFloat32 ? Math.fround(exact) : exact;
}

/** Where in the input each place of the result lies, under ONNX's names. */
export const COORDINATES: Record<string, (place: number, resized: ResizedAxis) => number> = {
  half_pixel: (place, resized) => shrink(place + 0.5, resized) - 0.5,
  half_pixel_symmetric: (place, resized) => shrink(place + 0.5 + (resized.length - resized.output) / 2, resized) - 0.5,
  pytorch_half_pixel: (place, resized) => (resized.output > 1 ? shrink(place + 0.5, resized) - 0.5 : 0),
  align_corners: (place, { input, output }) => (output > 1 ? (place * (input - 1)) / (output - 1) : 0),
  asymmetric: shrink,
  tf_half_pixel_for_nn: (place, resized) => shrink(place + 0.5, resized),
  tf_crop_and_resize: (place, { input, output, start, end, isFloat32 }) => {
    const width = (end - start) * (input - 1);
    const exact = start * (input - 1) + (output > 1 ? (place * width) / (output - 1) : width / 2);
    return isFloat32 ? Math.fround(exact) : exact;
  },
};

type Rounding = (coordinate: number, resized: ResizedAxis) => number;

export const ROUNDINGS: Record<string, Rounding> = {
  round_prefer_floor: (coordinate) => Math.ceil(coordinate - 0.5),
  round_prefer_ceil: (coordinate) => Math.floor(coordinate + 0.5),
  floor: Math.floor,
  ceil: Math.ceil,
  // What there was before opset 11.
  simple: (coordinate, { input, length }) => (length < input ? Math.ceil(coordinate) : Math.floor(coordinate)),
};

/** An interpolation: the weight of an element at each distance, which is zero from `radius`. */
export interface Filter {
  radius: number;
  weigh(distance: number): number;
}

export const LINEAR: Filter = { radius: 1, weigh: (distance) => 1 - distance };

/** Keys's cubic, whose slope at a distance of 1 is `a`. */
export function cubicFilter(a: number): Filter {
  return {
    radius: 2,
    weigh: (d) => (d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (d - 1) * (d - 2) * (d - 2)),
  };
}

/** For each place of the result, `taps` indices and as many weights. Without weights, each is a copy. */
export interface Table {
  taps: number;
  indices: Int32Array;
  weights?: Float64Array;
}

function clampIndex(index: number, extent: number): number {
  return Math.min(Math.max(index, 0), extent - 1);
}

export function nearestTable(coordinates: Float64Array, resized: ResizedAxis, round: Rounding): Table {
  const indices = new Int32Array(coordinates.length);
  for (let place = 0; place < indices.length; place++)
    indices[place] = clampIndex(round(coordinates[place], resized), resized.input);
  return { taps: 1, indices };
}

/** `widening` is at least 1, and more against aliasing. Elements past the ends repeat the last, or are left out. */
export function filterTable(
  coordinates: Float64Array,
  extent: number,
  filter: Filter,
  widening: number,
  excludeOutside: boolean,
): Table {
  const reach = Math.ceil(filter.radius * widening);
  const taps = 2 * reach;
  const indices = new Int32Array(coordinates.length * taps);
  const weights = new Float64Array(indices.length);
  coordinates.forEach((coordinate, place) => {
    const first = place * taps;
    let total = 0;
    for (let tap = 0; tap < taps; tap++) {
      const index = Math.floor(coordinate) - reach + 1 + tap;
      const distance = Math.abs(index - coordinate) / widening;
      indices[first + tap] = clampIndex(index, extent);
      if (distance >= filter.radius || (excludeOutside && indices[first + tap] !== index)) continue;
      weights[first + tap] = filter.weigh(distance);
      total += weights[first + tap];
    }
    for (let tap = 0; tap < taps; tap++) weights[first + tap] /= total || 1;
  });
  return { taps, indices, weights };
}

/** The table that gives each of the `extent` places of the input its share of the places that read it. */
export function transposedTable({ taps, indices, weights }: Table, extent: number): Table {
  const readers = Array.from({ length: extent }, () => new Map<number, number>());
  indices.forEach((index, at) => {
    const [place, weight] = [Math.floor(at / taps), weights?.[at] ?? 1];
    if (weight !== 0) readers[index].set(place, (readers[index].get(place) ?? 0) + weight);
  });
  const most = readers.reduce((count, { size }) => Math.max(count, size), 1);
  const transposed = { taps: most, indices: new Int32Array(extent * most), weights: new Float64Array(extent * most) };
  readers.forEach((shares, index) => {
    transposed.indices.set([...shares.keys()], index * most);
    transposed.weights.set([...shares.values()], index * most);
  });
  return transposed;
}
