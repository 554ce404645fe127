// A walk over the windows of images whose channels come last, which says where the pixel under each tap lies.
import { scratch, scratchRecord } from "../heap/scratch";
import { Axis, tapOffsets, Window } from "../nn/window";

/** How many bytes may be read past the channels of any tap's pixel. */
const SLACK: u32 = 16;

// @inline
function fits(axis: Axis, place: u32): bool {
  return axis.locate(place, 0) < axis.input && axis.locate(place, axis.kernel - 1) < axis.input;
}

/**
 * The pixel under a tap is at `base` plus its word in `offsets`, in arithmetic that wraps. A tap outside the image is
 * sent to a pixel of padding, and one at the end of the array to a copy that has `SLACK`. The last word is repeated.
 */
@unmanaged
export class Taps {
  base: usize;
  offsets: usize;
  /** Whether every tap is at its true place, so that neighbours in the image are neighbours in memory. */
  isInside: bool;
  /** The window's place among the outputs. */
  z: u32;
  y: u32;
  x: u32;
  window: Window;
  channels: u32;
  image: usize;
  padding: usize;
  /** From where a pixel is too near the end of the array, and the copy of all that follows. */
  tailStart: usize;
  copy: usize;
  innerOffsets: usize;
  edgeOffsets: usize;
  /** From the first tap to the last. */
  span: usize;
  /** Up to this place along the row, each window is the one before moved on by `step` bytes. */
  runEnd: u32;
  step: usize;

  /** Moves to the next output, which at first is the one that it was made for. */
  @inline advance(): void {
    if (++this.x < this.runEnd) this.base += this.step;
    else this.locate();
  }

  private locate(): void {
    const window = this.window;
    if (this.x === window.x.output) this.startRow();
    const line = window.z.locate(this.z, 0) * window.y.input + window.y.locate(this.y, 0);
    this.base = this.image + (line * window.x.input + window.x.locate(this.x, 0)) * this.channels;
    const isWithin = fits(window.x, this.x) && fits(window.y, this.y) && fits(window.z, this.z);
    this.isInside = isWithin && this.base + this.span < this.tailStart;
    this.offsets = this.isInside ? this.innerOffsets : this.listEdge();
    this.runEnd = 0;
    if (!this.isInside) return;
    const inRow = (window.x.input - 1 - window.x.locate(this.x, window.x.kernel - 1)) / window.x.stride;
    const inArray = (this.tailStart - 1 - this.base - this.span) / this.step;
    this.runEnd = min(this.x + 1 + min(inRow, u32(inArray)), window.x.output);
  }

  private startRow(): void {
    this.x = 0;
    if (++this.y < this.window.y.output) return;
    this.y = 0;
    if (++this.z < this.window.z.output) return;
    this.z = 0;
    this.image += this.window.inputs * this.channels;
  }

  private listEdge(): usize {
    const window = this.window;
    const base = this.base;
    const outside = this.padding - base;
    const width = window.x.input;
    let to = this.edgeOffsets;
    let from = this.innerOffsets;
    for (let z: u32 = 0; z < window.z.kernel; z++) {
      for (let y: u32 = 0; y < window.y.kernel; y++) {
        const hasRow = window.z.locate(this.z, z) < window.z.input && window.y.locate(this.y, y) < window.y.input;
        let x = window.x.locate(this.x, 0);
        for (const end = to + window.x.kernel * 4; to < end; to += 4, from += 4, x += window.x.dilation) {
          let offset = load<usize>(from);
          if (!hasRow || x >= width) offset = outside;
          else if (base + offset >= this.tailStart) offset += this.copy - this.tailStart;
          store<usize>(to, offset);
        }
      }
    }
    store<usize>(to, load<usize>(to - 4));
    return this.edgeOffsets;
  }
}

/** A record in this thread's scratch. Outputs are counted through the `images`, and padding holds the byte `fill`. */
export function tapsFrom(output: u32, window: Window, images: u32, channels: u32, x: usize, fill: u8): Taps {
  const taps = scratchRecord<Taps>();
  const count = window.taps;
  const row = window.x.input * channels;
  const bytes = images * window.inputs * channels;
  const near = min(bytes, channels + SLACK);
  const line = output / window.x.output;
  const plane = line / window.y.output;
  taps.window = window;
  taps.channels = channels;
  taps.runEnd = 0;
  // A stride that is longer than the input is never taken inside it.
  taps.step = min(window.x.stride, window.x.input) * channels;
  taps.x = (output % window.x.output) - 1;
  taps.y = line % window.y.output;
  taps.z = plane % window.z.output;
  taps.image = x + (plane / window.z.output) * window.inputs * channels;
  taps.padding = scratch(channels + SLACK);
  memory.fill(taps.padding, fill, channels + SLACK);
  taps.tailStart = x + bytes - near;
  taps.copy = scratch(near + SLACK);
  memory.copy(taps.copy, taps.tailStart, near);
  taps.edgeOffsets = scratch(u64(count) * 4 + 4);
  taps.innerOffsets = scratch(u64(count) * 4 + 4);
  memory.copy(taps.innerOffsets, tapOffsets(window, 1, 0, row * window.y.input, row, channels), count * 4);
  taps.span = load<usize>(taps.innerOffsets + (count - 1) * 4);
  store<usize>(taps.innerOffsets + count * 4, taps.span);
  return taps;
}
