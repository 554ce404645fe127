// Conversions between dtypes, with the bits of `astype`, and formulas on dtypes that have no lanes of their own.
import {
  ExtendSign,
  FromHalf,
  IsNonzero,
  ToDouble,
  ToHalf,
  ToInt32,
  ToInt64,
  ToOddSingle,
  ToSingle,
  ToUint64,
} from "../../build/formulas.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import type { Builder } from "./builder.js";
import { bytesOf, cycle, VECTOR_BYTES, vectorOf, vectorsOf } from "./bytes.js";
import type { Formula } from "./formula.js";
import { apply, constant, fromBytes, reshape, resizeMask, type Value } from "./values.js";
import { ValueType, v128 } from "./wasm.js";

const { float64, float32, float16, int64, int32, int16, uint64, uint32, uint16, uint8 } = TYPES;

/** Keeps the low bytes of each lane, or adds zeros above them. */
function wrap(value: Value, type: TypeInfo): Value {
  return { ...reshape(value, type.bytes, (byte) => byte), type };
}

function toMask(code: Builder, value: Value, width?: number): Value {
  const mask = value.isMask ? value : apply(code, IsNonzero, [value]);
  return resizeMask(code, mask, width ?? mask.width);
}

function fromBool(code: Builder, value: Value, type: TypeInfo): Value {
  const { bytes, repeats } = toMask(code, value, type.bytes);
  const ones = vectorOf(code, cycle(constant(code, type, 1).bytes, 0, VECTOR_BYTES));
  const vectors = vectorsOf(code, bytes).map((mask) => code.value(ValueType.V128, v128.and(mask, ones)));
  return fromBytes(type, bytesOf(vectors, bytes.length), repeats);
}

function floatToInteger(code: Builder, value: Value, type: TypeInfo): Value {
  if (type.bytes < 8 && type !== uint32) return wrap(apply(code, ToInt32, [value], int32), type);
  return wrap(apply(code, type === uint64 ? ToUint64 : ToInt64, [cast(code, value, float64)], int64), type);
}

export function cast(code: Builder, value: Value, to: TypeInfo): Value {
  const from = value.type;
  if (from === to) return value;
  if (from === float16) return cast(code, apply(code, FromHalf, [wrap(value, uint16)], float32), to);
  if (to === float16) {
    // An integer that float32 would round is infinite in float16 anyway.
    const single = from === float64 ? apply(code, ToOddSingle, [value], float32) : cast(code, value, float32);
    return wrap(apply(code, ToHalf, [single]), to);
  }
  if (to.kind === "bool") return toMask(code, value);
  if (from.kind === "bool") return fromBool(code, value, to);
  if (to.kind === "float") {
    const wide = from.bytes < 4 ? cast(code, value, int32) : value;
    return apply(code, to === float32 ? ToSingle : ToDouble, [wide], to);
  }
  if (from.kind === "float") return floatToInteger(code, value, to);
  if (from.kind === "uint" || to.bytes <= from.bytes) return wrap(value, to);
  return cast(code, apply(code, ExtendSign, [value], [int16, int32, int64][Math.log2(from.bytes)]), to);
}

/** The value as memory holds it. */
export function unmask(code: Builder, value: Value): Value {
  return value.isMask ? { ...fromBool(code, value, uint8), type: value.type } : value;
}

/** Applies a formula to inputs of any dtype for which it is defined. */
export function compute(code: Builder, formula: Formula, inputs: readonly Value[]): Value {
  const mask = formula.isLogical && inputs.find(({ isMask }) => isMask);
  if (mask)
    return apply(
      code,
      formula,
      inputs.map((input) => toMask(code, input, mask.width)),
    );
  const { type } = inputs[0];
  const working = type === float16 ? float32 : type;
  const prepared = inputs.map((input, place) => {
    if (formula.isConditional && place === formula.arity - 1) return toMask(code, input, working.bytes);
    return type === float16 ? cast(code, input, working) : unmask(code, input);
  });
  const result = apply(code, formula, prepared);
  return formula.isPredicate ? result : cast(code, result, type);
}
