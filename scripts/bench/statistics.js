// A measured figure is a list of samples, one for each turn that it was measured in. An exact one is a plain number.

/** The chance that the true median lies beyond one end of a spread, given six samples or more. */
const TAIL = 0.025;

const samplesOf = (figure) => [figure].flat();
const sorted = (figure) => samplesOf(figure).toSorted((a, b) => a - b);

export function median(figure) {
  const samples = sorted(figure);
  return (samples[samples.length >> 1] + samples[(samples.length - 1) >> 1]) / 2;
}

/**
 * The ends of a 95% confidence interval of the median, whatever the distribution. The number of samples below the true
 * median is binomial, so as many are dropped from each end as keep P(no more than these lie below) within `TAIL`.
 * With up to eight samples none is dropped, and the spread is their range.
 */
export function spreadOf(figure) {
  const samples = sorted(figure);
  const count = samples.length;
  let dropped = 0;
  for (let chance = 0.5 ** count, tail = chance; ; dropped++) {
    chance *= (count - dropped) / (dropped + 1);
    tail += chance;
    if (tail > TAIL) return [samples[dropped], samples[count - 1 - dropped]];
  }
}

/** `combine` applied to the figures' samples of each turn, which met the same noise. Shorter lists are repeated. */
export function perTurn(figures, combine) {
  const lists = figures.map(samplesOf);
  const length = Math.max(...lists.map((list) => list.length));
  return Array.from({ length }, (_, turn) => combine(...lists.map((list) => list[turn % list.length])));
}

export const ratio = (above, below) => perTurn([above, below], (a, b) => a / b);
export const difference = (first, second) => perTurn([first, second], (a, b) => a - b);
export const scaled = (figure, factor) => perTurn([figure], (sample) => sample * factor);

export function geometricMean(figures) {
  const meanLogarithm = (...samples) => samples.reduce((sum, sample) => sum + Math.log(sample), 0) / samples.length;
  return perTurn(figures, meanLogarithm).map(Math.exp);
}

/** The item whose figure has the least median. */
export function least(items, figureOf = (item) => item) {
  return items.toSorted((a, b) => median(figureOf(a)) - median(figureOf(b)))[0];
}

/** "met" or "MISSED" if the whole spread says so, and "tie" if the target lies within it. */
export function verdictOn(figure, { atLeast = -Infinity, atMost = Infinity }) {
  const [low, high] = spreadOf(figure);
  if (low >= atLeast && high <= atMost) return "met";
  return high >= atLeast && low <= atMost ? "tie" : "MISSED";
}

/** Turns records of the same fields into a record of figures. */
export function byField(records) {
  return Object.fromEntries(Object.keys(records[0]).map((field) => [field, records.map((record) => record[field])]));
}
