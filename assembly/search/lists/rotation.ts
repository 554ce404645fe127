// One fixed rotation that spreads a vector evenly over its coordinates, so that none is too large for a byte and each
// sign says as much as any other. It is two rounds of sign flips and a Hadamard transform. Files depend on it.
import { Index } from "./records";

const ROUNDS: u32 = 2;
const HALF_ROOT: f32 = 0.70710678;

function flipSigns(vector: usize, bytes: u32, round: u32): void {
  for (let at: u32 = 0; at < bytes; at += 16) {
    let hash = (at + round + 1) * 0x9e3779b1;
    hash = (hash ^ (hash >> 15)) * 0x85ebca6b;
    const signs = v128.and(i32x4.mul(i32x4.splat(hash), i32x4(1, 2, 4, 8)), f32x4.splat(-0));
    v128.store(vector + at, v128.xor(v128.load(vector + at), signs));
  }
}

/** The transform of each four neighbours. */
function mixLanes(vector: usize, bytes: u32): void {
  for (let at: u32 = 0; at < bytes; at += 16) {
    const x = v128.load(vector + at);
    const y = f32x4.add(v128.shuffle<f32>(x, x, 1, 0, 3, 2), f32x4.mul(x, f32x4(1, -1, 1, -1)));
    const z = f32x4.add(v128.shuffle<f32>(y, y, 2, 3, 0, 1), f32x4.mul(y, f32x4(1, 1, -1, -1)));
    v128.store(vector + at, f32x4.mul(z, f32x4.splat(0.5)));
  }
}

/** (a, b) becomes (a + b, a - b) / √2. Where the width is no power of two, some have no partner and stay. */
function mixPairs(vector: usize, bytes: u32, gap: u32): void {
  for (let at: u32 = 0; at + gap < bytes; at = ((at | gap) + 16) & ~gap) {
    const a = f32x4.mul(v128.load(vector + at), f32x4.splat(HALF_ROOT));
    const b = f32x4.mul(v128.load(vector + at + gap), f32x4.splat(HALF_ROOT));
    v128.store(vector + at, f32x4.add(a, b));
    v128.store(vector + at + gap, f32x4.sub(a, b));
  }
}

/** Brings those that had no partner to the front, for the next round. */
function reverse(vector: usize, bytes: u32): void {
  for (let low = vector, high = vector + bytes - 16; low < high; low += 16, high -= 16) {
    const held = v128.load(low);
    v128.store(low, v128.load(high));
    v128.store(high, held);
  }
}

function addOrigin(index: Index, vector: usize, weight: f32): void {
  const origin = index.origin;
  for (let at: u32 = 0, bytes = index.dim * 4; at < bytes; at += 4)
    store<f32>(vector + at, load<f32>(vector + at) + weight * load<f32>(origin + at));
}

/** From `dim` float32 to `width` in the index's own coordinates. The origin is subtracted only from a position. */
export function rotate(index: Index, given: usize, vector: usize, isPosition: bool): void {
  const bytes = index.width * 4;
  memory.copy(vector, given, index.dim * 4);
  memory.fill(vector + index.dim * 4, 0, bytes - index.dim * 4);
  if (isPosition) addOrigin(index, vector, -1);
  for (let round: u32 = 0; round < ROUNDS; round++) {
    flipSigns(vector, bytes, round);
    mixLanes(vector, bytes);
    for (let gap: u32 = 16; gap < bytes; gap <<= 1) mixPairs(vector, bytes, gap);
    reverse(vector, bytes);
  }
}

/** Undoes `rotate` for a position, in place. Each of its steps is its own inverse. */
export function rotateBack(index: Index, vector: usize): void {
  const bytes = index.width * 4;
  for (let round = ROUNDS; round > 0; round--) {
    reverse(vector, bytes);
    for (let gap: u32 = 1 << (31 - clz(bytes - 1)); gap >= 16; gap >>= 1) mixPairs(vector, bytes, gap);
    mixLanes(vector, bytes);
    flipSigns(vector, bytes, round - 1);
  }
  addOrigin(index, vector, 1);
}
