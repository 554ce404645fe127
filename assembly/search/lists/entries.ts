// A vector's entry in its list: one bit for each coordinate, and two floats. The estimate is RaBitQ's.
//
// Let r be the vector less its list's centre c, and s the signs of r, as ±1. Then u·r is about (u·s) |r|² / |r|₁ for
// any u. So for a query q, the vector's score is about `the centre's score + bias + factor × (q·s)`:
//
//   metric    score                                    factor          bias
//   dot       q·c + q·r                                |r|² / |r|₁     0
//   distance  −|q − c|² − |r|² + 2 (q − c)·r           2 |r|² / |r|₁   −|r|² − factor × (c·s)
import { BLOCK_LANES, BlockByte, Metric, NO_DIRECTION } from "../../abi/search";
import { sumLanes } from "../../blas/vector";
import { multiplyAdd, signBits } from "../../simd/lanes";
import { fourOf } from "./points";
import { Index } from "./records";
import { highFourOf, lowFourOf } from "./rows";

/** A slot is the address of a block plus the number of a lane. */
// @inline
function blockOf(slot: usize): usize {
  return slot & ~(BLOCK_LANES - 1);
}

// @inline
function wordsOf(slot: usize): usize {
  return blockOf(slot) + (slot & (BLOCK_LANES - 1)) * 4;
}

/** A scan sums the even and the odd bytes apart, so the first eight lanes have the even ones. */
// @inline
function signsOf(slot: usize): usize {
  return blockOf(slot) + BlockByte.Signs + (slot & 7) * 2 + ((slot >> 3) & 1);
}

/** Fills a slot with the entry of a row, and widens its list's radius if need be. It takes no scratch, and cannot fail. */
export function writeEntry(address: usize, listNumber: u32, rowNumber: u32, slot: usize): void {
  const index = changetype<Index>(address);
  const list = index.list(listNumber);
  const row = index.row(rowNumber);
  const words = wordsOf(slot);
  store<u32>(words, rowNumber, BlockByte.Rows);
  store<f32>(words, 0, BlockByte.Biases);
  store<f32>(words, 0, BlockByte.Factors);
  if (row.anchor === NO_DIRECTION) return;

  const anchor = index.centre(row.anchor);
  const centre = list.centre;
  const step = f32x4.splat(row.step);
  const anchorStep = f32x4.splat(anchor.step);
  const centreStep = f32x4.splat(centre.step);
  let squares = f32x4.splat(0);
  let magnitudes = squares;
  let signedCentre = squares;
  for (let at: u32 = 0, signs = signsOf(slot); at < index.width; at += 8, signs += BLOCK_LANES) {
    const eight = v128.load8x8_s(row.numbers + at);
    const lowCentre = f32x4.mul(fourOf(centre.numbers, at), centreStep);
    const highCentre = f32x4.mul(fourOf(centre.numbers, at + 4), centreStep);
    const low = f32x4.sub(lowFourOf(eight, step, anchor.numbers + at * 2, anchorStep), lowCentre);
    const high = f32x4.sub(highFourOf(eight, step, anchor.numbers + at * 2, anchorStep), highCentre);
    store<u8>(signs, i32x4.bitmask(low) | (i32x4.bitmask(high) << 4));
    squares = f32x4.add(squares, multiplyAdd<f32>(low, low, f32x4.mul(high, high)));
    magnitudes = f32x4.add(magnitudes, f32x4.add(f32x4.abs(low), f32x4.abs(high)));
    const signed = f32x4.add(v128.xor(lowCentre, signBits<f32>(low)), v128.xor(highCentre, signBits<f32>(high)));
    signedCentre = f32x4.add(signedCentre, signed);
  }
  const square = sumLanes<f32>(squares);
  const factor: f32 = square > 0 ? square / sumLanes<f32>(magnitudes) : 0;
  list.radius = max(list.radius, sqrt(square));
  if (index.metric === Metric.Dot) {
    store<f32>(words, factor, BlockByte.Factors);
  } else {
    store<f32>(words, 2 * factor, BlockByte.Factors);
    store<f32>(words, -square - 2 * factor * sumLanes<f32>(signedCentre), BlockByte.Biases);
  }
}

/** Copies the entry in one slot to another, and gives its row. */
export function moveEntry(from: usize, to: usize, width: u32): u32 {
  for (let at: u32 = BlockByte.Rows; at < u32(BlockByte.Signs); at += BLOCK_LANES * 4)
    store<u32>(wordsOf(to) + at, load<u32>(wordsOf(from) + at));
  for (let at: u32 = 0; at < width * 2; at += BLOCK_LANES) store<u8>(signsOf(to) + at, load<u8>(signsOf(from) + at));
  return load<u32>(wordsOf(to), BlockByte.Rows);
}
