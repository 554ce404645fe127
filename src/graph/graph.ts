import { checkOptions } from "../checks.js";
import { checkDType, type DType } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { MAX_RANK } from "../layout/layout.js";
import { type ArrayData, type ArrayOptions, array } from "../ndarray/create.js";
import { NDArray } from "../ndarray/ndarray.js";
import { Resource } from "../ndarray/scope.js";
import { Definition, type Terminal } from "./definition.js";
import {
  type EagerFunction,
  type EagerFunctions,
  eagerFunctions,
  eagerOperation,
  type Part,
  recordArgument,
} from "./eager.js";
import type { Node, Value } from "./node.js";
import type { Dimension, Port } from "./signature.js";

/** What a graph's input accepts. */
export interface InputOptions {
  /** Any by default. */
  dtype?: DType;
  /** Any by default. Axes that are given the same name must have the same extent in a run. */
  shape?: readonly Dimension[];
}

/** Stands for an array that a run will compute. `Result` is what the eager function returns. */
export class GraphValue<Result = NDArray> {
  /** @internal */
  constructor(
    /** @internal */ readonly definition: Definition,
    /** @internal */ readonly resolve: (part: Part) => Value,
  ) {}

  /** One array of an op that gives several, by its index or property: `graph.topk(x, 3).pick("values")`. */
  pick(part: Result extends readonly unknown[] ? number : Result extends NDArray ? never : keyof Result): GraphValue {
    if (typeof part !== "string" && typeof part !== "number") {
      throw new NdError("argument", `pick: expected an index or a property's name, got ${show(part)}`);
    }
    return singleValue(this.definition, this.resolve(String(part)));
  }
}

function singleValue(definition: Definition, value: Value): GraphValue {
  return new GraphValue(definition, (part) => {
    if (part === undefined) return value;
    throw new NdError("argument", `pick: the value is one array; it has no part ${show(part)}`);
  });
}

/** An eager function's parameter, with a graph's value allowed wherever an array is. */
type Lifted<T> = T extends NDArray
  ? T | GraphValue
  : T extends readonly unknown[]
    ? { [Index in keyof T]: Lifted<T[Index]> }
    : T extends object
      ? { [Key in keyof T as Exclude<Key, "out">]: Lifted<T[Key]> }
      : T;

type LiftedList<Given> = { [Index in keyof Given]: Lifted<Given[Index]> };

/** Inference sees only as many overloads as it is asked for, and `arange` has three. */
type LiftedFunction<Eager> = Eager extends {
  (...values: infer First): unknown;
  (...values: infer Second): unknown;
  (...values: infer Third): infer Result;
}
  ? (
      ...values: Extract<LiftedList<First | Second | Third>, unknown[]>
    ) => GraphValue<Result extends object ? Result : NDArray>
  : never;

/** The eager functions, as methods that add a node. */
export type GraphOps = { [Name in keyof EagerFunctions]: LiftedFunction<EagerFunctions[Name]> };

let hasEagerOps = false;

/** Gets its methods when the first graph is made, so that a program without one does not wait for them to start. */
abstract class WithEagerOps extends Resource {
  constructor() {
    super();
    if (hasEagerOps) return;
    hasEagerOps = true;
    for (const [name, eager] of eagerFunctions()) {
      function value(this: Graph, ...values: unknown[]): GraphValue<unknown> {
        return this.addNode(name, eager, values);
      }
      Object.defineProperty(WithEagerOps.prototype, name, { value, writable: true, configurable: true });
    }
  }
}

function checkName(caller: string, name: unknown, taken: readonly Terminal[]): string {
  if (typeof name !== "string" || name === "") {
    throw new NdError("argument", `${caller}: a name must be a string that is not empty, got ${show(name)}`);
  }
  if (taken.some(({ port }) => port.name === name)) {
    throw new NdError("argument", `${caller}: the graph already has an ${caller} ${show(name)}`);
  }
  return name;
}

