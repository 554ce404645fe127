// A group of instructions as one program for the loop generator.
//
// Terms are made on demand, from the results back. A view between two instructions becomes part of the index map under
// which the producer is evaluated, so it ends up in the strides of the loads, and costs nothing.
import type { TypeInfo } from "../../dtype.js";
import { Layout } from "../../layout/layout.js";
import type { Program, Term } from "../../loops/index.js";
import type { Fusion, Immediate, LoopBuilder } from "../../ndarray/op.js";
import { coincide } from "../task.js";
import type { Operand } from "../trace.js";
import type { Vertex } from "./dataflow.js";
import {
  addMultiple,
  axesOf,
  coversOnce,
  type IndexMap,
  indexAlong,
  sameIndex,
  throughView,
  ZERO,
} from "./index-map.js";

/** A number of a loop: a constant, or an input of a call. */
export type NumberSource = Immediate | { readonly call: number; readonly place: number };

export interface Lowered {
  readonly program: Program;
  /** With the loop's axes. */
  readonly reads: readonly Operand[];
  readonly writes: readonly Operand[];
  /** The program's operands, in its order. */
  readonly operands: readonly Operand[];
  readonly numbers: readonly NumberSource[];
  readonly hasFolds: boolean;
}

/** A mask has a bit for each axis of a loop. */
const MAX_AXES = 30;
/** An instruction's elements are computed at most this often each; beyond that it is cheaper to store them. */
const MAX_RECOMPUTATION = 2;
/** A result that is broadcast to over this many times its size is cheap to store, and dear to compute again. */
const MAX_EXPANSION = 16;
/** In a loop of so few places, one kernel more costs more than any recomputation. */
const TINY_LOOP = 256;

/** Thrown through the recursion when the group does not make one loop, or a poor one. */
const UNFIT = Symbol("unfit");

/** An operand as the loop sees it, before the loop's rank is known. */
interface Access {
  readonly buffer: number;
  readonly offset: number;
  readonly type: TypeInfo;
  readonly strides: readonly number[];
  readonly axes: number;
}

/** An instruction evaluated under one index map. */
interface Instance {
  readonly map: IndexMap;
  readonly term: number;
}

function accessOf({ buffer, offset, type, layout }: Operand, map: IndexMap): Access {
  const element = map.reduce((sum, index, axis) => addMultiple(sum, layout.strides[axis], index), ZERO);
  return { buffer, offset: offset + element.start * type.bytes, type, strides: element.steps, axes: axesOf(map) };
}

class Lowering {
  /** The extents of the loop's axes. Reductions add their own. */
  private readonly space: number[];
  private readonly terms: Term[] = [];
  /** For each term, the axes along which it changes. */
  private readonly masks: number[] = [];
  private readonly accesses: Access[] = [];
  private readonly numbers: NumberSource[] = [];
  private readonly shared = new Map<string, number>();
  private readonly instances = new Map<Vertex, Instance[]>();

  constructor(
    private readonly members: ReadonlySet<Vertex>,
    private readonly mostTerms: number,
  ) {
    const [root] = members;
    this.space = [...root.instruction.outputs[0].layout.shape];
  }

  lower(): Lowered {
    const rootShape = [...this.space];
    const identity = rootShape.map((extent, axis) => (extent > 1 ? indexAlong(axis) : ZERO));
    const stored: [Operand, Instance][] = [];
    // The members are in reverse order, so each has been evaluated for its consumers by the time that it is met.
    for (const vertex of this.members) {
      if (!vertex.isVisible && vertex.consumers.every((consumer) => this.members.has(consumer))) continue;
      const [output] = vertex.instruction.outputs;
      const isWhole = (map: IndexMap): boolean =>
        map.length === output.layout.shape.length && coversOnce(map, output.layout.shape, this.space);
      const found = this.instances.get(vertex)?.find(({ map }) => isWhole(map));
      if (!found && !(isWhole(identity) && output.layout.shape.every((extent, axis) => extent === rootShape[axis])))
        throw UNFIT;
      stored.push([output, found ?? this.instanceOf(vertex, identity)]);
    }
    const reads = this.accesses.map((access) => this.operandOf(access));
    const writes = stored.map(([output, { map }]) => this.operandOf(accessOf(output, map)));
    const stores = stored.map(([, { term }], place) => ({ term, operand: reads.length + place }));
    const hasFolds = this.terms.some(({ kind }) => kind === "fold");
    const operands = [...reads, ...writes];
    for (const write of writes) {
      const isSafe = (other: Operand): boolean => !hasFolds && reads.includes(other) && coincide(other, write);
      if (operands.some((other) => other !== write && other.buffer === write.buffer && !isSafe(other))) throw UNFIT;
    }
    return { program: { terms: this.terms, stores }, reads, writes, operands, numbers: this.numbers, hasFolds };
  }

  private operandOf({ buffer, offset, type, strides, axes }: Access): Operand {
    const shape = this.space.map((extent, axis) => ((axes >> axis) & 1 ? extent : 1));
    return {
      buffer,
      offset,
      type,
      layout: new Layout(
        shape,
        shape.map((_, axis) => strides[axis] ?? 0),
        "c",
      ),
    };
  }

  private sizeOf(axes: number): number {
    return this.space.reduce((size, extent, axis) => ((axes >> axis) & 1 ? size * extent : size), 1);
  }

  private add(term: Term, mask: number): number {
    if (this.terms.length === this.mostTerms) throw UNFIT;
    this.masks.push(mask);
    return this.terms.push(term) - 1;
  }

  /** The term that `key` names, which is made only once. */
  private once(key: string, make: () => number): number {
    const term = this.shared.get(key) ?? make();
    this.shared.set(key, term);
    return term;
  }

