// What a compiled function ran, for a person to read.
import { showBytes } from "../errors.js";
import type { Plan } from "../graph/plan.js";
import { showShape } from "../layout/layout.js";
import { type Application, isImmediate, type Typed } from "../ndarray/op.js";

/** The bytes of the distinct elements: a broadcast axis is read once. */
function bytesOf(operands: readonly Typed[]): number {
  const countOf = ({ layout: { shape, strides } }: Typed): number =>
    shape.reduce((count, extent, axis) => (strides[axis] === 0 ? count * Math.min(extent, 1) : count * extent), 1);
  return operands.reduce((bytes, operand) => bytes + countOf(operand) * operand.type.bytes, 0);
}

export class Explanation {
  private readonly lines: string[] = [];
  private ops = 0;

  addPlan({ steps }: Plan, calls: readonly Application[]): void {
    for (const { task } of steps) {
      const names = task.calls.map((index) => calls[index].caller);
      this.add(names, names.length > 1 ? "fused" : "", task.reads, task.results);
    }
  }

  addEager({ caller, inputs, outputs }: Application, touchesLent: boolean): void {
    const reason = touchesLent
      ? "run at once, since the data of an operand is lent"
      : "run at once, since it may throw";
    this.add(
      [caller],
      reason,
      inputs.flatMap((input) => (isImmediate(input) ? [] : [input])),
      outputs,
    );
  }

  toString(): string {
    const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;
    return [`${count(this.ops, "op")} in ${count(this.lines.length, "kernel")}`, ...this.lines].join("\n");
  }

  private add(names: readonly string[], note: string, reads: readonly Typed[], writes: readonly Typed[]): void {
    const results = writes.map(({ type, layout }) => `${type.name} ${showShape(layout.shape)}`).join(", ");
    const traffic = `reads ${showBytes(bytesOf(reads))}, writes ${showBytes(bytesOf(writes))}`;
    this.ops += names.length;
    this.lines.push(
      `kernel ${this.lines.length + 1}${note && ` (${note})`}: ${names.join(", ")} -> ${results}; ${traffic}`,
    );
  }
}
