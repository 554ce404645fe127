// Distributions of counts. Each sampler fills the packed `f64` from `to` up to `end`, so that its set-up is done once.
import { Stream } from "./stream";

/** Below this mean the probabilities are walked from zero. From it on, Hörmann's transformed rejection holds. */
const REJECTION_FROM: f64 = 10;
/** From here four terms of Stirling's series are exact to 1e-14. */
const STIRLING_FROM: f64 = 16;

/** log(meanᵏ e⁻ᵐᵉᵃⁿ / k!), in Loader's form, whose terms do not cancel when the mean is huge. */
function logPoisson(k: f64, mean: f64): f64 {
  if (k < STIRLING_FROM) {
    let term: f64 = 1;
    for (let factor: f64 = 1; factor <= k; factor++) term *= mean / factor;
    return Math.log(term) - mean;
  }
  const r = 1 / (k * k);
  const correction = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r / 1680))) / k;
  const excess = k - mean;
  return excess - k * Math.log1p(excess / mean) - 0.5 * Math.log(2 * Math.PI * k) - correction;
}

/** Inverts a distribution with P(0) = `atZero` and P(k) = P(k - 1) · (scale / k - offset). */
// @inline
function walk(stream: Stream, atZero: f64, scale: f64, offset: f64, most: f64): f64 {
  let k: f64;
  let probability: f64;
  // Rounding can leave a sliver past the last probability, which is drawn again.
  do {
    let left = stream.uniform();
    for (k = 0, probability = atZero; left > probability && probability > 0; probability *= scale / k - offset) {
      left -= probability;
      k++;
    }
  } while (probability <= 0 || k > most);
  return k;
}

/** The constants are those of Hörmann's PTRS (1993). */
export function fillPoisson(stream: Stream, to: usize, end: usize, mean: f64): void {
  if (mean < REJECTION_FROM) {
    const atZero = Math.exp(-mean);
    for (; to < end; to += 8) store<f64>(to, walk(stream, atZero, mean, 0, Infinity));
    return;
  }
  const b = 0.931 + 2.53 * sqrt(mean);
  const a = 0.02483 * b - 0.059;
  const hat = 1.1239 + 1.1328 / (b - 3.4);
  const squeeze = 0.9277 - 3.6224 / (b - 2);
  // The whole part is added last, so that a huge mean rounds nothing.
  const whole = floor(mean);
  while (to < end) {
    const u = stream.uniform() - 0.5;
    const v = stream.uniform();
    const margin = 0.5 - abs(u);
    const k = whole + floor(((2 * a) / margin + b) * u + (mean - whole) + 0.43);
    if (margin < 0.07 || v > squeeze) {
      if (k < 0 || Math.log((v * hat) / (a / (margin * margin) + b)) > logPoisson(k, mean)) continue;
    }
    store<f64>(to, k);
    to += 8;
  }
}

/** The logarithm of a binomial probability, up to a constant. */
function logBinomial(k: f64, trials: f64, mean: f64): f64 {
  return logPoisson(k, mean) + logPoisson(trials - k, trials - mean);
}

/** It counts the rarer outcome. The constants are those of Hörmann's BTRS (1993). */
export function fillBinomial(stream: Stream, to: usize, end: usize, trials: f64, probability: f64): void {
  const isFlipped = probability > 0.5;
  const p = isFlipped ? 1 - probability : probability;
  const mean = trials * p;
  if (mean < REJECTION_FROM) {
    const atZero = Math.exp(trials * Math.log1p(-p));
    const odds = p / (1 - p);
    for (; to < end; to += 8) {
      const k = walk(stream, atZero, (trials + 1) * odds, odds, trials);
      store<f64>(to, isFlipped ? trials - k : k);
    }
    return;
  }
  const deviation = sqrt(mean * (1 - p));
  const b = 1.15 + 2.53 * deviation;
  const a = 0.0248 * b + 0.01 * p - 0.0873;
  const hat = (2.83 + 5.1 / b) * deviation;
  const squeeze = 0.92 - 4.2 / b;
  const whole = floor(mean);
  let atMode: f64 = NaN;
  while (to < end) {
    const u = stream.uniform() - 0.5;
    const v = stream.uniform();
    const margin = 0.5 - abs(u);
    const k = whole + floor(((2 * a) / margin + b) * u + (mean - whole) + 0.5);
    if (k < 0 || k > trials) continue;
    if (margin < 0.07 || v > squeeze) {
      if (Number.isNaN(atMode)) atMode = logBinomial(floor(mean + p), trials, mean);
      if (Math.log((v * hat) / (a / (margin * margin) + b)) > logBinomial(k, trials, mean) - atMode) continue;
    }
    store<f64>(to, isFlipped ? trials - k : k);
    to += 8;
  }
}

export function fillGeometric(stream: Stream, to: usize, end: usize, probability: f64): void {
  const rate = -Math.log1p(-probability);
  for (; to < end; to += 8) store<f64>(to, floor(stream.exponential() / rate) + 1);
}
