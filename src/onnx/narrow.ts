// ONNX's element types that are no dtype. An array of a wider dtype holds their values, one in each element.
import { TYPES, type TypeInfo } from "../dtype.js";

export interface NarrowType {
  readonly name: string;
  /** The dtype that holds it. */
  readonly holder: TypeInfo;
  /** Of one element in a file. */
  readonly bits: number;
  readonly min: number;
  readonly max: number;
}

function integers(bits: number, isSigned: boolean): NarrowType {
  const min = isSigned ? -(2 ** (bits - 1)) : 0;
  const holder = isSigned ? TYPES.int8 : TYPES.uint8;
  return { name: `${isSigned ? "int" : "uint"}${bits}`, holder, bits, min, max: min + 2 ** bits - 1 };
}

export const INT4 = integers(4, true);
export const UINT4 = integers(4, false);

const BY_CODE: Readonly<Record<number, NarrowType>> = {
  16: { name: "bfloat16", holder: TYPES.float32, bits: 16, min: -Infinity, max: Infinity },
  21: UINT4,
  22: INT4,
  25: integers(2, false),
  26: integers(2, true),
};

/** Undefined if the code is that of a dtype, or of a type that is not supported. */
export function narrowTypeOf(code: number | bigint = 0): NarrowType | undefined {
  return BY_CODE[Number(code)];
}

/** The operators whose result has another element type than any input, unless their `Work` says which. */
const RETYPING =
  /^(com\.microsoft\..*|Arg(Max|Min)|Cast.*|.*[qQ]uantize.*|.*Integer|Equal|(Greater|Less).*|Is(Inf|NaN)|NonZero|NonMaxSuppression|Shape|Size|SequenceLength|OptionalHasElement|ConstantOfShape|EyeLike|OneHot)$/;

/** The first input of these is a condition, or a sequence that may be empty. */
const TYPED_BY_SECOND = ["Where", "SequenceInsert"];

/** The place of the input whose element type an operator's first result has, if there is one. */
export function typeGivingInputOf(operatorType: string): number | undefined {
  return RETYPING.test(operatorType) ? undefined : Number(TYPED_BY_SECOND.includes(operatorType));
}

/** Spreads the elements of a file over `target`, which is the memory of an array of the holder. */
export function widenInto(target: Uint8Array, stored: Uint8Array, { bits, min }: NarrowType): void {
  if (bits === 16) {
    // A bfloat16 is the upper half of a float32.
    target.fill(0);
    for (let at = 0; at < stored.length; at++) target[(at >>> 1) * 4 + 2 + (at & 1)] = stored[at];
    return;
  }
  const [mask, signBit, inAByte] = [2 ** bits - 1, -min, 8 / bits];
  for (let at = 0; at < target.length; at++) {
    const field = (stored[Math.floor(at / inAByte)] >> ((at % inAByte) * bits)) & mask;
    target[at] = (field ^ signBit) - signBit;
  }
}
