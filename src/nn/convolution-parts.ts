// How a long convolution is cut into parts that have the bits of the whole, so that a run can pause between them.
import { packedLayout, sizeOf } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { rangeAlong } from "../layout/regions.js";
import type { PlacedCall } from "../ndarray/op.js";
import { rangesFor } from "../ndarray/split.js";
import { copyRegion, withTemporary } from "../ndarray/transfer.js";
import { type Axis, spanOf } from "./window.js";

/** Fewer patches than this take another method. It is even, as a band must be to hold whole Winograd tiles. */
const FEWEST_PLACES = 8;

/** What a convolution's kernel is told when it does only a part. */
export interface Part {
  readonly transposed: boolean;
  readonly axes: readonly Axis[];
  /** Of a band of rows: the axes of the whole image, which decide the method. */
  readonly wholeAxes?: readonly Axis[];
  /** Of a transposed convolution: which of how many even shares of its filters to do. */
  readonly share?: readonly [index: number, count: number];
}

type Call<Params> = PlacedCall<Params, Region>;

function withImages<Params>(call: Call<Params>, axis: number, from: [number, number], to = from): Call<Params> {
  const [x, ...others] = call.inputs;
  return {
    ...call,
    inputs: [rangeAlong(x, axis, ...from), ...others],
    outputs: [rangeAlong(call.outputs[0], axis, ...to)],
  };
}

/** The rows of the result from `start` up to `end`, along the first spatial axis. */
function bandOf<Params extends Part>(call: Call<Params>, start: number, end: number): Call<Params> {
  const { axes } = call.params;
  const [axis] = axes;
  const [top, bottom] = [start * axis.stride - axis.before, (end - 1) * axis.stride + spanOf(axis) - axis.before];
  const [first, last] = [Math.max(top, 0), Math.min(bottom, axis.input)];
  const band = { ...axis, input: last - first, output: end - start, before: first - top, after: bottom - last };
  const params = { ...call.params, axes: axes.with(0, band), wholeAxes: axes };
  return { ...withImages(call, 2, [first, band.input], [start, band.output]), params };
}

/** The `split` of a convolution: by images, and if a few of those are still long, by bands of rows or by filters. */
export function splitConvolution<Params extends Part>(call: Call<Params>): Call<Params>[] {
  const [x, weights] = call.inputs;
  const { transposed, axes } = call.params;
  const places = sizeOf(axes.map(({ output }) => output));
  const workOf = (images: number): number => images * places * weights.layout.size;
  const [images] = x.layout.shape;
  const [rows] = axes;
  return rangesFor(workOf(images), images, Math.ceil(FEWEST_PLACES / places)).flatMap((range) => {
    const part = withImages(call, 0, range);
    // A band of nothing but padding would have no input.
    const canBand = Math.max(rows.before, rows.after) < spanOf(rows);
    const units = transposed ? weights.layout.shape[1] : canBand ? Math.floor(rows.output / FEWEST_PLACES) : 1;
    const pieces = rangesFor(workOf(range[1]), units, 1);
    if (pieces.length === 1) return part;
    return pieces.map(([start, count], index) => {
      if (transposed) return { ...part, params: { ...part.params, share: [index, pieces.length] } };
      return bandOf(part, start * FEWEST_PLACES, start + count < units ? (start + count) * FEWEST_PLACES : rows.output);
    });
  });
}

/** Lends `use` packed copies of a band's input and result, which are not packed where they lie. */
export function withPackedBand(caller: string, y: Region, x: Region, use: (y: Region, x: Region) => void): void {
  withTemporary(x.type, packedLayout(x.layout.shape), (input) =>
    withTemporary(y.type, packedLayout(y.layout.shape), (result) => {
      copyRegion(caller, input, x);
      use(result, input);
      copyRegion(caller, y, result);
    }),
  );
}
