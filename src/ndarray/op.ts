// The record that defines a primitive operation. Every other function is plain code over primitives.

import { type DTypeSet, isAmong, REAL_DTYPES, type TypeInfo, unsupportedType } from "../dtype.js";
import { type Layout, type Order, packedLayout } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import type { Formula } from "../loops/formula.js";
import type { FoldName } from "../loops/program.js";
import type { Allocation } from "../runtime/allocation.js";

/** All that is known of an array before it is computed. */
export interface Typed {
  readonly type: TypeInfo;
  readonly layout: Layout;
}

/** An array as dispatch sees it: a place in a buffer, which may have no memory yet. */
export interface Handle extends Region {
  readonly allocation: Allocation;
  readonly offset: number;
}

/** An input that stands for every element. It is a parameter of a plan, so a new value needs no new plan. */
export type Immediate = number | bigint;

/** One use of an op. `caller` is the public function, which error messages name. */
export interface Call<Params, Input> {
  readonly caller: string;
  readonly inputs: readonly Input[];
  /** The arguments that are not arrays, already checked. They hold no array and no address, and never change. */
  readonly params: Params;
}

/** A call whose results have a place. */
export interface PlacedCall<Params, Operand, Extra = never> extends Call<Params, Operand | Extra> {
  readonly outputs: readonly Operand[];
}

/**
 * Where a kernel can put its one result. Any other `out`, or a complex one for a real result, is filled from a temporary.
 * - `"packed"`: an array of the rule's dtype and layout, apart from the inputs.
 * - `"strided"`: the rule's dtype with any strides, apart from the inputs.
 * - `"update"`: as `"strided"`, or the very elements of the first input.
 * - `"elementwise"`: any dtype and strides; apart from each input, or the very same elements.
 * - `"anywhere"`: any dtype and strides, however it overlaps the inputs.
 * - `"fresh"`: never an array of the caller's, because the kernel may throw after it has begun to write.
 */
export type Writer = "packed" | "strided" | "update" | "elementwise" | "anywhere" | "fresh";

/** A value in a generated loop, at one place of the op's index space. */
export type Term = number;

/** What an op writes its part of a generated loop with. */
export interface LoopBuilder {
  /** The call's input at `place`, an array or a number, cast to `type`. */
  input(place: number, type: TypeInfo): Term;
  /** A number that follows from the shapes and params. */
  constant(value: Immediate, type: TypeInfo): Term;
  cast(term: Term, type: TypeInfo): Term;
  /** `type` is the result's. */
  formula(formula: Formula, type: TypeInfo, ...inputs: Term[]): Term;
  /** Over the axes that the op reduces. */
  fold(fold: FoldName, type: TypeInfo, input: Term): Term;
}

/** How a call of one result becomes part of a generated loop: as a map, whose inputs broadcast, or as a reduction. */
export interface Fusion {
  /** The axes of its one input that it reduces, whether or not the result keeps them. */
  readonly reduces?: readonly number[];
  /** Gives the result's term. */
  build(loop: LoopBuilder): Term;
}

/**
 * `Results` is a list for an op of several results. `Extra` is `Immediate` for one that takes numbers as inputs.
 * `Tensor` is `NDArray`, which is itself built on this file; `Op`, beside `apply`, fills it in.
 */
export interface OpRecord<Tensor, Params, Results extends Typed | readonly Typed[], Extra> {
  readonly name: string;
  /** What its inputs and results may be. `apply` refuses any other. By default it is all but the complex ones. */
  readonly dtypes?: DTypeSet;
  /** The dtypes and packed layouts of the results. It throws if the inputs do not fit, and sees no element. */
  rule(call: Call<Params, Typed | Extra>): Results;
  /** Fills the outputs. It is not called if they are all empty, unless `checksElements`. */
  kernel(call: PlacedCall<Params, Region, Extra>): void;
  /**
   * Does the whole of an eager call that is so small that the general way would double its time, and gives its result. It gives
   * undefined, having done nothing, for any call that it does not cover, mistakes included.
   */
  shortcut?(inputs: readonly (Tensor | Extra)[], params: Params, out: unknown): Tensor | undefined;
  /**
   * For a kernel that can take long: calls that do the same in parts, with the same bits, so that `runAsync` can pause
   * between them. split.ts has helpers.
   */
  split?(call: PlacedCall<Params, Region, Extra>): PlacedCall<Params, Region, Extra>[];
  /** `"packed"` by default. */
  readonly writer?: Writer;
  /** The kernel throws for some elements, such as an index out of range, so it runs even if nothing reads the result. */
  readonly checksElements?: boolean;
  /** Undefined if the call cannot be fused. The params of an op that has this are flat: lists of numbers, or identities. */
  fuse?(call: Call<Params, Typed | Extra>): Fusion | undefined;
  /**
   * The derivative in reverse mode, written with other ops. There is a cotangent for each float result, and undefined
   * for one that nothing depends on; of a single result it is always there. It gives, for each input, a function that
   * gives its cotangent, or undefined if it has none, as an index does. What such a function gives is then summed or
   * broadcast to the input's shape, and cast to its dtype.
   */
  gradient?(
    call: PlacedCall<Params, Tensor, Extra>,
    cotangents: readonly Tensor[],
  ): readonly ((() => Tensor) | undefined)[];
}

export type AnyOp<Tensor = Handle> = OpRecord<Tensor, unknown, Typed | readonly Typed[], Immediate>;

/** A call as `apply` hands it on. */
export interface Application<Tensor = Handle> extends PlacedCall<unknown, Tensor, Immediate> {
  readonly op: AnyOp<Tensor>;
}

/** What a rule gives for a result of `shape`, which it keeps without copying. */
export function packed(type: TypeInfo, shape: readonly number[], order?: Order): Typed {
  return { type, layout: packedLayout(shape, order) };
}

export function isImmediate(input: unknown): input is Immediate {
  return typeof input !== "object";
}

/** `arrays` are inputs or results. */
export function checkTypes(caller: string, op: AnyOp, arrays: readonly (Typed | Immediate)[]): void {
  const dtypes = op.dtypes ?? REAL_DTYPES;
  for (let index = 0; index < arrays.length; index++) {
    const array = arrays[index];
    if (!isImmediate(array) && !isAmong(array.type, dtypes)) throw unsupportedType(caller, array.type);
  }
}

/** Whether a call's kernel has anything to do. */
export function hasWork(op: AnyOp, outputs: readonly Typed[]): boolean {
  for (let index = 0; index < outputs.length; index++) if (outputs[index].layout.size > 0) return true;
  return op.checksElements === true;
}
