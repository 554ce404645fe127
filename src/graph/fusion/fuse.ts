// The fusion pass: it gathers instructions into groups, each of which becomes one generated loop.
//
// It goes from the last instruction to the first. A group runs at the place of its last member, so an instruction may
// join the group that comes first among its successors', or any group that comes before that.
import { sameNumbers } from "../../layout/layout.js";
import { canLoop, MOST_TERMS, prepareLoop } from "../../loops/index.js";
import type { Immediate } from "../../ndarray/op.js";
import { coincide, kernelTask, type Task } from "../task.js";
import type { Instruction } from "../trace.js";
import { dataflowOf, type Vertex } from "./dataflow.js";
import { type Lowered, lowerGroup, tryToLower } from "./lowering.js";

/** With their loads, casts and numbers, these come to about the most terms that a loop should have. */
const MAX_MEMBERS = 80;
/** More streams than this run no faster together than apart. */
const MAX_UNRELATED = 8;
/** All that a loop reads must exist at once, so a running sum of products would otherwise keep every product. */
const MAX_AWAITED = 8;

/** The kernels outside any loop whose temporary results `vertex` reads. */
function awaitedBy({ producers }: Vertex): Vertex[] {
  return producers.filter((producer): producer is Vertex => !!producer && !producer.fusion && !producer.isVisible);
}

function layoutsOf({ operands }: Lowered): Parameters<typeof prepareLoop>[1] {
  return operands.map(({ layout }) => layout);
}

function asOneLoop(members: ReadonlySet<Vertex>): Lowered | undefined {
  const lowered = tryToLower(members, MOST_TERMS);
  return lowered && canLoop(lowered.program, layoutsOf(lowered)) ? lowered : undefined;
}

function loopTask(lowered: Lowered, members: readonly Instruction[]): Task {
  const { program, reads, writes, operands, numbers: sources, hasFolds } = lowered;
  const loop = prepareLoop(program, layoutsOf(lowered));
  const starts = operands.map(() => 0);
  const numbers = sources.map((source) => (typeof source === "object" ? 0 : source));
  const outputs = members.map(({ outputs: [output] }) => output);
  return {
    calls: members.map(({ index }) => index),
    reads,
    writes,
    results: writes.map(({ buffer }) => outputs.findLast((output) => output.buffer === buffer) ?? outputs[0]),
    overwritable: hasFolds ? [] : reads,
    launch(addresses, calls) {
      for (let place = 0; place < operands.length; place++) {
        starts[place] = addresses[operands[place].buffer] + operands[place].offset;
      }
      for (let place = 0; place < sources.length; place++) {
        const source = sources[place];
        if (typeof source === "object") numbers[place] = calls[source.call].inputs[source.place] as Immediate;
      }
      loop.run(starts, numbers);
    },
  };
}

class Group {
  readonly position: number;
  /** In reverse order. */
  private readonly members = new Set<Vertex>();
  private readonly shape: readonly number[];
  private readonly written = new Set<number>();
  private readonly awaited = new Set<Vertex>();
  /** All are maps of one shape that read each other's results just as they were written: a sure fit for one loop. */
  private isPlain = true;
  private unrelated = 0;
  /** Of the members, if it took a lowering to admit the last of them. */
  private lowered: Lowered | undefined;

  constructor(private readonly root: Vertex) {
    this.position = root.instruction.index;
    this.shape = root.instruction.outputs[0].layout.shape;
    this.add(root, this.staysPlain(root));
  }

  /** Whether `vertex` has been added. `isRelated` if the group depends on it. */
  tryToAdd(vertex: Vertex, isRelated: boolean): boolean {
    if (!this.root.fusion || this.members.size === MAX_MEMBERS) return false;
    if (!isRelated && (this.unrelated === MAX_UNRELATED || vertex.fusion?.reduces)) return false;
    if (this.awaited.size >= MAX_AWAITED && awaitedBy(vertex).some((kernel) => !this.awaited.has(kernel))) return false;
    const isPlain = this.staysPlain(vertex);
    const lowered = isPlain ? undefined : asOneLoop(new Set(this.members).add(vertex));
    if (!isPlain && !lowered) return false;
    this.add(vertex, isPlain);
    this.lowered = lowered;
    if (!isRelated) this.unrelated++;
    return true;
  }

