import { BATCH_CAPACITY, Header, type Aggregate as Kind } from "../../assembly/abi/batch.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { checkArray, checkWritable, type NDArray } from "../ndarray/ndarray.js";

/** The most that one op of a kind can put in a batch. */
export interface AggregateLimits {
  /** Slots for arrays. */
  readonly maxArguments: number;
  /** Slots for shapes, each of which holds the extent and stride of one axis. */
  readonly maxShapes: number;
  /** Slots for lists of integers. */
  readonly maxIntArrays: number;
  /** The length of each such list. */
  readonly maxIntArraySize: number;
  /** Slots for single integers. */
  readonly maxIndexArguments: number;
  /** Slots for real numbers, each the size of one element. A float16 op keeps a real as float32, in two slots. */
  readonly maxRealArguments: number;
}

/** @internal An op as the kernels take it. The meaning of each part is in assembly/abi/batch.ts. */
export interface Call {
  readonly kind: Kind;
  readonly type: TypeInfo;
  /** As for float32. */
  readonly limits: AggregateLimits;
  /** By argument slot, with a gap for an absent one. */
  readonly arrays: readonly (NDArray | undefined)[];
  /** The extent and the stride in bytes of each axis. */
  readonly axes: readonly number[];
  readonly intArrays: readonly (readonly number[])[];
  readonly indexes: readonly number[];
  readonly reals: readonly number[];
  /** Roughly how many multiplications it takes. */
  readonly work: number;
}

/** A small operation that is validated when it is made, and that `execute` packs with others into one call. */
export abstract class Aggregate {
  /** The result of a `Dot` from when it last ran. It is 0 before that, and always 0 for other ops. */
  finalResult: number;
  /** @internal */
  readonly call: Call;

  /** @internal */
  constructor(call: Call) {
    this.finalResult = 0;
    this.call = call;
  }

  /** The arrays that it reads and writes. It does not own them. */
  get arguments(): NDArray[] {
    return this.call.arrays.filter((array) => array !== undefined);
  }

  /** The shape of each of `arguments`. */
  get shapes(): (readonly number[])[] {
    return this.arguments.map((array) => array.shape);
  }

  /** The lists of integers that it packs, such as a tree's points and codes. */
  get intArrayArguments(): number[][] {
    return this.call.intArrays.map((integers) => [...integers]);
  }

  /** The single integers that it packs, such as a row. */
  get indexingArguments(): number[] {
    return [...this.call.indexes];
  }

  /** The real numbers that it packs, such as a learning rate. */
  get realArguments(): number[] {
    return [...this.call.reals];
  }

  /** The most that an op of its kind and dtype can pack. */
  get limits(): AggregateLimits {
    const { limits, type } = this.call;
    return { ...limits, maxRealArguments: limits.maxRealArguments * (type === TYPES.float16 ? 2 : 1) };
  }

  /** The bytes of the block into which a batch of such ops is packed. */
  get requiredBatchMemorySize(): number {
    const { limits } = this;
    const integers = limits.maxIntArrays * limits.maxIntArraySize + limits.maxIndexArguments + Header.Words;
    const pairs = limits.maxArguments + limits.maxShapes;
    return BATCH_CAPACITY * (4 * integers + 8 * pairs + this.call.type.bytes * limits.maxRealArguments);
  }
}

/** @internal Checks the arrays of one op, which share a float dtype. */
export class Operands {
  private first: { name: string; type: TypeInfo } | undefined;

  constructor(readonly caller: string) {}

  get type(): TypeInfo {
    return (this.first as { type: TypeInfo }).type;
  }

  take(name: string, value: unknown, access: "read" | "write"): NDArray {
    const what = `${this.caller}: ${name}`;
    const array = access === "write" ? checkWritable(what, value) : checkArray(what, value);
    if (array.type.kind !== "float") {
      throw new NdError("dtype", `${what} must be float32, float64 or float16, got ${array.dtype}`);
    }
    this.first ??= { name, type: array.type };
    if (array.type !== this.first.type) {
      throw new NdError("dtype", `${what} is ${array.dtype}, but ${this.first.name} is ${this.first.type.name}`);
    }
    return array;
  }
}
