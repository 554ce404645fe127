/** The shape that puts `count` elements along `axis` of `rank` axes, and broadcasts along the others. */
export function along(axis: number, rank: number, count = -1): number[] {
  return new Array<number>(rank).fill(1).with(axis, count);
}