  /**
   * Adds the unbroken run of instructions that lead up to a new group, if they all fit, and gives them. Most do, and
   * trying them one by one would lower the group anew for each. `earlier` starts just before the root, and goes back.
   */
  tryToAddRun(earlier: readonly Vertex[]): Vertex[] {
    const members = new Set(this.members);
    for (const vertex of earlier) {
      if (!vertex.fusion || !vertex.successors.some((successor) => members.has(successor))) break;
      members.add(vertex);
    }
    const run = earlier.slice(0, members.size - 1);
    this.lowered = this.root.fusion && run.length > 1 ? asOneLoop(members) : undefined;
    if (!this.lowered) return [];
    for (const vertex of run) this.add(vertex, this.staysPlain(vertex));
    return run;
  }

  /** Undefined if all that the group writes is overwritten unread. */
  task(): Task | undefined {
    const { instruction, fusion } = this.root;
    const isAlone = this.members.size === 1;
    // Alone, a copy or a reduction has a kernel that is tuned for it.
    if (isAlone && !(fusion && instruction.op.writer === "elementwise")) return kernelTask(instruction);
    // Only the first member joined untried. It is unfit if it maps one part of a buffer to another.
    const lowered = isAlone ? asOneLoop(this.members) : (this.lowered ?? lowerGroup(this.members));
    if (lowered === undefined) return kernelTask(instruction);
    const members = Array.from(this.members, (member) => member.instruction).reverse();
    return lowered.writes.length > 0 ? loopTask(lowered, members) : undefined;
  }

  private staysPlain(vertex: Vertex): boolean {
    const { inputs, outputs } = vertex.instruction;
    const readsPlainly = (consumer: Vertex): boolean =>
      !this.members.has(consumer) ||
      consumer.instruction.inputs.every(
        (input, place) => !input || consumer.producers[place] !== vertex || coincide(input, outputs[0]),
      );
    return (
      this.isPlain &&
      vertex.isSoleWriter &&
      !vertex.fusion?.reduces &&
      sameNumbers(outputs[0].layout.shape, this.shape) &&
      inputs.every((input) => !input || !this.written.has(input.buffer)) &&
      vertex.consumers.every(readsPlainly)
    );
  }

  private add(vertex: Vertex, isPlain: boolean): void {
    this.members.add(vertex);
    this.written.add(vertex.instruction.outputs[0].buffer);
    for (const kernel of awaitedBy(vertex)) this.awaited.add(kernel);
    this.isPlain = isPlain;
  }
}

export function fuse(instructions: readonly Instruction[], isTemporary: (buffer: number) => boolean): Task[] {
  const groupOf = new Map<Vertex, Group>();
  const groups: Group[] = [];
  /** The earliest group so far, by the shape of its last result. */
  const neighbours = new Map<string, Group>();

  const join = (vertex: Vertex, shape: string): Group | undefined => {
    let next: Group | undefined;
    for (const successor of vertex.successors) {
      const group = groupOf.get(successor) as Group;
      if (!next || group.position < next.position) next = group;
    }
    if (next?.tryToAdd(vertex, true)) return next;
    // Results that share their inputs, as two prices of one option do, are worth one loop too.
    const neighbour = neighbours.get(shape);
    const comesFirst = neighbour && (!next || neighbour.position < next.position);
    return comesFirst && neighbour.tryToAdd(vertex, false) ? neighbour : undefined;
  };

  const vertices = dataflowOf(instructions, isTemporary).reverse();
  vertices.forEach((vertex, place) => {
    if (groupOf.has(vertex)) return;
    const shape = vertex.instruction.outputs[0].layout.shape.join();
    let group = vertex.fusion && join(vertex, shape);
    if (group === undefined) {
      group = new Group(vertex);
      groups.push(group);
      if (vertex.fusion && !vertex.fusion.reduces) neighbours.set(shape, group);
      for (const member of group.tryToAddRun(vertices.slice(place + 1, place + MAX_MEMBERS)))
        groupOf.set(member, group);
    }
    groupOf.set(vertex, group);
  });
  return groups.reverse().flatMap((group) => group.task() ?? []);
}
