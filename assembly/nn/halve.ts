// The commonest max pooling, of 2 by 2 windows that tile a float32 plane. It goes straight from `x` to `y`, which are
// packed and apart, and gives what `poolPlanes` would.
import { TypeCode } from "../abi/core";
import { forEachRange } from "../jobs/work";
import { evens, odds } from "../simd/access";
import { Layer } from "./layer";
import { maxWithNan } from "./stencil";
import { Axis } from "./window";

// @inline
function isHalved(axis: Axis): bool {
  return axis.kernel === 2 && axis.stride === 2 && axis.dilation === 1;
}

export function suitsHalving(layer: Layer): bool {
  const window = layer.window;
  const isTiled = window.z.input === 1 && isHalved(window.y) && isHalved(window.x) && !window.touchesPadding;
  return layer.type === TypeCode.Float32 && isTiled && window.x.output >= 4;
}

/** The maxima of four windows, whose rows start at `top` and `bottom`. */
// @inline
function maximaOfFour(top: usize, bottom: usize): v128 {
  const low = maxWithNan<f32>(v128.load(top), v128.load(bottom));
  const high = maxWithNan<f32>(v128.load(top, 16), v128.load(bottom, 16));
  return maxWithNan<f32>(evens(low, high), odds(low, high));
}

function halveRange(context: usize, first: u32, end: u32): void {
  const layer = changetype<Layer>(context);
  const window = layer.window;
  const inputPitch = window.x.input * 4;
  const pitch = window.x.output * 4;
  const rows = window.y.output;
  // A row's last vector overlaps the one before, so there is no tail.
  const last = pitch - 16;
  let to = layer.y + first * rows * pitch;
  for (let plane = first; plane < end; plane++) {
    let top = layer.x + plane * window.y.input * inputPitch;
    for (let row: u32 = 0; row < rows; row++, top += 2 * inputPitch, to += pitch) {
      const bottom = top + inputPitch;
      for (let at: usize = 0; at < last; at += 16) v128.store(to + at, maximaOfFour(top + 2 * at, bottom + 2 * at));
      v128.store(to + last, maximaOfFour(top + 2 * last, bottom + 2 * last));
    }
  }
}

/** For a layer that `suitsHalving`, with one plane in each image. */
export function halvePlanes(layer: Layer): void {
  forEachRange(halveRange, changetype<usize>(layer), layer.images, u64(layer.window.outputs) * 6);
}
