// What every reduction shares: its axes, the shape of its result, and the call of the kernel.
import { BLOCK_BYTES, Finish, Fold } from "../../../assembly/abi/reduce.js";
import { reductions } from "../../../build/modules/reductions.js";
import { checkBoolean, checkOptions } from "../../checks.js";
import { type Scalar, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxes, type Integer, Layout, packedLayout, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { readElement } from "../../ndarray/elements.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { fill, withTemporary } from "../../ndarray/transfer.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { type OutOptions, produce } from "../output.js";

/** One axis or several, each counted from either end. `null` is all of them. */
export type Axes = Integer | readonly Integer[] | null;

/** Options of any reduction, such as `max`. */
export interface ReduceOptions extends OutOptions {
  /** The axes to reduce; all by default. */
  axis?: Axes;
  /** Keeps each reduced axis with an extent of one, so that the result broadcasts against the input. */
  keepDims?: boolean;
}

/** @internal */
export const REDUCE_OPTIONS = ["axis", "keepDims", "out"] as const;

/** @internal The float type in which results of `type` are worked out. */
export function workingFloat(type: TypeInfo): TypeInfo {
  return type === TYPES.float32 || type === TYPES.float16 ? TYPES.float32 : TYPES.float64;
}

/** @internal One traversal of the input. */
export interface Pass {
  readonly fold: Fold;
  /** The type that elements are cast to and folded in. */
  readonly type: TypeInfo;
  readonly finish?: Finish;
  readonly divisor?: number;
  /** The fold that gives each result its center first. A sum stands for the mean. */
  readonly about?: Fold;
  /** Of the input's shape. */
  readonly positions?: Region;
}

/** @internal A checked request to reduce an array. */
export class Reduction {
  readonly source: NDArray;
  /** Of the result. */
  readonly shape: number[] = [];
  /** How many elements go into each result. */
  readonly count: number = 1;
  /** One bit for each reduced axis. */
  private readonly reduced: number = -1;
  private readonly keepDims: boolean;
  private readonly out: unknown;

  constructor(
    readonly caller: string,
    a: unknown,
    options: ReduceOptions,
    known: readonly string[] = REDUCE_OPTIONS,
  ) {
    this.source = checkArray(`${caller}: the array`, a);
    const { axis, keepDims, out } = checkOptions(caller, options, known as typeof REDUCE_OPTIONS);
    const { shape } = this.source.layout;
    this.out = out;
    this.keepDims = keepDims !== undefined && checkBoolean(`${caller}: keepDims`, keepDims);
    if (axis !== undefined && axis !== null) {
      this.reduced = checkAxes(caller, axis, shape.length).reduce((bits, each) => bits | (1 << each), 0);
    }
    for (let each = 0; each < shape.length; each++) {
      if (!this.reduces(each)) this.shape.push(shape[each]);
      else if (this.keepDims) this.shape.push(1);
      if (this.reduces(each)) this.count *= shape[each];
    }
  }

  reduces(axis: number): boolean {
    return ((this.reduced >> axis) & 1) === 1;
  }

  /** Has `write` fill the result, unless no elements go into it: then it is `empty`, or without that an error. */
  produce(type: TypeInfo, empty: Scalar | undefined, write: (destination: Region) => void): NDArray {
    const { caller, source, shape, count } = this;
    if (count === 0 && empty === undefined) {
      const extents = showShape(source.layout.shape);
      throw new NdError("shape", `${caller}: an empty axis of shape ${extents} has no element to choose`);
    }
    const writer = count > 0 ? write : (destination: Region): void => fill(caller, destination, empty);
    return produce(caller, this.out, { type, shape, inputs: [source], writer: "strided" }, writer);
  }

  /** Fills `destination`, which has the result's shape and is apart from the input. Both have elements. */
  run(
    destination: Region,
    { fold, type, finish = Finish.None, divisor = 1, about = Fold.None, positions }: Pass,
  ): void {
    const { source, count } = this;
    const isOneRun = count === source.size && source.isContiguous && count * type.bytes <= BLOCK_BYTES;
    if (isOneRun && about === Fold.None && source.type === type && destination.type === type) {
      kernelsOf(reductions).reduceRun(destination.address, source.address, count, fold, type.code, finish, divisor);
      return;
    }
    const operands = [source, this.stretch(destination)];
    if (positions) operands.push(positions);
    kernelsOf(reductions).reduce(engine().plan(operands), fold, about, type.code, finish, divisor);
  }

  /** A region of the result's shape, broadcast to the input's. */
  private stretch({ address, type, layout }: Region): Region {
    const { shape } = this.source.layout;
    const strides = shape.slice();
    for (let axis = 0, next = 0; axis < shape.length; axis++) {
      strides[axis] = this.reduces(axis) ? 0 : layout.strides[next];
      if (this.keepDims || !this.reduces(axis)) next++;
    }
    return { address, type, layout: new Layout(shape, strides, "c") };
  }
}

/** @internal The type in which elements of `type` are compared. */
export function comparedAs(type: TypeInfo): TypeInfo {
  return type === TYPES.float16 ? TYPES.float32 : type;
}

/** @internal The least and greatest of one or more elements. */
export function rangeOf(caller: string, a: NDArray): [Scalar, Scalar] {
  const reduction = new Reduction(caller, a, {});
  const type = comparedAs(a.type);
  return withTemporary(type, packedLayout([]), (extreme) => {
    const [least, greatest] = [Fold.Min, Fold.Max].map((fold) => {
      reduction.run(extreme, { fold, type });
      return readElement(type, extreme.address);
    });
    return [least, greatest];
  });
}
