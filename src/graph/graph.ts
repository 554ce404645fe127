import { checkNoMore, checkOptions, unwrapBigInt } from "../checks.js";
import { checkDType, type DType } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { MAX_RANK } from "../layout/layout.js";
import { type ArrayData, type ArrayOptions, array } from "../ndarray/create.js";
import { NDArray } from "../ndarray/ndarray.js";
import type { Definition, Terminal } from "./definition.js";
import {
  checkPart,
  type EagerFunction,
  type EagerFunctions,
  eagerFunctions,
  type Part,
  partsOf,
  recordArgument,
} from "./eager.js";
import { infer } from "./inference.js";
import type { Extent, Node, OpenExtent, Value } from "./node.js";
import { RunnableGraph } from "./runnable.js";
import type { Dimension } from "./signature.js";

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

  /** The type of the elements, or undefined if it depends on an input that declares none. */
  get dtype(): DType | undefined {
    return this.resolve(undefined).type?.name;
  }

  /** For each axis an extent, the name of an input's axis, or null if only a run will tell. Undefined if the rank is open. */
  get shape(): readonly Dimension[] | undefined {
    return dimensionsOf(this.resolve(undefined));
  }

  /** One array of an op that gives several, by its index or property: `graph.topk(x, 3).pick("values")`. */
  pick(
    part: Result extends readonly unknown[] ? number : Result extends NDArray ? never : keyof Result,
    ...extra: []
  ): GraphValue {
    checkNoMore("pick", extra);
    if (!["string", "number", "bigint"].includes(typeof part)) {
      throw new NdError("argument", `pick: expected an index or a property's name, got ${show(part)}`);
    }
    return singleValue(this.definition, this.resolve(String(part)));
  }
}

function dimensionsOf({ shape }: Value): Dimension[] | undefined {
  return shape?.map((extent) => (typeof extent === "number" ? extent : (extent.name ?? null)));
}

function singleValue(definition: Definition, value: Value): GraphValue {
  return new GraphValue(definition, (part) => {
    if (part === undefined) return value;
    throw new NdError("argument", `pick: the value is one array; it has no part ${show(part)}`);
  });
}

/** An eager function's parameter, with a graph's value allowed wherever an array is. */
type Lifted<T> = ArrayData extends T ? T | GraphValue : LiftedMember<T>;

type LiftedMember<T> = T extends NDArray
  ? T | GraphValue
  : T extends readonly unknown[]
    ? { [Index in keyof T]: Lifted<T[Index]> }
    : T extends object
      ? { [Key in keyof T as Exclude<Key, "out">]: Lifted<T[Key]> }
      : T;

type LiftedCall<Given, Result> = (
  ...values: Extract<{ [Index in keyof Given]: Lifted<Given[Index]> }, unknown[]>
) => GraphValue<Result extends NDArray ? NDArray : Result extends object ? Result : NDArray>;

/** Each overload keeps its own result. Inference sees only as many as it is asked for, and `arange` has three. */
type LiftedFunction<Eager> = Eager extends {
  (...values: infer First): infer OfFirst;
  (...values: infer Second): infer OfSecond;
  (...values: infer Third): infer OfThird;
}
  ? LiftedCall<First, OfFirst> & LiftedCall<Second, OfSecond> & LiftedCall<Third, OfThird>
  : never;

/** A method for each array function. It takes the same arguments, with a `GraphValue` for any array, and adds a node. */
export type GraphOps = { [Name in keyof EagerFunctions]: LiftedFunction<EagerFunctions[Name]> };

let hasEagerOps = false;

/** Called when a graph is made, so that a program without one does not wait for the methods to start. */
function addEagerOps(): void {
  if (hasEagerOps) return;
  hasEagerOps = true;
  for (const [name, eager] of eagerFunctions()) {
    function value(this: Graph, ...values: unknown[]): GraphValue<unknown> {
      return this.addNode(name, eager, values);
    }
    Object.defineProperty(Graph.prototype, name, { value, writable: true, configurable: true });
  }
}

function checkName(caller: string, name: unknown, taken: ReadonlyMap<string, Terminal>): string {
  if (typeof name !== "string" || name === "") {
    throw new NdError("argument", `${caller}: a name must be a string that is not empty, got ${show(name)}`);
  }
  if (taken.has(name)) {
    throw new NdError("argument", `${caller}: the graph already has an ${caller} ${show(name)}`);
  }
  return name;
}