function checkDimensions(shape: unknown): readonly Dimension[] {
  const isDimension = (extent: unknown): boolean =>
    extent === null || typeof extent === "string" || (Number.isSafeInteger(extent) && (extent as number) >= 0);
  if (Array.isArray(shape) && shape.length <= MAX_RANK && [...shape].every(isDimension)) return [...shape];
  const expected = `a list of up to ${MAX_RANK} extents, names or nulls`;
  throw new NdError("shape", `input: the shape must be ${expected}, got ${show(shape)}`);
}

function portsOf(terminals: readonly Terminal[]): Port[] {
  return terminals.map(({ port }) => ({ ...port, shape: port.shape?.slice() }));
}

const GraphBase: abstract new () => Resource & GraphOps = WithEagerOps as never;

/**
 * A computation for a `Session` to run: named inputs, constants, ops and named outputs. Each eager function is a method
 * of the same name, such as `graph.matmul(x, w)`, which takes the graph's values wherever the function takes arrays.
 */
export class Graph extends GraphBase {
  private readonly definition = new Definition();

  /** What a run must be fed. */
  get inputs(): Port[] {
    return portsOf(this.definition.inputs);
  }

  /** An output's dtype and shape are known only if a loaded model declares them. */
  get outputs(): Port[] {
    return portsOf(this.definition.outputs);
  }

  /** Declares an input, and gives the value that stands for it. */
  input(name: string, options: InputOptions = {}): GraphValue {
    const definition = this.definitionFor("input");
    const { dtype, shape } = checkOptions("input", options, ["dtype", "shape"]);
    const port = {
      name: checkName("input", name, definition.inputs),
      dtype: dtype === undefined ? undefined : checkDType("input", dtype).name,
      shape: shape === undefined ? undefined : checkDimensions(shape),
    };
    const value: Value = {};
    definition.inputs.push({ port, value });
    return singleValue(definition, value);
  }

  /** A copy of `data`, as `array` makes it. An array that is passed straight to an op is copied likewise. */
  constant(data: ArrayData, options?: ArrayOptions): GraphValue {
    const definition = this.definitionFor("constant");
    using copy = array(data, options);
    return singleValue(definition, { constant: definition.keep(copy) });
  }

  /** Makes `value` a result of each run, under `name`. */
  output(name: string, value: GraphValue): void {
    const { outputs } = this.definitionFor("output");
    const port = { name: checkName("output", name, outputs), dtype: undefined, shape: undefined };
    outputs.push({ port, value: this.checkValue("output", value) });
  }

  /** @internal */
  definitionFor(caller: string): Definition {
    if (!this.released && !this.definition.isLost) return this.definition;
    const reason = this.released ? "it was disposed" : "shutdown() dropped its memory";
    throw new NdError("disposed", `${caller}: the graph can no longer be used: ${reason}`);
  }

  /** @internal */
  addNode(name: string, eager: EagerFunction, values: readonly unknown[]): GraphValue<unknown> {
    const definition = this.definitionFor(name);
    const inputs: Value[] = [];
    const inputOf = (given: unknown): number | undefined => {
      const value = given instanceof NDArray ? this.constant(given) : given;
      return value instanceof GraphValue ? inputs.push(this.checkValue(name, value)) - 1 : undefined;
    };
    const recorded = values.map((given) => recordArgument(name, given, inputOf));
    const parts: Part[] = [];
    const work = eagerOperation(name, eager, recorded, parts);
    const node: Node = { label: `node ${definition.nodes.length} (${name})`, work, inputs, outputs: [] };
    definition.nodes.push(node);
    return new GraphValue(definition, (part) => {
      if (!parts.includes(part)) node.outputs[parts.push(part) - 1] = {};
      return node.outputs[parts.indexOf(part)] as Value;
    });
  }

  /** @internal */
  protected override release(): void {
    this.definition.letGo();
  }

  private checkValue(caller: string, value: unknown): Value {
    if (value instanceof GraphValue && value.definition === this.definition) return value.resolve(undefined);
    const found = value instanceof GraphValue ? "one of another graph" : show(value);
    throw new NdError("argument", `${caller}: expected a value of this graph, got ${found}`);
  }
}