  private cast(input: number, type: TypeInfo): number {
    if (this.terms[input].type === type) return input;
    return this.once(`${input} as ${type.name}`, () => this.add({ kind: "cast", type, input }, this.masks[input]));
  }

  private number(source: NumberSource, type: TypeInfo): number {
    return this.add({ kind: "number", type, index: this.numbers.push(source) - 1 }, 0);
  }

  private load(operand: Operand, map: IndexMap): number {
    const access = accessOf(operand, map);
    const { buffer, offset, type, strides, axes } = access;
    const key = `${buffer} ${offset} ${type.name} ${axes} ${strides.filter((_, axis) => (axes >> axis) & 1)}`;
    return this.once(key, () => this.add({ kind: "load", type, operand: this.accesses.push(access) - 1 }, axes));
  }

  private inputOf(vertex: Vertex, place: number, map: IndexMap, loopAxes: number): number {
    const operand = vertex.instruction.inputs[place] as Operand;
    const producer = vertex.producers[place];
    if (producer === undefined || !this.members.has(producer)) return this.load(operand, map);
    const through = throughView(producer.instruction.outputs[0], operand, map);
    if (through === undefined) throw UNFIT;
    // The generator takes what is the same along a row out of the row's loop, so that alone is free to broadcast.
    const axes = axesOf(through);
    const rowAxis = 31 - Math.clz32(this.longAxesOf(loopAxes));
    const isExpanded = this.sizeOf(loopAxes) > Math.max(MAX_EXPANSION * this.sizeOf(axes), TINY_LOOP);
    if (isExpanded && (axes >> rowAxis) & 1) throw UNFIT;
    return this.instanceOf(producer, through).term;
  }

  private longAxesOf(axes: number): number {
    return this.space.reduce((long, extent, axis) => (extent > MAX_EXPANSION ? long : long & ~(1 << axis)), axes);
  }

  /** For a reduction's input: the result's indices along the axes that stay, and an axis of the loop for each other. */
  private reductionMap({ instruction, fusion }: Vertex, map: IndexMap): { input: IndexMap; folded: number[] } {
    const reduces = fusion?.reduces as readonly number[];
    const { shape } = (instruction.inputs[0] as Operand).layout;
    if (!coversOnce(map, instruction.outputs[0].layout.shape, this.space)) throw UNFIT;
    const keepsAxes = map.length === shape.length;
    const folded: number[] = [];
    let taken = axesOf(map);
    let next = 0;
    const input = shape.map((extent, axis) => {
      if (!reduces.includes(axis)) return map[keepsAxes ? axis : next++];
      if (extent === 1) return ZERO;
      // An axis that the loop already has lets the reduction share terms with its consumers, as in x − max(x).
      let along = this.space.findIndex((other, each) => other === extent && !((taken >> each) & 1));
      if (along < 0) along = this.space.push(extent) - 1;
      if (along >= MAX_AXES) throw UNFIT;
      taken |= 1 << along;
      folded.push(along);
      return indexAlong(along);
    });
    return { input, folded };
  }

  private builderFor(vertex: Vertex, map: IndexMap): LoopBuilder {
    const { index: call, inputs } = vertex.instruction;
    const { input: full, folded } = vertex.fusion?.reduces
      ? this.reductionMap(vertex, map)
      : { input: map, folded: [] };
    return {
      input: (place, type) => {
        const shape = inputs[place]?.layout.shape;
        if (shape === undefined) return this.number({ call, place }, type);
        const broadcast = shape.map((extent, axis) => (extent > 1 ? full[axis + full.length - shape.length] : ZERO));
        return this.cast(this.inputOf(vertex, place, broadcast, axesOf(full)), type);
      },
      constant: (value, type) => this.number(value, type),
      cast: (term, type) => this.cast(term, type),
      formula: (formula, type, ...terms) =>
        this.add(
          { kind: "formula", type, formula, inputs: terms },
          terms.reduce((mask, term) => mask | this.masks[term], 0),
        ),
      fold: (fold, type, input) => {
        const mask = folded.reduce((bits, axis) => bits | (1 << axis), 0);
        // A term that is the same all along an axis has no extent there to be folded over.
        if ((this.masks[input] & mask) !== mask) throw UNFIT;
        return this.add({ kind: "fold", type, fold, input, axes: folded }, this.masks[input] & ~mask);
      },
    };
  }

  private instanceOf(vertex: Vertex, map: IndexMap): Instance {
    const known = this.instances.get(vertex) ?? [];
    this.instances.set(vertex, known);
    let instance = known.find((other) => other.map.every((index, axis) => sameIndex(index, map[axis])));
    if (instance === undefined) {
      const { type, layout } = vertex.instruction.outputs[0];
      const work = known.reduce((sum, other) => sum + this.sizeOf(axesOf(other.map)), this.sizeOf(axesOf(map)));
      if (work > MAX_RECOMPUTATION * layout.size) throw UNFIT;
      instance = { map, term: this.cast((vertex.fusion as Fusion).build(this.builderFor(vertex, map)), type) };
      known.push(instance);
    }
    return instance;
  }
}

/** For instructions that are known to make one loop. `members` are in reverse order. */
export function lowerGroup(members: ReadonlySet<Vertex>): Lowered {
  return new Lowering(members, Infinity).lower();
}

/** Undefined if the instructions do not make one loop of at most `mostTerms`, or make a poor one. */
export function tryToLower(members: ReadonlySet<Vertex>, mostTerms: number): Lowered | undefined {
  try {
    return new Lowering(members, mostTerms).lower();
  } catch (error) {
    if (error === UNFIT) return undefined;
    throw error;
  }
}
