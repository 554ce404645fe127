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

export interface NumberSlot {
  readonly node: number;
  /** Among the numbers that `run` is given. */
  readonly index: number;
  /** A float16 is passed as a float64, and rounded by the loop. */
  readonly type: TypeInfo;
  readonly offset: number;
}

/** Offsets are in bytes. */
export class ContextLayout {
  readonly operands: number;
  readonly numbers: NumberSlot[] = [];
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

  numberAt(node: number): NumberSlot {
    return this.numbers.find((slot) => slot.node === node) as NumberSlot;
  }

  offsetOf(axis: number, word: number): number {
    return 4 * (axis * (AxisWord.Strides + this.operands) + word);
  }
}
