// The first part of a step: gradients[output][input] = h·o.
import { relaxedMultiplyAdd } from "../simd/lanes";
import { Step } from "./step-record";

/** Lane `i` is the sum of the four float32 lanes of the `i`-th argument. */
// @inline
function sumsOfFour(a: v128, b: v128, c: v128, d: v128): v128 {
  const ab = f32x4.add(v128.shuffle<f32>(a, b, 0, 4, 1, 5), v128.shuffle<f32>(a, b, 2, 6, 3, 7));
  const cd = f32x4.add(v128.shuffle<f32>(c, d, 0, 4, 1, 5), v128.shuffle<f32>(c, d, 2, 6, 3, 7));
  return f32x4.add(v128.shuffle<f64>(ab, cd, 0, 2), v128.shuffle<f64>(ab, cd, 1, 3));
}

/** The same for two float64 lanes. */
// @inline
function sumsOfTwo(a: v128, b: v128): v128 {
  return f64x2.add(v128.shuffle<f64>(a, b, 0, 2), v128.shuffle<f64>(a, b, 1, 3));
}

/**
 * Stores h·p, h·q and h·r at `to`, and a fourth number that means nothing. Even and odd vectors are summed apart, since
 * three sums alone would wait on each other.
 */
// @inline
function dotThree<T>(h: usize, p: usize, q: usize, r: usize, bytes: usize, to: usize): void {
  let evenP = i32x4.splat(0);
  let evenQ = evenP;
  let evenR = evenP;
  let oddP = evenP;
  let oddQ = evenP;
  let oddR = evenP;
  let at: usize = 0;
  for (const pairs = bytes & ~31; at < pairs; at += 32) {
    const even = v128.load(h + at);
    const odd = v128.load(h + at, 16);
    evenP = relaxedMultiplyAdd<T>(even, v128.load(p + at), evenP);
    oddP = relaxedMultiplyAdd<T>(odd, v128.load(p + at, 16), oddP);
    evenQ = relaxedMultiplyAdd<T>(even, v128.load(q + at), evenQ);
    oddQ = relaxedMultiplyAdd<T>(odd, v128.load(q + at, 16), oddQ);
    evenR = relaxedMultiplyAdd<T>(even, v128.load(r + at), evenR);
    oddR = relaxedMultiplyAdd<T>(odd, v128.load(r + at, 16), oddR);
  }
  if (bytes & 16) {
    const even = v128.load(h + at);
    evenP = relaxedMultiplyAdd<T>(even, v128.load(p + at), evenP);
    evenQ = relaxedMultiplyAdd<T>(even, v128.load(q + at), evenQ);
    evenR = relaxedMultiplyAdd<T>(even, v128.load(r + at), evenR);
    at += 16;
  }
  for (; at < bytes; at += sizeof<T>()) {
    const element = v128.load_zero<T>(h + at);
    oddP = relaxedMultiplyAdd<T>(element, v128.load_zero<T>(p + at), oddP);
    oddQ = relaxedMultiplyAdd<T>(element, v128.load_zero<T>(q + at), oddQ);
    oddR = relaxedMultiplyAdd<T>(element, v128.load_zero<T>(r + at), oddR);
  }
  const withP = v128.add<T>(evenP, oddP);
  const withQ = v128.add<T>(evenQ, oddQ);
  const withR = v128.add<T>(evenR, oddR);
  if (sizeof<T>() === 4) {
    v128.store(to, sumsOfFour(withP, withQ, withR, withR));
  } else {
    v128.store(to, sumsOfTwo(withP, withQ));
    v128.store(to, sumsOfTwo(withR, withR), 16);
  }
}

/** The last output stands in for those that a set of three lacks. */
export function takeDotsOfOne<T>(step: Step, input: usize): void {
  const last = step.outputCount - 1;
  for (let first: u32 = 0; first <= last; first += 3) {
    const q = step.output(min(first + 1, last));
    const r = step.output(min(first + 2, last));
    dotThree<T>(input, step.output(first), q, r, step.rowBytes, step.gradients + first * sizeof<T>());
  }
}

/** Stores at `to` the dot products of `size` float32 inputs with `p`, then with `q`, as a whole vector each. */
// @inline
function dotGroup(size: u32, inputs: usize, p: usize, q: usize, bytes: usize, to: usize): void {
  const h0 = load<usize>(inputs);
  const h1 = load<usize>(inputs, 4);
  const h2 = size > 2 ? load<usize>(inputs, 8) : h0;
  const h3 = size > 3 ? load<usize>(inputs, 12) : h0;
  let p0 = i32x4.splat(0);
  let p1 = p0;
  let p2 = p0;
  let p3 = p0;
  let q0 = p0;
  let q1 = p0;
  let q2 = p0;
  let q3 = p0;
  let at: usize = 0;
  for (const vectors = bytes & ~15; at < vectors; at += 16) {
    const x = v128.load(p + at);
    const y = v128.load(q + at);
    let h = v128.load(h0 + at);
    p0 = relaxedMultiplyAdd<f32>(h, x, p0);
    q0 = relaxedMultiplyAdd<f32>(h, y, q0);
    h = v128.load(h1 + at);
    p1 = relaxedMultiplyAdd<f32>(h, x, p1);
    q1 = relaxedMultiplyAdd<f32>(h, y, q1);
    if (size > 2) {
      h = v128.load(h2 + at);
      p2 = relaxedMultiplyAdd<f32>(h, x, p2);
      q2 = relaxedMultiplyAdd<f32>(h, y, q2);
    }
    if (size > 3) {
      h = v128.load(h3 + at);
      p3 = relaxedMultiplyAdd<f32>(h, x, p3);
      q3 = relaxedMultiplyAdd<f32>(h, y, q3);
    }
  }
  let withP = sumsOfFour(p0, p1, p2, p3);
  let withQ = sumsOfFour(q0, q1, q2, q3);
  for (; at < bytes; at += 4) {
    const h = f32x4(load<f32>(h0 + at), load<f32>(h1 + at), load<f32>(h2 + at), load<f32>(h3 + at));
    withP = relaxedMultiplyAdd<f32>(h, v128.load32_splat(p + at), withP);
    withQ = relaxedMultiplyAdd<f32>(h, v128.load32_splat(q + at), withQ);
  }
  v128.store(to, withP);
  v128.store(to + size * 4, withQ);
}

/** For a constant `size` from 2 to 4. It fills `groupSigns` too. Each store's spare lanes fall under the next. */
// @inline
export function takeDotsOfGroup(size: u32, step: Step, inputs: usize): void {
  const last = step.outputCount - 1;
  for (let first: u32 = 0; first <= last; first += 2) {
    const second = min(first + 1, last);
    const place = first * size * 4;
    v128.store(step.groupSigns + place, v128.load32_splat(step.signs + first * 4));
    v128.store(step.groupSigns + place + size * 4, v128.load32_splat(step.signs + second * 4));
    dotGroup(size, inputs, step.output(first), step.output(second), step.rowBytes, step.gradients + place);
  }
}
