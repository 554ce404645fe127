// The record from which generated code reads its parameters: axes, then addresses, then numbers.
import { TYPES, type TypeInfo } from "../dtype.js";
import type { Nest } from "./schedule.js";

/** Each axis has these words, and then a stride for each operand. */
export const enum AxisWord {
  Extent,
  /** How many places a chunk takes. */
  Piece,
  Strides,
}

/** Offsets are in bytes. */
export class ContextLayout {
  readonly operands: number;
  /** The nodes that are numbers. A float16 is passed as a float64, and rounded by the loop. */
  readonly numbers: { node: number; index: number; type: TypeInfo; offset: number }[] = [];
  readonly addresses: number;
  readonly bytes: number;

  constructor({ nodes, axes }: Nest) {
    this.operands = Math.max(...axes.map(({ strides }) => strides.length));
    this.addresses = this.offsetOf(axes.length, 0);
    let offset = this.addresses + 4 * this.operands;
    nodes.forEach((term, node) => {
      if (term?.kind !== "number") return;
      this.numbers.push({
        node,
        index: term.index,
        type: term.type === TYPES.float16 ? TYPES.float64 : term.type,
        offset,
      });
      offset += 8;
    });
    this.bytes = offset;
  }

  offsetOf(axis: number, word: number): number {
    return 4 * (axis * (AxisWord.Strides + this.operands) + word);
  }
}
