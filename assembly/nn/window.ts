// A window that slides over planes of up to three axes. A plane is one channel of one image.
import { WindowAxis } from "../abi/nn";
import { scratch } from "../heap/scratch";

@unmanaged
export class Axis {
  @inline private word(name: WindowAxis): u32 {
    return load<u32>(changetype<usize>(this) + name * 4);
  }

  @inline get input(): u32 {
    return this.word(WindowAxis.Input);
  }

  @inline get output(): u32 {
    return this.word(WindowAxis.Output);
  }

  @inline get kernel(): u32 {
    return this.word(WindowAxis.Kernel);
  }

  @inline get stride(): u32 {
    return this.word(WindowAxis.Stride);
  }

  @inline get dilation(): u32 {
    return this.word(WindowAxis.Dilation);
  }

  @inline get before(): u32 {
    return this.word(WindowAxis.Before);
  }

  @inline get after(): u32 {
    return this.word(WindowAxis.After);
  }

  /** How much of the padded input lies under `outputs` neighbouring windows. */
  @inline reach(outputs: u32): u32 {
    return (outputs - 1) * this.stride + (this.kernel - 1) * this.dilation + 1;
  }

  /** Where a tap of the window at `place` falls. Outside the input, it is `input` or more. */
  @inline locate(place: u32, tap: u32): u32 {
    return place * this.stride + tap * this.dilation - this.before;
  }

  /** How many taps of the window at `place` lie in the input or, if `countsPadding`, in the padded input. */
  countTaps(place: u32, countsPadding: bool): u32 {
    const before = countsPadding ? this.before : 0;
    const extent = before + this.input + (countsPadding ? this.after : 0);
    let count: u32 = 0;
    for (let tap: u32 = 0; tap < this.kernel; tap++) count += u32(this.locate(place, tap) + before < extent);
    return count;
  }

  @inline get touchesPadding(): bool {
    return this.before > 0 || this.reach(this.output) > this.input;
  }
}

@unmanaged
export class Window {
  @inline get z(): Axis {
    return changetype<Axis>(this);
  }

  @inline get y(): Axis {
    return changetype<Axis>(changetype<usize>(this) + WindowAxis.Words * 4);
  }

  @inline get x(): Axis {
    return changetype<Axis>(changetype<usize>(this) + WindowAxis.Words * 8);
  }

  get inputs(): u32 {
    return this.z.input * this.y.input * this.x.input;
  }

  get outputs(): u32 {
    return this.z.output * this.y.output * this.x.output;
  }

  get taps(): u32 {
    return this.z.kernel * this.y.kernel * this.x.kernel;
  }

  get touchesPadding(): bool {
    return this.z.touchesPadding || this.y.touchesPadding || this.x.touchesPadding;
  }

  /** Whether the kernel is 3 by 3, without dilation, and has one stride both ways. */
  get isThreeByThree(): bool {
    const y = this.y;
    const x = this.x;
    return (
      y.kernel === 3 &&
      x.kernel === 3 &&
      this.z.kernel === 1 &&
      y.dilation === 1 &&
      x.dilation === 1 &&
      x.stride === y.stride
    );
  }
}

/** A table in scratch: for each of `planes` planes, how many bytes each tap lies from the very first. */
export function tapOffsets(window: Window, planes: u32, plane: usize, slice: usize, row: usize, width: usize): usize {
  const taps = window.taps;
  const table = scratch(u64(planes) * taps * 4);
  let at = table;
  for (let z: u32 = 0; z < window.z.kernel; z++) {
    for (let y: u32 = 0; y < window.y.kernel; y++) {
      const start = z * window.z.dilation * slice + y * window.y.dilation * row;
      for (let x: u32 = 0; x < window.x.kernel; x++, at += 4) store<u32>(at, start + x * window.x.dilation * width);
    }
  }
  for (let earlier = table, end = table + planes * taps * 4; at < end; at += 4, earlier += 4) {
    store<u32>(at, load<u32>(earlier) + plane);
  }
  return table;
}

/** How many bytes `padBox` may write past the end of its box. */
export const BOX_SLACK: u32 = 16;

/**
 * Copies a box of a padded plane, so that windows need no checks of bounds. It is `slices` by `rows` from `front` and
 * `top`, and as wide as the windows reach. `from` is the plane itself, without its padding of zeros.
 */
export function padBox(
  window: Window,
  width: usize,
  to: usize,
  from: usize,
  front: u32,
  slices: u32,
  top: u32,
  rows: u32,
): void {
  const fill = i32x4.splat(0);
  const height = window.y.input;
  const inputPitch = window.x.input * width;
  const pitch = window.x.reach(window.x.output) * width;
  const margin = min(window.x.before * width, pitch);
  const kept = min(inputPitch, pitch - margin);
  for (let z = front - window.z.before; slices > 0; slices--, z++) {
    const heightHere = z < window.z.input ? height : 0;
    for (let y = top - window.y.before, left = rows; left > 0; left--, y++, to += pitch) {
      let done: usize = 0;
      if (y < heightHere) {
        for (; done < margin; done += 16) v128.store(to + done, fill);
        copyRow(to + margin, from + (z * height + y) * inputPitch, kept);
        done = margin + kept;
      }
      for (; done < pitch; done += 16) v128.store(to + done, fill);
    }
  }
}

/** Rows are many and short, so that even a call for each would show. */
// @inline
function copyRow(to: usize, from: usize, bytes: usize): void {
  let at: usize = 0;
  for (; at + 32 <= bytes; at += 32) {
    v128.store(to + at, v128.load(from + at));
    v128.store(to + at, v128.load(from + at, 16), 16);
  }
  if (bytes & 16) v128.store(to + at, v128.load(from + at));
  if (bytes & 8) store<u64>(to + (bytes & ~15), load<u64>(from + (bytes & ~15)));
  if (bytes & 4) store<u32>(to + bytes - 4, load<u32>(from + bytes - 4));
}
