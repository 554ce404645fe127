// The planner: from a trace to a flat list of kernel calls, with the life of each temporary buffer.
import { hasWork } from "../ndarray/op.js";
import { DependencyTracker } from "./dependency-tracker.js";
import { fuse } from "./fusion/fuse.js";
import { coincide, type Task } from "./task.js";
import type { Instruction, Operand } from "./trace.js";

export interface Step {
  readonly task: Task;
  /** Temporaries that the task is the first to write, and that need memory. */
  readonly acquires: readonly number[];
  /** Temporaries that take over the memory of one that the task is the last to read. */
  readonly inherits: readonly { readonly from: number; readonly to: number }[];
  /** Temporaries that nothing reads afterwards. */
  readonly releases: readonly number[];
}

export interface Plan {
  readonly steps: readonly Step[];
  /** By buffer, the size of each temporary. */
  readonly bytes: readonly number[];
}

export const NOT_TEMPORARY = -1;

/** Whether a buffer's elements matter only inside the trace. */
type IsTemporary = (buffer: number) => boolean;

/** The instructions whose results are wanted, or that may throw. */
function withoutDeadCode(instructions: readonly Instruction[], isTemporary: IsTemporary): Instruction[] {
  const read = new Set<number>();
  const live: Instruction[] = [];
  for (const instruction of instructions.toReversed()) {
    const { op, inputs, outputs } = instruction;
    const isWanted = op.checksElements || outputs.some(({ buffer }) => !isTemporary(buffer) || read.has(buffer));
    if (!isWanted || !hasWork(op, outputs)) continue;
    live.push(instruction);
    for (const input of inputs) if (input) read.add(input.buffer);
  }
  return live.reverse();
}

/** For each task, the temporaries that it is the last to touch, by any view. */
function lastUses(tasks: readonly Task[], isTemporary: IsTemporary): number[][] {
  const tracker = new DependencyTracker<Operand | number, Task>();
  for (const task of tasks) {
    for (const view of [...task.reads, ...task.writes]) {
      if (!isTemporary(view.buffer)) continue;
      tracker.addView(view, view.buffer);
      tracker.add(view, [task]);
    }
  }
  return tasks.map((task) => {
    tracker.markSatisfied(task);
    return tracker.takeFree().filter((item) => typeof item === "number");
  });
}

/** Whether `write` may go over the buffer of `read`: the task must only read that buffer, as those very elements. */
function canInherit({ reads, writes }: Task, write: Operand, read: Operand): boolean {
  const isElsewhere = ({ buffer }: Operand): boolean => buffer !== read.buffer;
  return writes.every(isElsewhere) && reads.every((other) => isElsewhere(other) || coincide(other, write));
}

function assignBuffers(tasks: readonly Task[], isTemporary: IsTemporary, bytes: readonly number[]): Step[] {
  const expiring = lastUses(tasks, isTemporary);
  const started = new Set<number>();
  return tasks.map((task, index) => {
    const releases = new Set(expiring[index]);
    const acquires: number[] = [];
    const inherits: Step["inherits"][number][] = [];
    for (const write of task.writes) {
      const to = write.buffer;
      if (!isTemporary(to) || started.has(to)) continue;
      started.add(to);
      const donor = task.overwritable.find(
        (read) => releases.has(read.buffer) && bytes[read.buffer] === bytes[to] && canInherit(task, write, read),
      );
      if (donor && releases.delete(donor.buffer)) inherits.push({ from: donor.buffer, to });
      else acquires.push(to);
    }
    // An empty temporary is read and never written.
    return { task, acquires, inherits, releases: [...releases].filter((buffer) => started.has(buffer)) };
  });
}

/** `bytes` has, by buffer, the size of each temporary, and `NOT_TEMPORARY` for those that whoever runs the plan supplies. */
export function planTrace(instructions: readonly Instruction[], bytes: readonly number[]): Plan {
  const isTemporary = (buffer: number): boolean => bytes[buffer] !== NOT_TEMPORARY;
  const tasks = fuse(withoutDeadCode(instructions, isTemporary), isTemporary);
  return { steps: assignBuffers(tasks, isTemporary, bytes), bytes };
}
