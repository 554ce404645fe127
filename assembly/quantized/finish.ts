// The last step of an integer layer, while its sums are still in the cache: they stay int32, or become float32 or bytes.
import { TypeCode } from "../abi/core";
import { Curve } from "../abi/nn";
import { Activation, activate } from "../nn/activation";
import { storeUpTo } from "../simd/access";
import { flipOf, ROUNDER, shiftFor, storeBytes, toBytes } from "./bytes";

/** A row of sums is read this many at a time, past its end if need be. So are the numbers for each column. */
export const FINISHED_COLUMNS: u32 = 16;
/** And this many rows may be read past the last. */
export const SPARE_ROWS: u32 = 3;

// @inline
function scaled(sums: v128, factors: v128): v128 {
  return f32x4.mul(f32x4.convert_i32x4_s(sums), factors);
}

// @inline
function bounded(sums: v128, factors: v128, biases: v128, low: v128, high: v128): v128 {
  return f32x4.pmin(f32x4.pmax(f32x4.add(scaled(sums, factors), biases), low), high);
}

/** Writes `bytes` of each of up to four columns of sums as a row. Those rows are `plane` bytes apart. */
// @inline
function transposeColumns(to: usize, plane: usize, bytes: usize, columns: u32, from: usize, pitch: usize): void {
  for (const end = to + bytes; to < end; to += 16, from += 4 * pitch) {
    const a = v128.load(from);
    const b = v128.load(from + pitch);
    const c = v128.load(from + 2 * pitch);
    const d = v128.load(from + 3 * pitch);
    const lowFirst = v128.shuffle<u32>(a, b, 0, 4, 1, 5);
    const lowSecond = v128.shuffle<u32>(c, d, 0, 4, 1, 5);
    const highFirst = v128.shuffle<u32>(a, b, 2, 6, 3, 7);
    const highSecond = v128.shuffle<u32>(c, d, 2, 6, 3, 7);
    storeUpTo<f32>(to, end - to, v128.shuffle<u64>(lowFirst, lowSecond, 0, 2));
    if (columns > 1) storeUpTo<f32>(to + plane, end - to, v128.shuffle<u64>(lowFirst, lowSecond, 1, 3));
    if (columns > 2) storeUpTo<f32>(to + 2 * plane, end - to, v128.shuffle<u64>(highFirst, highSecond, 0, 2));
    if (columns > 3) storeUpTo<f32>(to + 3 * plane, end - to, v128.shuffle<u64>(highFirst, highSecond, 1, 3));
  }
}

@unmanaged
export class Finish {
  type: TypeCode;
  /** Elements from one row of the result to the next. */
  pitch: u32;
  /** Unless it is zero, the result is int32 with its channels first, and this many pixels in an image. */
  pixels: u32;
  y: usize;
  /** A float32 for each of the weights' padded columns. Only floats have biases. */
  factors: usize;
  biases: usize;
  /** That of bytes is a `Clip`, whose bounds are in steps from the zero point. */
  activation: Activation;
  /** Unsigned. */
  zero: i32;

  /** Writes `rows` by `columns` elements from the element `first` on. `column` is the first one's among the weights. */
  apply(first: u32, rows: u32, columns: u32, column: u32, sums: usize, pitch: usize): void {
    if (this.pixels) this.keepByChannel(first / this.pitch, first % this.pitch, rows, columns, sums, pitch);
    else if (this.type === TypeCode.Int32) this.keep(this.y + first * 4, rows, columns * 4, sums, pitch);
    else if (this.type === TypeCode.Float32) this.toFloats(this.y + first * 4, rows, columns, column, sums, pitch);
    else this.requantize(this.y + first, rows, columns, column, sums, pitch);
  }

  private keep(to: usize, rows: u32, bytes: usize, sums: usize, pitch: usize): void {
    for (; rows > 0; rows--, to += this.pitch * 4, sums += pitch) {
      for (let at: usize = 0; at < bytes; at += 16) storeUpTo<f32>(to + at, bytes - at, v128.load(sums + at));
    }
  }

  private keepByChannel(pixel: u32, channel: u32, rows: u32, columns: u32, sums: usize, pitch: usize): void {
    const plane = this.pixels * 4;
    let place = pixel % this.pixels;
    let image = this.y + ((pixel / this.pixels) * this.pitch + channel) * plane;
    for (; rows > 0; place = 0, image += this.pitch * plane) {
      const count = min(rows, this.pixels - place);
      for (let left: u32 = 0; left < columns; left += 4) {
        transposeColumns(image + left * plane + place * 4, plane, count * 4, columns - left, sums + left * 4, pitch);
      }
      rows -= count;
      sums += count * pitch;
    }
  }

  private toFloats(to: usize, rows: u32, columns: u32, column: u32, sums: usize, pitch: usize): void {
    const activation = this.activation;
    const clips = activation.curve === Curve.Clip;
    const low = f32x4.splat(clips ? f32(activation.alpha) : -Infinity);
    const high = f32x4.splat(clips ? f32(activation.beta) : Infinity);
    const factors = this.factors + column * 4;
    const biases = this.biases + column * 4;
    const bytes = columns * 4;
    for (; rows > 0; rows--, to += this.pitch * 4, sums += pitch) {
      let at: usize = 0;
      for (; at + 64 <= bytes; at += 64) {
        const from = sums + at;
        const factor = factors + at;
        const bias = biases + at;
        const target = to + at;
        v128.store(target, bounded(v128.load(from), v128.load(factor), v128.load(bias), low, high));
        v128.store(target, bounded(v128.load(from, 16), v128.load(factor, 16), v128.load(bias, 16), low, high), 16);
        v128.store(target, bounded(v128.load(from, 32), v128.load(factor, 32), v128.load(bias, 32), low, high), 32);
        v128.store(target, bounded(v128.load(from, 48), v128.load(factor, 48), v128.load(bias, 48), low, high), 48);
      }
      for (; at < bytes; at += 16) {
        const floats = bounded(v128.load(sums + at), v128.load(factors + at), v128.load(biases + at), low, high);
        storeUpTo<f32>(to + at, bytes - at, floats);
      }
      if (!clips) activate(TypeCode.Float32, changetype<usize>(activation), columns, to, to);
    }
  }

  private requantize(to: usize, rows: u32, columns: u32, column: u32, sums: usize, pitch: usize): void {
    const least = f32x4.splat(f32(this.activation.alpha));
    const most = i8x16.splat(i8(i32(this.activation.beta) + this.zero));
    const flips = i8x16.splat(i8(flipOf(this.type)));
    const rounder = f32x4.splat(ROUNDER);
    const shift = shiftFor(this.zero);
    const step = this.pitch;
    for (let left: u32 = 0; left < columns; left += FINISHED_COLUMNS) {
      const factors = this.factors + (column + left) * 4;
      const first = v128.load(factors);
      const second = v128.load(factors, 16);
      const third = v128.load(factors, 32);
      const fourth = v128.load(factors, 48);
      for (
        let from = sums + left * 4, end = from + rows * pitch, at = to + left;
        from < end;
        from += pitch, at += step
      ) {
        const a = scaled(v128.load(from), first);
        const b = scaled(v128.load(from, 16), second);
        const c = scaled(v128.load(from, 32), third);
        const d = scaled(v128.load(from, 48), fourth);
        storeBytes(at, columns - left, v128.xor(i8x16.min_u(toBytes(a, b, c, d, least, rounder, shift), most), flips));
      }
    }
  }
}
