// The first half of max pooling: the maxima down the rows under each window. Only a slide along each row is then left.

import { loadUpTo, storeUpTo } from "../simd/access";
import { splat } from "../simd/lanes";
import { maxWithNan } from "./stencil";
import { Window } from "./window";

/** `to` is the greatest of three rows, any of which may be `to` itself. */
function maxOfRows<T>(bytes: usize, to: usize, a: usize, b: usize, c: usize): void {
  let at: usize = 0;
  for (; at + 32 <= bytes; at += 32) {
    const low = maxWithNan<T>(maxWithNan<T>(v128.load(a + at), v128.load(b + at)), v128.load(c + at));
    const high = maxWithNan<T>(maxWithNan<T>(v128.load(a + at, 16), v128.load(b + at, 16)), v128.load(c + at, 16));
    v128.store(to + at, low);
    v128.store(to + at, high, 16);
  }
  for (; at < bytes; at += 16) {
    const left = bytes - at;
    const pair = maxWithNan<T>(loadUpTo<T>(a + at, left), loadUpTo<T>(b + at, left));
    storeUpTo<T>(to + at, left, maxWithNan<T>(pair, loadUpTo<T>(c + at, left)));
  }
}

/** Writes whole vectors. */
export function fillLowest<T>(to: usize, bytes: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) v128.store(to + at, splat<T>(-Infinity));
}

/**
 * Gives a box a row for each of `rows` rows of the result, from `top` in slice `z`. They are as wide as the windows
 * reach, and their padding, which is -Infinity already, is not written. `from` is the plane.
 */
export function maxDownColumns<T>(window: Window, box: usize, from: usize, z: u32, top: u32, rows: u32): void {
  const inputPitch = window.x.input * sizeof<T>();
  const pitch = window.x.reach(window.x.output) * sizeof<T>();
  const margin = min(window.x.before * sizeof<T>(), pitch);
  const kept = min(inputPitch, pitch - margin);
  for (let y = top, to = box + margin; y < top + rows; y++, to += pitch) {
    // Up to two rows wait for a third, so that the box is written a half or a third as often.
    let first: usize = 0;
    let second: usize = 0;
    for (let deep: u32 = 0; deep < window.z.kernel; deep++) {
      const slice = window.z.locate(z, deep);
      for (let down: u32 = 0; slice < window.z.input && down < window.y.kernel; down++) {
        const line = window.y.locate(y, down);
        if (line >= window.y.input) continue;
        const row = from + (slice * window.y.input + line) * inputPitch;
        if (!first) first = row;
        else if (!second) second = row;
        else {
          maxOfRows<T>(kept, to, first, second, row);
          first = to;
          second = 0;
        }
      }
    }
    if (!first) for (let at: usize = 0; at < kept; at += sizeof<T>()) store<T>(to + at, <T>-Infinity);
    else if (second || first !== to) maxOfRows<T>(kept, to, first, first, second ? second : first);
  }
}