function checkDimensions(shape: unknown): readonly Dimension[] {
  const isDimension = (extent: unknown): boolean =>
    extent === null || typeof extent === "string" || (Number.isSafeInteger(extent) && (extent as number) >= 0);
  const isList = Array.isArray(shape) && shape.length <= MAX_RANK;
  const dimensions = isList ? Array.from(shape, unwrapBigInt<Dimension>) : undefined;
  if (dimensions?.every(isDimension)) return dimensions;
  const expected = `a list of up to ${MAX_RANK} extents, names or nulls`;
  throw new NdError("shape", `input: the shape must be ${expected}, got ${show(shape)}`);
}

export interface Graph extends GraphOps {}

/**
 * A computation for a `Session` to run: named inputs, constants, ops and named outputs. Each eager function is a method
 * of the same name, such as `graph.matmul(x, w)`, which takes the graph's values wherever the function takes arrays.
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the constructor adds the methods of GraphOps
export class Graph extends RunnableGraph {
  static {
    RunnableGraph.Loaded = Graph;
  }

  private readonly namedExtents = new Map<string, OpenExtent>();

  constructor(...extra: []) {
    checkNoMore("Graph", extra);
    super();
    addEagerOps();
  }

  /** Declares an input, and gives the value that stands for it. */
  input(name: string, options: InputOptions = {}, ...extra: []): GraphValue {
    checkNoMore("input", extra);
    const definition = this.definitionFor("input");
    const { dtype, shape } = checkOptions("input", options, ["dtype", "shape"]);
    checkName("input", name, definition.inputs);
    const type = dtype === undefined ? undefined : checkDType("input", dtype);
    const dimensions = shape === undefined ? undefined : checkDimensions(shape);
    const value: Value = { type, shape: dimensions?.map((dimension) => this.extentFor(dimension)) };
    definition.inputs.set(name, { port: { name, dtype: type?.name, shape: dimensions }, value });
    return singleValue(definition, value);
  }

  /** A copy of `data`, as `array` makes it. An array that is passed straight to an op is copied likewise. */
  constant(data: ArrayData, options?: ArrayOptions, ...extra: []): GraphValue {
    checkNoMore("constant", extra);
    const definition = this.definitionFor("constant");
    using copy = array(data, options);
    return singleValue(definition, { constant: definition.keep(copy), type: copy.type, shape: copy.layout.shape });
  }

  /** An input, an output or any value inside a loaded model, by its name, so that more ops can be added to it. */
  value(name: string, ...extra: []): GraphValue {
    checkNoMore("value", extra);
    const definition = this.definitionFor("value");
    const { inputs, outputs } = definition;
    const value = (outputs.get(name) ?? inputs.get(name))?.value ?? definition.innerValue("value", name);
    if (value === undefined) throw new NdError("argument", `value: the graph has no value ${show(name)}`);
    return singleValue(definition, value);
  }

  /** Makes `value` a result of each run, under `name`. */
  output(name: string, value: GraphValue, ...extra: []): void {
    checkNoMore("output", extra);
    const { outputs } = this.definitionFor("output");
    checkName("output", name, outputs);
    const checked = this.checkValue("output", value);
    outputs.set(name, { port: { name, dtype: checked.type?.name, shape: dimensionsOf(checked) }, value: checked });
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
    const evaluate = (arrays: readonly NDArray[]): Map<Part, NDArray> =>
      partsOf(eager(...recorded.map((argument) => argument(arrays))));
    const { results, isComplete } = infer(inputs, evaluate);
    /** The node's outputs, which grow as more parts are picked. */
    const picked = new Map<Part, Value>();
    const run = (arrays: readonly NDArray[]): NDArray[] => {
      const parts = evaluate(arrays);
      return Array.from(picked.keys(), (part) => checkPart(parts, part));
    };
    const node: Node = { label: `node ${definition.nodes.length} (${name})`, work: { name, run }, inputs, outputs: [] };
    definition.nodes.push(node);
    return new GraphValue(definition, (part) => {
      if (!picked.has(part)) {
        picked.set(part, { ...(isComplete ? checkPart(results, part) : results.get(part)) });
        node.outputs.push(picked.get(part));
      }
      return picked.get(part) as Value;
    });
  }

  private extentFor(dimension: Dimension): Extent {
    if (typeof dimension !== "string") return dimension ?? {};
    if (!this.namedExtents.has(dimension)) this.namedExtents.set(dimension, { name: dimension });
    return this.namedExtents.get(dimension) as OpenExtent;
  }

  private checkValue(caller: string, value: unknown): Value {
    if (value instanceof GraphValue && value.definition === this.definition) return value.resolve(undefined);
    const found = value instanceof GraphValue ? "one of another graph" : show(value);
    throw new NdError("argument", `${caller}: expected a value of this graph, got ${found}`);
  }
}
