// Choosing and ordering places, the same way on every host and in every run.

const GOLDEN_SHARE = (Math.sqrt(5) - 1) / 2;

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/** Up to `count` distinct places below `total`. They are spread evenly, and so is any run of them. */
export function spreadPlaces(count: number, total: number, start = 0): Int32Array {
  let stride = Math.ceil(total * GOLDEN_SHARE);
  while (greatestCommonDivisor(total, stride) > 1) stride++;
  return Int32Array.from({ length: Math.min(count, total) }, (_, turn) => (start + turn * stride) % total);
}

/** The places of `groups`, sorted stably by their values, which are below `count`; and where each value's places end. */
export function sortByGroup(groups: Int32Array, count: number): { order: Int32Array; ends: Int32Array } {
  const ends = new Int32Array(count + 1);
  for (let place = 0; place < groups.length; place++) ends[groups[place] + 1]++;
  for (let group = 1; group < count; group++) ends[group] += ends[group - 1];
  const order = new Int32Array(groups.length);
  for (let place = 0; place < groups.length; place++) order[ends[groups[place]]++] = place;
  return { order, ends };
}
