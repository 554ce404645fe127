// Keeps vector constants out of loops.
//
// Current V8 rebuilds a `v128.const` from scalars at each use, which halves a polynomial's speed. It neither sinks nor
// hoists a load, so each constant goes into a table in static data, and is loaded just before the loop that uses it.
// Loading it inside the loop would cost Node 20 a quarter.
import { instruction } from "./wat.js";

/** All zeros and all ones take one instruction. */
const CHEAP = /i32x4( 0x0{8})+$|i32x4( 0xf{8})+$/;

export class ConstantTable {
  #constants = [];

  constructor(start) {
    this.start = start;
  }

  get end() {
    return this.start + 16 * this.#constants.length;
  }

  /** The table as a data segment. */
  get text() {
    const words = Uint32Array.from(this.#constants.join(" ").match(/0x\w+/g) ?? []);
    const bytes = Buffer.from(words.buffer).toString("hex").replaceAll(/../g, "\\$&");
    return `(data $constants (i32.const ${this.start}) "${bytes}")`;
  }

  load(constant) {
    if (!this.#constants.includes(constant)) this.#constants.push(constant);
    return instruction("v128.load", instruction(`i32.const ${this.start + 16 * this.#constants.indexOf(constant)}`));
  }
}

/** `hoisted` has the local of each constant that the innermost loop around `node` uses. */
export function hoistConstants(node, declare, table, hoisted = undefined) {
  node.operands = node.operands.flatMap((operand) => {
    const { name, head } = operand;
    if (name === "v128.const" && !CHEAP.test(head)) {
      if (!hoisted) return table.load(head);
      if (!hoisted.has(head)) hoisted.set(head, declare("v128"));
      return instruction(`local.get ${hoisted.get(head)}`);
    }
    const own = new Map();
    hoistConstants(operand, declare, table, name === "loop" ? own : hoisted);
    return [...Array.from(own, ([each, local]) => instruction(`local.set ${local}`, table.load(each))), operand];
  });
}
