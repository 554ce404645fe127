// The best k of a stream of scored rows: a heap of 64-bit keys with the worst on top. A key orders by score and then
// by lower row, so the outcome does not depend on the order of arrival. Zero, below every key, is an empty place.

// @inline
export function keyOf(score: f32, row: u32): u64 {
  // Adding zero turns -0 into 0.
  const bits = reinterpret<i32>(score + 0);
  return (u64(u32(bits ^ ((bits >> 31) | i32.MIN_VALUE))) << 32) | u64(~row);
}

/** The score of a key; minus infinity for an empty place. */
// @inline
export function scoreOf(key: u64): f32 {
  const ordered = i32(key >> 32);
  return key ? reinterpret<f32>(ordered ^ ((~ordered >> 31) | i32.MIN_VALUE)) : -Infinity;
}

/** The row of a key; -1 for an empty place. */
// @inline
export function rowOf(key: u64): i32 {
  return ~i32(key);
}

function replaceWorst(heap: usize, size: u32, key: u64): void {
  let place: u32 = 0;
  for (let child: u32 = 1; child < size; child = 2 * place + 1) {
    // Without a branch, since either child is as likely to be the worse.
    child += u32(load<u64>(heap + min(child + 1, size - 1) * 8) < load<u64>(heap + child * 8));
    if (load<u64>(heap + child * 8) >= key) break;
    store<u64>(heap + place * 8, load<u64>(heap + child * 8));
    place = child;
  }
  store<u64>(heap + place * 8, key);
}

export function offer(heap: usize, size: u32, key: u64): void {
  if (key > load<u64>(heap)) replaceWorst(heap, size, key);
}

/** Turns a heap into a list, best first. */
export function sortBest(heap: usize, size: u32): void {
  for (let last = size - 1; last > 0; last--) {
    const worst = load<u64>(heap);
    replaceWorst(heap, last, load<u64>(heap + last * 8));
    store<u64>(heap + last * 8, worst);
  }
}
