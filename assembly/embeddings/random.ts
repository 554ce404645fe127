// Counter-based random numbers (SplitMix64). Any piece of work can derive a stream of its own from its place in the
// run, which is what makes training independent of who does which piece.

export const GOLDEN_STEP: u64 = 0x9e3779b97f4a7c15;

/** The random bits of a state. Advance the state by `GOLDEN_STEP` for the next. */
// @inline
export function scramble(state: u64): u64 {
  const once = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
  const twice = (once ^ (once >> 27)) * 0x94d049bb133111eb;
  return twice ^ (twice >> 31);
}

/** The first state of the stream named `name` under `parent`. */
export function deriveStream(parent: u64, name: u32): u64 {
  return scramble(scramble(parent + GOLDEN_STEP) + name);
}

/** An integer below `bound`, from the low half of `bits`. */
// @inline
export function below(bits: u64, bound: u32): u32 {
  return u32((u64(u32(bits)) * bound) >> 32);
}

/** Fills `count` float32 values with noise between plus and minus `1 / divisor`, as a table starts. */
export function fillWithNoise(to: usize, count: u32, divisor: f64, stream: u64): void {
  for (let index: u32 = 0; index < count; index++) {
    stream += GOLDEN_STEP;
    store<f32>(to + index * 4, f32(f64(i32(scramble(stream))) / 2147483648 / divisor));
  }
}
