// The working matrices, whose element is `f64` or, for a complex one, `v128`.
import { scratch, scratchRecord } from "../heap/scratch";
import { magnitude } from "./numbers";

/** A packed square matrix of `Element`. */
@unmanaged
export class Square<Element> {
  size: u32;
  address: usize;

  @inline get pitch(): usize {
    return this.size * sizeof<Element>();
  }

  @inline at(row: u32, column: u32): usize {
    return this.address + (row * this.size + column) * sizeof<Element>();
  }

  @inline get(row: u32, column: u32): Element {
    return load<Element>(this.at(row, column));
  }

  @inline set(row: u32, column: u32, value: Element): void {
    store<Element>(this.at(row, column), value);
  }

  @inline complexAt(row: u32, column: u32): v128 {
    return sizeof<Element>() === 8 ? v128.load64_zero(this.at(row, column)) : v128.load(this.at(row, column));
  }

  @inline magnitudeAt(row: u32, column: u32): f64 {
    return magnitude(this.complexAt(row, column));
  }

  @inline clearAt(row: u32, column: u32): void {
    store<f64>(this.at(row, column), 0);
    if (sizeof<Element>() === 16) store<f64>(this.at(row, column), 0, 8);
  }
}

/** Uninitialized. */
export function scratchSquare<Element>(size: u32): Square<Element> {
  const square = scratchRecord<Square<Element>>();
  square.size = size;
  square.address = scratch(u64(size) * size * sizeof<Element>());
  return square;
}

export function scratchIdentitySquare<Element>(size: u32): Square<Element> {
  const square = scratchSquare<Element>(size);
  memory.fill(square.address, 0, size * square.pitch);
  for (let index: u32 = 0; index < size; index++) store<f64>(square.at(index, index), 1);
  return square;
}
