// One kernel call of a plan, with its operands worked out and its addresses left open.
import { sameNumbers } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import type { Application, Immediate, Typed } from "../ndarray/op.js";
import type { Instruction, Operand } from "./trace.js";

export interface Task {
  /** The places in the trace of the calls that it does. */
  readonly calls: readonly number[];
  readonly reads: readonly Operand[];
  readonly writes: readonly Operand[];
  /** What the writes are to the calls. */
  readonly results: readonly Typed[];
  /** The reads whose very elements a write may replace. */
  readonly overwritable: readonly Operand[];
  /** `addresses` are by buffer. `calls` supply the numbers, and may be of any trace that has the plan's structure. */
  launch(addresses: readonly number[], calls: readonly Application[]): void;
  /** The same work as several launches, if it is long and its op can be split. */
  parts?(addresses: readonly number[], calls: readonly Application[]): (() => void)[] | undefined;
}

/** Whether each index names the same bytes in both, were they in one buffer. */
export function coincide(a: Operand, b: Operand): boolean {
  const { shape, strides } = a.layout;
  return (
    a.offset === b.offset &&
    a.type === b.type &&
    sameNumbers(shape, b.layout.shape) &&
    shape.every((extent, axis) => extent === 1 || strides[axis] === b.layout.strides[axis])
  );
}

/** The task that runs an op's own kernel. */
export function kernelTask({ index, op, inputs, outputs }: Instruction): Task {
  const reads = inputs.filter((input) => input !== undefined);
  const operands = [...reads, ...outputs];
  const regions = operands.map(({ type, layout }) => ({ address: 0, type, layout }));
  let next = 0;
  const call = {
    caller: "",
    params: undefined as unknown,
    inputs: inputs.map((input): Region | Immediate => (input ? regions[next++] : 0)),
    outputs: regions.slice(reads.length),
  };
  const numbers = [...inputs.keys()].filter((place) => inputs[place] === undefined);
  const [first] = reads;
  const updates = op.writer === "update" && reads.every((read) => read === first || read.buffer !== first.buffer);
  let isWhole = false;
  const bind = (addresses: readonly number[], calls: readonly Application[]): typeof call => {
    const recorded = calls[index];
    call.caller = recorded.caller;
    call.params = recorded.params;
    for (const place of numbers) call.inputs[place] = recorded.inputs[place] as Immediate;
    for (let place = 0; place < operands.length; place++) {
      regions[place].address = addresses[operands[place].buffer] + operands[place].offset;
    }
    return call;
  };
  return {
    calls: [index],
    reads,
    writes: outputs,
    results: outputs,
    overwritable: op.writer === "elementwise" ? reads : updates ? [first] : [],
    launch: (addresses, calls) => op.kernel(bind(addresses, calls)),
    parts(addresses, calls) {
      const parts = isWhole ? undefined : op.split?.(bind(addresses, calls));
      // The cuts follow from the layouts, so a short call is always short.
      isWhole = parts === undefined || parts.length === 1;
      return isWhole ? undefined : parts?.map((part) => () => op.kernel(part));
    },
  };
}
