// Arithmetic between a block's elements and one value for each of its lines.
import { expRun } from "../simd/runs";
import { Block } from "./block";

// @inline
function combine<T>(multiplies: bool, block: Block, values: usize, to: usize): void {
  const along = block.along;
  const rows = along ? block.lines : block.length;
  const bytes: usize = (along ? block.length : block.lines) * sizeof<T>();
  const pitch = block.pitch;
  for (let row: u32 = 0, from = block.from; row < rows; row++, from += pitch, to += bytes) {
    const own = values + row * sizeof<T>();
    let at: usize = 0;
    for (; at + 16 <= bytes; at += 16) {
      const x = v128.load(from + at);
      const y = along ? v128.load_splat<T>(own) : v128.load(values + at);
      v128.store(to + at, multiplies ? v128.mul<T>(x, y) : v128.sub<T>(x, y));
    }
    for (; at < bytes; at += sizeof<T>()) {
      const y = load<T>(along ? own : values + at);
      store<T>(to + at, multiplies ? load<T>(from + at) * y : load<T>(from + at) - y);
    }
  }
}

/** Packs the block's elements, less their lines' `values`, at `to`: apart from them, or where they are packed now. */
export function subtractFromLines<T>(block: Block, values: usize, to: usize): void {
  combine<T>(false, block, values, to);
}

/** As `subtractFromLines`, with products. */
export function scaleLines<T>(block: Block, values: usize, to: usize): void {
  combine<T>(true, block, values, to);
}

/** Points the block at the exponentials of its packed copy `from`. They are one run, so short lines waste no lanes. */
export function exponentiate<T>(block: Block, to: usize, from: usize): void {
  expRun<T>(block.lines * block.length * sizeof<T>(), to, from);
  block.from = to;
  block.pitch = (block.along ? block.length : block.lines) * sizeof<T>();
}
