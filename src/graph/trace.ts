// A record of calls that have not run, and of the buffers that they read and write.
import { type AnyOp, type Application, type Handle, isImmediate, type Typed } from "../ndarray/op.js";
import type { Allocation } from "../runtime/allocation.js";

/** An array as a plan sees it. `offset` is in bytes, from the first array that the trace met in the same buffer. */
export interface Operand extends Typed {
  readonly buffer: number;
  readonly offset: number;
}

/** A call without its numbers and addresses, which are a plan's parameters. */
export interface Instruction {
  /** The call's place in the trace. */
  readonly index: number;
  readonly op: AnyOp;
  readonly caller: string;
  readonly params: unknown;
  /** Undefined where the input is a number. */
  readonly inputs: readonly (Operand | undefined)[];
  readonly outputs: readonly Operand[];
}

/** It holds every buffer that it has met, until `release`. */
export class Trace {
  readonly calls: Application[] = [];
  /** For each buffer, the first array that was met in it. */
  readonly origins: Handle[] = [];
  private readonly isWritten: boolean[] = [];

  /** Whether any call reads or writes the allocation. */
  touches(allocation: Allocation): boolean {
    return this.origins[allocation.tracedAs]?.allocation === allocation;
  }

  /** The number of the buffer of `array`, which is added if it is new. */
  enter(array: Handle): number {
    const { allocation } = array;
    if (!this.touches(allocation)) {
      allocation.hold().tracedAs = this.origins.push(array) - 1;
      this.isWritten.push(false);
    }
    return allocation.tracedAs;
  }

  add(call: Application): void {
    for (const input of call.inputs) if (!isImmediate(input)) this.enter(input);
    for (const output of call.outputs) this.isWritten[this.enter(output)] = true;
    this.calls.push(call);
  }

  /** Whether running `call` before the calls here could change any result. */
  conflictsWith({ inputs, outputs }: Application): boolean {
    const isWritten = ({ allocation }: Handle): boolean =>
      this.touches(allocation) && this.isWritten[allocation.tracedAs];
    return (
      inputs.some((input) => !isImmediate(input) && isWritten(input)) ||
      outputs.some(({ allocation }) => this.touches(allocation))
    );
  }

  operandOf(array: Handle): Operand {
    const buffer = this.enter(array);
    return { buffer, offset: array.offset - this.origins[buffer].offset, type: array.type, layout: array.layout };
  }

  release(): void {
    for (const { allocation } of this.origins.splice(0)) allocation.letGo();
  }

  instructions(): Instruction[] {
    return this.calls.map(({ op, caller, params, inputs, outputs }, index) => ({
      index,
      op,
      caller,
      params,
      inputs: inputs.map((input) => (isImmediate(input) ? undefined : this.operandOf(input))),
      outputs: outputs.map((output) => this.operandOf(output)),
    }));
  }
}
