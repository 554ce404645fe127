// Which instructions must run before which, found buffer by buffer.
import type { Fusion } from "../../ndarray/op.js";
import { coincide } from "../task.js";
import type { Instruction, Operand } from "../trace.js";

export interface Vertex {
  readonly instruction: Instruction;
  /** Undefined unless it can be part of a generated loop. */
  readonly fusion: Fusion | undefined;
  /** For each input, the last to write its buffer. */
  readonly producers: readonly (Vertex | undefined)[];
  /** Those that read what it wrote. */
  readonly consumers: Vertex[];
  /** Those that must run after it: its consumers, and whichever next writes a buffer that it touches. */
  readonly successors: Vertex[];
  /** Nothing else writes its result's buffer, or reads it earlier. */
  isSoleWriter: boolean;
  /** Something besides its consumers can see its result: the plan's caller, or a reader after a partial overwrite. */
  isVisible: boolean;
}

const isEmpty = (operand: Operand | undefined): boolean => operand?.layout.size === 0;

function fusionOf({ op, caller, params, inputs, outputs }: Instruction): Fusion | undefined {
  if (!op.fuse || inputs.some(isEmpty) || outputs.some(isEmpty)) return undefined;
  const fusion = op.fuse({ caller, params, inputs: inputs.map((input) => input ?? 0) });
  const reducesNothing = fusion?.reduces?.every((axis) => inputs[0]?.layout.shape[axis] === 1);
  return reducesNothing ? undefined : fusion;
}

export function dataflowOf(instructions: readonly Instruction[], isTemporary: (buffer: number) => boolean): Vertex[] {
  const writers: (Vertex | undefined)[] = [];
  /** Since each buffer's last write. */
  const readers: (Vertex[] | undefined)[] = [];
  return instructions.map((instruction) => {
    const { inputs, outputs } = instruction;
    const vertex: Vertex = {
      instruction,
      fusion: fusionOf(instruction),
      producers: inputs.map((input) => input && writers[input.buffer]),
      consumers: [],
      successors: [],
      isSoleWriter: outputs.every(({ buffer }) => !writers[buffer] && !readers[buffer]),
      isVisible: outputs.some(({ buffer }) => !isTemporary(buffer)),
    };
    for (const producer of vertex.producers) {
      producer?.consumers.push(vertex);
      producer?.successors.push(vertex);
    }
    for (const input of inputs) {
      if (input === undefined) continue;
      readers[input.buffer] ??= [];
      readers[input.buffer]?.push(vertex);
    }
    for (const output of outputs) {
      const earlier = writers[output.buffer];
      for (const reader of readers[output.buffer] ?? []) {
        if (reader === vertex) vertex.isSoleWriter = false;
        else reader.successors.push(vertex);
      }
      if (earlier) {
        earlier.successors.push(vertex);
        earlier.isSoleWriter = false;
        earlier.isVisible = !coincide(earlier.instruction.outputs[0], output);
      }
      writers[output.buffer] = vertex;
      readers[output.buffer] = undefined;
    }
    return vertex;
  });
}
