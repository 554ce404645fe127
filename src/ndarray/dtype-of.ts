// The dtype of a result as the compiler works it out. Each type mirrors a rule that runs in ops/promote.ts, and takes
// the types of arguments or dtypes. Where the compiler cannot tell which dtype results, it gives all that may.
import type { Complex, DType, FloatDType, Presumed, Scalar } from "../dtype.js";
import type { NDArray } from "./ndarray.js";

/** The dtype of each typed array, by its name. */
interface TypedArrayDTypes {
  Float64Array: "float64";
  Float32Array: "float32";
  BigInt64Array: "int64";
  Int32Array: "int32";
  Int16Array: "int16";
  Int8Array: "int8";
  BigUint64Array: "uint64";
  Uint32Array: "uint32";
  Uint16Array: "uint16";
  Uint8Array: "uint8";
  Uint8ClampedArray: "uint8";
}

/** What lists hold at any depth. A type that nests without end, as `Nested` does, may hold any dtype. */
type Leaves<A, Depth extends unknown[] = []> = A extends readonly (infer Item)[]
  ? Depth["length"] extends 6
    ? DType
    : [Item] extends [never]
      ? number
      : Leaves<Item, [...Depth, unknown]>
  : A;

/** The dtype of anything but a list. */
type DTypeOfLeaf<A> = A extends DType
  ? A
  : A extends NDArray<infer D>
    ? D
    : A extends Scalar
      ? A extends number
        ? "float64"
        : A extends bigint
          ? "int64" | "uint64"
          : "bool"
      : A extends { readonly [Symbol.toStringTag]: infer Name extends keyof TypedArrayDTypes }
        ? TypedArrayDTypes[Name]
        : A extends Complex
          ? "complex128"
          : DType;

/** The dtype of an array, or the one that `array` gives to a list, a typed array or a scalar. */
export type DTypeOf<A> = DTypeOfLeaf<Leaves<A>> extends infer D extends DType ? D : never;

/** The dtype of `A`, with `To` in place of any of `From`. */
export type ReplaceDType<A, From extends DType, To extends DType> =
  Presumed<DTypeOf<A>> extends infer D extends DType ? (D extends From ? To : D) : never;

/** The dtype of a quotient or a mean: float64, unless `A` is a float already. */
export type QuotientOf<A> = ReplaceDType<A, Exact, "float64">;

/** The dtype of `sqrt` or `exp`: the smallest float that holds `A`. */
export type FloatOf<A> = QuotientOf<
  ReplaceDType<ReplaceDType<A, "bool" | "int8" | "uint8", "float16">, "int16" | "uint16", "float32">
>;

/** The dtype of `real(A)`: the float that a complex dtype is made of, and otherwise the dtype of `A`. */
export type PartOf<A> = ReplaceDType<ReplaceDType<A, "complex128", "float64">, "complex64", "float32">;

/** The complex dtype that goes with `A`: complex64 for float16, float32 and complex64, and otherwise complex128. */
export type ComplexOf<A> = ReplaceDType<
  ReplaceDType<A, "float16" | "float32", "complex64">,
  Exact | "float64",
  "complex128"
>;

/** The dtype of a sum or a product: integers and bools widen to 64 bits. */
export type SumOf<A> = ReplaceDType<ReplaceDType<A, "bool" | Signed, "int64">, Unsigned, "uint64">;

type Signed = "int8" | "int16" | "int32" | "int64";
type Unsigned = "uint8" | "uint16" | "uint32" | "uint64";

/** The dtypes that hold no fraction. */
export type Exact = "bool" | Signed | Unsigned;

/** Each dtype with the others that NumPy considers it to hold, from the smallest up. */
type Ladder = [
  ["bool", never],
  ["uint8", "bool"],
  ["int8", "bool"],
  ["uint16", "bool" | "uint8"],
  ["int16", "bool" | "uint8" | "int8"],
  ["uint32", "bool" | "uint8" | "uint16"],
  ["int32", "bool" | "uint8" | "int8" | "uint16" | "int16"],
  ["uint64", "bool" | Unsigned],
  ["int64", Exclude<Exact, "uint64">],
  ["float16", "bool" | "uint8" | "int8"],
  ["float32", "bool" | "uint8" | "int8" | "uint16" | "int16" | "float16"],
  ["float64", Exact | FloatDType],
  ["complex64", "bool" | "uint8" | "int8" | "uint16" | "int16" | "float16" | "float32"],
  ["complex128", DType],
];

/** The first dtype of the ladder that holds all of `D`. */
type Holder<D, Rungs = Ladder> = Rungs extends [[infer Rung, infer Held], ...infer Higher]
  ? [D] extends [Rung | Held]
    ? Rung
    : Holder<D, Higher>
  : never;

/** The holder of each pair. */
type Holders<A, B> = A extends unknown ? (B extends unknown ? Holder<A | B> : never) : never;

/** The smallest dtype that holds two arrays, as `numpy.promote_types`. */
export type CommonOf<A, B = A> =
  Holders<Presumed<DTypeOf<A>>, Presumed<DTypeOf<B>>> extends infer D extends DType ? D : never;

/** A scalar can raise an array's kind, but never its width. Only a literal shows whether a number is whole. */
type Weakly<A, Value> = Value extends Complex
  ? ComplexOf<A>
  : Value extends boolean
    ? DTypeOf<A>
    : Value extends bigint
      ? ReplaceDType<A, "bool", "int64">
      : `${Value & number}` extends `${bigint}`
        ? ReplaceDType<A, "bool", "int64">
        : QuotientOf<A> | (number extends Value ? ReplaceDType<A, "bool", "int64"> : never);

/** An argument of type `any`, as in unannotated JavaScript, counts as an array of unknown dtype. */
type Settled<A> = 0 extends 1 & A ? NDArray : A;

/** The dtype of `a + b`, as `numpy.result_type`: that of `CommonOf`, but a scalar beside an array is weak. */
export type Promote<A, B> = Promoted<Settled<A>, Settled<B>>;

type Promoted<A, B> = (
  A extends Scalar | Complex
    ? B extends Scalar | Complex
      ? CommonOf<A, B>
      : Weakly<B, A>
    : B extends Scalar | Complex
      ? Weakly<A, B>
      : CommonOf<A, B>
) extends infer D extends DType
  ? D
  : never;
