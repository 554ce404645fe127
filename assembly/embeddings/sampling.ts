// Which words are trained on, and which are drawn as negatives.
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { power } from "../simd/power";
import { below } from "./random";

/** A probability as a chance in 2^32. The conversion saturates. */
function chanceOf(probability: f64): u32 {
  return u32(probability * 4294967296);
}

/** word2vec's subsampling: a word that is more than `threshold` occurrences common is kept less often. */
export function buildKeepChances(to: usize, counts: usize, size: u32, threshold: f64): void {
  for (let word: u32 = 0; word < size; word++) {
    const ratio = threshold / load<f64>(counts + word * 8);
    store<u32>(to + word * 4, chanceOf(threshold > 0 ? sqrt(ratio) + ratio : 1));
  }
}

/**
 * Builds an alias table, two u32 for each of `size` float64 counts, that draws a word in proportion to its count to
 * the power `exponent`. A column keeps its own word with the chance in its first u32, or else gives that in its second.
 */
export function buildSampler(to: usize, counts: usize, size: u32, exponent: f64): void {
  const mark = scratchMark();
  const weights = scratch(u64(size) * 8);
  for (let word: u32 = 0; word < size; word += 2) {
    const pair = f64x2(load<f64>(counts + word * 8), load<f64>(counts + min(word + 1, size - 1) * 8));
    v128.store(weights + word * 8, power<f64>(pair, f64x2.splat(exponent)));
  }
  let total: f64 = 0;
  for (let word: u32 = 0; word < size; word++) total += load<f64>(weights + word * 8);
  // Light columns stack up from the start of `pending`, and heavy ones down from its end.
  const pending = scratch(u64(size) * 4);
  let lights: u32 = 0;
  let firstHeavy = size;
  for (let word: u32 = 0; word < size; word++) {
    const weight = (load<f64>(weights + word * 8) / total) * size;
    store<f64>(weights + word * 8, weight);
    store<u32>(pending + (weight < 1 ? lights++ : --firstHeavy) * 4, word);
    store<u32>(to + word * 8, 0);
    store<u32>(to + word * 8, word, 4);
  }
  while (lights > 0 && firstHeavy < size) {
    const light = load<u32>(pending + --lights * 4);
    const heavy = load<u32>(pending + firstHeavy * 4);
    const share = load<f64>(weights + light * 8);
    store<u32>(to + light * 8, chanceOf(share));
    store<u32>(to + light * 8, heavy, 4);
    const left = load<f64>(weights + heavy * 8) - (1 - share);
    store<f64>(weights + heavy * 8, left);
    if (left >= 1) continue;
    firstHeavy++;
    store<u32>(pending + lights++ * 4, heavy);
  }
  releaseScratch(mark);
}

// @inline
export function drawWord(sampler: usize, size: u32, bits: u64): u32 {
  const column = below(bits, size);
  const keep = -i32(u32(bits >> 32) < load<u32>(sampler + column * 8));
  return (column & keep) | (load<u32>(sampler + column * 8, 4) & ~keep);
}
