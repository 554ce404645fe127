// Operators that run subgraphs: If, Loop, Scan and SequenceMap.

import { NdError } from "../../errors.js";
import { asArray, asSequence, type Datum, duplicate, release, Sequence } from "../../graph/datum.js";
import type { Body, BodyRunner, Control, Resumable } from "../../graph/node.js";
import { checkAxis } from "../../layout/layout.js";
import { full, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { sliceAlong } from "../../ops/composite.js";
import { concatenate, moveaxis } from "../../ops/shape/index.js";
import { integersIn, MANY, numberIn } from "../ops/operator.js";
import { declaredShapeOf } from "../tensor.js";
import { Stacked } from "./stacked.js";
import type { StructuralContext, StructuralOperators, Subgraph } from "./structural.js";

type Steering = Omit<Control, "name">;

export function isTrue(condition: Datum | undefined): boolean {
  return numberIn("the condition", asArray("the condition", condition)) !== 0;
}

export function checkCounts(
  name: string,
  { inputs = [], outputs = [] }: Subgraph["proto"],
  given: number,
  wanted: number,
): void {
  if (outputs.length !== wanted) throw new NdError("format", `${name} has ${outputs.length} outputs, not ${wanted}`);
  if (inputs.length !== given) throw new NdError("format", `${name} has ${inputs.length} inputs, not ${given}`);
}

/** Data that are released together, unless they are taken first. */
class Held<T extends Datum = Datum> {
  constructor(public data: T[] = []) {}

  take(): T[] {
    return this.data.splice(0);
  }

  [Symbol.dispose](): void {
    for (const datum of this.take()) release(datum);
  }
}

/** The state of a loop between its iterations: the values that it carries, and its scan outputs so far. */
class LoopState {
  carried: Datum[];
  private readonly scanned: Stacked[];

  /** The body's outputs are the carried values, and then a row of each scan output. */
  constructor(
    private readonly subgraph: Subgraph,
    private readonly run: BodyRunner,
    initial: readonly (Datum | undefined)[],
  ) {
    if (initial.includes(undefined)) throw new NdError("format", "a carried value is left out");
    this.carried = (initial as Datum[]).map(duplicate);
    this.scanned = (subgraph.proto.outputs ?? []).slice(initial.length).map((info) => new Stacked(info));
  }

  *next(inputs: readonly Datum[]): Resumable<void> {
    using results = new Held(yield* this.run(this.subgraph.body, inputs));
    for (const datum of this.carried) release(datum);
    this.carried = results.data.splice(0, this.carried.length);
    for (const [index, stacked] of this.scanned.entries()) stacked.push(asArray("a scan output", results.data[index]));
  }

  /** New handles. */
  results(): Datum[] {
    return scope(() => [...this.carried.map(duplicate), ...this.scanned.map((stacked) => stacked.result())]);
  }

  [Symbol.dispose](): void {
    for (const datum of this.carried) release(datum);
    for (const stacked of this.scanned) stacked.dispose();
  }
}

function branch({ subgraphs: [ifTrue, ifFalse], outputCount }: StructuralContext): Steering {
  checkCounts("then_branch", ifTrue.proto, 0, outputCount);
  checkCounts("else_branch", ifFalse.proto, 0, outputCount);
  const choose = (condition: Datum | undefined): Body => (isTrue(condition) ? ifTrue : ifFalse).body;
  return { choose, execute: ([condition], run) => run(choose(condition), []) };
}

/** As in ONNX Runtime, the body's condition counts even if the loop is given none. */
function loop({ subgraphs: [subgraph], inputCount, outputCount }: StructuralContext): Steering {
  const carriedCount = Math.max(inputCount - 2, 0);
  checkCounts("the body", subgraph.proto, 2 + carriedCount, 1 + Math.max(outputCount, carriedCount));
  // Some exporters declare the number of the iteration and the condition as lists of one.
  const [counterShape, conditionShape] = (subgraph.proto.inputs ?? []).map((info) =>
    declaredShapeOf(info)?.length === 1 ? [1] : [],
  );
  return {
    *execute(data, run) {
      const [limit, condition, ...initial] = data.slice(0, inputCount);
      const most = limit === undefined ? Infinity : numberIn("the trip count", asArray("the trip count", limit));
      using first = full(conditionShape, condition === undefined || isTrue(condition), { dtype: "bool" });
      using state = new LoopState(subgraph, run, [first, ...initial]);
      for (let iteration = 0; iteration < most && isTrue(state.carried[0]); iteration++) {
        using number = full(counterShape, iteration, { dtype: "int64" });
        yield* state.next([number, ...state.carried]);
      }
      const [last, ...results] = state.results();
      release(last);
      return results;
    },
  };
}

/** The view that a scan goes through along its first axis. */
function inScanOrder(array: NDArray, axis = 0, direction = 0): NDArray {
  return moveaxis(array, checkAxis("axis", axis, array.ndim), 0).slice(direction ? "::-1" : ":");
}

/** Gives the last states, and then the scan outputs. Each of `series` is gone through along its first axis. */
function* scanOnce(
  subgraph: Subgraph,
  run: BodyRunner,
  states: readonly Datum[],
  series: NDArray[],
): Resumable<Datum[]> {
  const lengths = series.map(({ shape }) => shape[0]);
  if (lengths.some((length) => length !== lengths[0])) {
    throw new NdError("shape", `the scan inputs must be equally long, got ${lengths.join(" and ")}`);
  }
  using state = new LoopState(subgraph, run, states);
  for (let iteration = 0; iteration < lengths[0]; iteration++) {
    using rows = new Held(series.map((array) => array.slice(iteration)));
    yield* state.next([...state.carried, ...rows.data]);
  }
  return state.results();
}

/** How many of `count` inputs are states. The others are scanned. */
function stateCountOf({ attributes, subgraphs, outputCount }: StructuralContext, count: number): number {
  const scanned = attributes.integer("num_scan_inputs");
  if (scanned < 1 || scanned > count) throw new NdError("format", `num_scan_inputs is ${scanned}, of ${count} inputs`);
  checkCounts("the body", subgraphs[0].proto, count, Math.max(outputCount, count - scanned));
  return count - scanned;
}

function scan(node: StructuralContext): Steering {
  const { attributes, subgraphs, inputCount } = node;
  const stateCount = stateCountOf(node, inputCount);
  const [inputAxes, inputDirections, outputAxes, outputDirections] = ["input", "output"].flatMap((side) =>
    ["axes", "directions"].map((list) => attributes.integers(`scan_${side}_${list}`) ?? []),
  );
  const inOutputOrder = (stacked: NDArray, place: number): NDArray =>
    moveaxis(
      stacked.slice(outputDirections[place] ? "::-1" : ":"),
      0,
      checkAxis("axis", outputAxes[place] ?? 0, stacked.ndim),
    );
  return {
    *execute(data, run) {
      const arrays = data.slice(0, inputCount).map((datum) => asArray("each input", datum));
      const ordered = (array: NDArray, at: number): NDArray => inScanOrder(array, inputAxes[at], inputDirections[at]);
      using series = new Held(scope(() => arrays.slice(stateCount).map(ordered)));
      using results = new Held(yield* scanOnce(subgraphs[0], run, arrays.slice(0, stateCount), series.data));
      return scope(() =>
        results.data.map((result, at) =>
          at < stateCount ? duplicate(result) : inOutputOrder(result as NDArray, at - stateCount),
        ),
      );
    },
  };
}

/** Scan of opset 8: every input has a batch axis, and each item of the batch may have its own length. */
function batchedScan(node: StructuralContext): Steering {
  const { attributes, subgraphs, inputCount } = node;
  const stateCount = stateCountOf(node, inputCount - 1);
  const directions = attributes.integers("directions") ?? [];
  const paddedTo = (length: number, rows: NDArray): NDArray =>
    concatenate([rows, zeros(rows.shape.with(0, length - rows.shape[0]), { dtype: rows.dtype })]);
  return {
    *execute(data, run) {
      const arrays = data.slice(1, inputCount).map((datum) => asArray("each input", datum));
      const [batch, longest] = arrays[stateCount].shape;
      const lengths = data[0] ? integersIn("sequence_lens", asArray("sequence_lens", data[0])) : undefined;
      const isSound = (length: number): boolean => length >= 0 && length <= longest;
      if (!(batch > 0 && longest >= 0) || (lengths && (lengths.length !== batch || !lengths.every(isSound)))) {
        throw new NdError("shape", "the scan inputs need a batch and a sequence axis, which sequence_lens must fit");
      }
      const outputs = subgraphs[0].proto.outputs ?? [];
      const batches = outputs.map((info) => new Stacked(info));
      try {
        for (let item = 0; item < batch; item++) {
          const ofItem = (array: NDArray, at: number): NDArray =>
            at < stateCount
              ? array.slice(item)
              : inScanOrder(
                  sliceAlong(array.slice(item), 0, `:${lengths?.[item] ?? ""}`),
                  0,
                  directions[at - stateCount],
                );
          using given = new Held(scope(() => arrays.map(ofItem)));
          const [states, series] = [given.data.slice(0, stateCount), given.data.slice(stateCount)];
          using results = new Held(yield* scanOnce(subgraphs[0], run, states, series));
          for (const [at, result] of results.data.entries()) {
            const array = asArray("each output", result);
            using row = scope(() => (at < stateCount ? array.slice("...") : paddedTo(longest, array)));
            batches[at].push(row);
          }
        }
        return batches.map((stacked) => stacked.result());
      } finally {
        for (const stacked of batches) stacked.dispose();
      }
    },
  };
}

function sequenceMap({ subgraphs: [{ body, proto }], inputCount, outputCount }: StructuralContext): Steering {
  checkCounts("the body", proto, inputCount, outputCount);
  return {
    *execute(data, run) {
      const inputs = data.slice(0, inputCount) as Datum[];
      const { length } = asSequence("the first input", inputs[0]);
      if (inputs.some((input) => input instanceof Sequence && input.length !== length)) {
        throw new NdError("shape", "its sequences must be equally long");
      }
      using outputs = new Held(body.outputs.map(() => Sequence.of([])));
      for (let place = 0; place < length; place++) {
        const items = inputs.map((input) => (input instanceof Sequence ? input.at(place) : input));
        using results = new Held(yield* run(body, items));
        for (const [at, result] of results.data.entries()) {
          using shorter = outputs.data[at];
          outputs.data[at] = shorter.withInserted(place, asArray("each output of the body", result));
        }
      }
      return outputs.take();
    },
  };
}

export function controlOperators(): StructuralOperators {
  const withBody = { maxOutputs: MANY, subgraphs: ["body"] };
  /** Not `MANY`, which would require them all. */
  const anyNumber = Number.MAX_SAFE_INTEGER;
  return {
    If: { since: 1, inputs: [1, 1], maxOutputs: MANY, subgraphs: ["then_branch", "else_branch"], build: branch },
    Loop: { since: 1, inputs: [0, anyNumber], ...withBody, build: loop },
    Scan: {
      since: 8,
      inputs: [0, anyNumber],
      ...withBody,
      build: (node) => (node.opset < 9 ? batchedScan : scan)(node),
    },
    SequenceMap: { since: 17, inputs: [1, MANY], ...withBody, build: sequenceMap },
  };
}
