/**
 * `to` = the mean of `count` rows, summed in the order in which `rows` lists their addresses. Rows are `bytes` of packed
 * `T` at any alignment, `count` is at least one, and `to` is apart from them. Nothing outside the rows is touched.
 */
export function meanOfRows<T>(to: usize, rows: usize, count: u32, bytes: usize): void {
  const divisor = v128.splat<T>(<T>count);
  const first = load<usize>(rows);
  const end = rows + count * 4;
  let at: usize = 0;
  for (; at + 64 <= bytes; at += 64) {
    let a = v128.load(first + at);
    let b = v128.load(first + at, 16);
    let c = v128.load(first + at, 32);
    let d = v128.load(first + at, 48);
    for (let next = rows + 4; next < end; next += 4) {
      const row = load<usize>(next) + at;
      a = v128.add<T>(a, v128.load(row));
      b = v128.add<T>(b, v128.load(row, 16));
      c = v128.add<T>(c, v128.load(row, 32));
      d = v128.add<T>(d, v128.load(row, 48));
    }
    v128.store(to + at, v128.div<T>(a, divisor));
    v128.store(to + at, v128.div<T>(b, divisor), 16);
    v128.store(to + at, v128.div<T>(c, divisor), 32);
    v128.store(to + at, v128.div<T>(d, divisor), 48);
  }
  for (; at + 16 <= bytes; at += 16) {
    let sum = v128.load(first + at);
    for (let next = rows + 4; next < end; next += 4) sum = v128.add<T>(sum, v128.load(load<usize>(next) + at));
    v128.store(to + at, v128.div<T>(sum, divisor));
  }
  for (; at < bytes; at += sizeof<T>()) {
    let sum = load<T>(first + at);
    for (let next = rows + 4; next < end; next += 4) sum += load<T>(load<usize>(next) + at);
    store<T>(to + at, sum / <T>count);
  }
}
