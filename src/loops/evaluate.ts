// The code for one step of a loop: the value of each node at some place, and the stores.
import type { TypeInfo } from "../dtype.js";
import { type Address, load, store } from "./access.js";
import { type Builder, CONTEXT } from "./builder.js";
import { cycle, times } from "./bytes.js";
import { cast, compute, unmask } from "./casts.js";
import { AxisWord, ContextLayout } from "./context.js";
import { changesAlong, type Node } from "./problem.js";
import type { Store } from "./program.js";
import { type Nest, VECTOR_AXIS } from "./schedule.js";
import { expand, fromBytes, type Value } from "./values.js";
import { type Code, i32, type Local, ValueType } from "./wasm.js";

/** An index for each unrolled axis, and zero for the others. */
export type Position = readonly number[];

/** Where a step is. */
export interface Place {
  /** For each long axis whose loop is open, outermost first. */
  readonly indices: readonly { readonly axis: number; readonly index: Local }[];
  /** How many places of the vector axis it takes. */
  readonly step: number;
  /** The values so far, by `keyOf`. It starts with those of the finished folds over the long axis. */
  readonly known: Map<number, Value>;
}

/** For a nest without folds. `FoldEvaluator` adds those, so that an app which only maps need not carry their code. */
export class Evaluator {
  readonly context: ContextLayout;
  /** The axis that is interleaved, or -1, and how many lanes each place of the vector axis has. */
  private readonly interleaved: number;
  readonly channels: number;
  /** For each axis and node. */
  readonly changes: boolean[][];
  /** By node. They are the same at every place. */
  private readonly numbers: Value[] = [];

  constructor(
    readonly code: Builder,
    readonly nest: Nest,
  ) {
    this.context = new ContextLayout(nest);
    this.interleaved = nest.axes.findIndex(({ form }) => form === "interleaved");
    this.channels = nest.axes[this.interleaved]?.extent ?? 1;
    this.changes = nest.axes.map((axis) => changesAlong(nest, axis));
  }

  /** Makes the code at one place of the axes that are cut into chunks. */
  writeRow(place: Place): void {
    this.store(this.nest.stores, place);
  }

  word(offset: number): Local {
    return this.code.value(ValueType.I32, i32.load(CONTEXT, offset));
  }

  /** Every position that differs from `from` only along the unrolled axes that `moves` accepts. */
  positions(moves: (axis: number) => boolean, from: Position = this.nest.axes.map(() => 0)): Position[] {
    return this.nest.axes.reduce(
      (positions, { form, extent = 1 }, axis) => {
        if (form !== "unrolled" || !moves(axis)) return positions;
        return positions.flatMap((position) =>
          times(extent, (index) => position.map((old, each) => (each === axis ? index : old))),
        );
      },
      [from],
    );
  }

  /** A number with a digit for each unrolled axis along which the node changes, and the node as its lowest. */
  keyOf(node: number, position: Position): number {
    const { axes, nodes } = this.nest;
    let key = 0;
    for (let axis = 0; axis < axes.length; axis++) {
      if (this.changes[axis][node]) key = key * (axes[axis].extent ?? 1) + position[axis];
    }
    return key * nodes.length + node;
  }

  valueAt(node: number, place: Place, position: Position): Value {
    const key = this.keyOf(node, position);
    let value = place.known.get(key);
    if (value === undefined) {
      value = this.derive(node, this.nest.nodes[node] as Node, place, position);
      place.known.set(key, value);
    }
    return value;
  }

  /** Every load comes before the first store, so a store may overwrite a loaded operand. */
  store(stores: readonly Store[], place: Place): void {
    const { code, nest } = this;
    const batches = stores.flatMap(({ term, operand }) =>
      this.positions((axis) => nest.axes[axis].strides[operand] !== 0).map((position) => {
        const { bytes, width } = expand(unmask(code, this.valueAt(term, place, position)));
        return this.elementsOf(operand, place, position).map((element) => ({
          ...element,
          bytes: cycle(bytes, element.lane * width, width),
        }));
      }),
    );
    for (const batch of batches) store(code, batch);
  }

  protected derive(index: number, given: Node, place: Place, position: Position): Value {
    const { code } = this;
    const node = given as Exclude<Node, { kind: "address" | "reduce" }>;
    switch (node.kind) {
      case "load": {
        const elements = this.elementsOf(node.operand, place, position);
        return fromBytes(node.type, load(code, elements, node.type.bytes), elements[1]?.lane ?? 1);
      }
      case "number":
        this.numbers[index] ??= this.loadNumber(index, node.type);
        return this.numbers[index];
      case "formula": {
        const inputs = node.inputs.map((input) => this.valueAt(input, place, position));
        return compute(code, node.formula, inputs);
      }
      case "cast":
        return cast(code, this.valueAt(node.input, place, position), node.type);
    }
  }

  private loadNumber(node: number, wanted: TypeInfo): Value {
    const { type, offset } = this.context.numberAt(node);
    return cast(this.code, fromBytes(type, load(this.code, [{ pointer: CONTEXT, offset }], type.bytes)), wanted);
  }

  /** The distinct elements that an operand has in a step, each with the first lane that it serves. */
  protected elementsOf(operand: number, { indices, step }: Place, position: Position): (Address & { lane: number })[] {
    const { code, context, interleaved, channels } = this;
    const strideOf = (axis: number): number | undefined => (axis < 0 ? 0 : this.nest.axes[axis].strides[operand]);
    const advance = (pointer: Local, axis: number, count: Code): Local => {
      const known = strideOf(axis);
      if (known === 0) return pointer;
      const stride = known ? i32.const(known) : this.word(context.offsetOf(axis, AxisWord.Strides + operand));
      return code.value(ValueType.I32, i32.add(pointer, code.value(ValueType.I32, i32.mul(count, stride))));
    };
    const move = ({ pointer, offset }: Address, count: number, axis: number): Address => {
      const known = count === 0 ? 0 : strideOf(axis);
      if (known === undefined) return { pointer: advance(pointer, axis, i32.const(count)), offset };
      return { pointer, offset: offset + count * known };
    };

    const start = position.reduce(move, { pointer: this.word(context.addresses + 4 * operand), offset: 0 });
    let address = {
      pointer: indices.reduce((pointer, { axis, index }) => advance(pointer, axis, index), start.pointer),
      offset: start.offset,
    };
    const elements: (Address & { lane: number })[] = [];
    for (let row = 0; row < (strideOf(VECTOR_AXIS) === 0 ? 1 : step); row++) {
      address = move(address, Math.min(row, 1), VECTOR_AXIS);
      for (let channel = 0; channel < (strideOf(interleaved) === 0 ? 1 : channels); channel++) {
        const { pointer, offset } = move(address, channel, interleaved);
        elements.push({ pointer, offset, lane: row * channels + channel });
      }
    }
    return elements;
  }
}
