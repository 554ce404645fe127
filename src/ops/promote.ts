// NumPy 2's rules for the dtype of a result.
import {
  complexTypeFor,
  isInexact,
  isScalar,
  KIND_ORDER,
  type Scalar,
  TYPES,
  type TypeInfo,
  typeOfScalar,
} from "../dtype.js";

/** The smallest float dtype that NumPy considers to hold `type`: what `sqrt` and `exp` give for it. */
export function floatTypeFor(type: TypeInfo): TypeInfo {
  if (isInexact(type)) return type;
  if (type.bytes === 1) return TYPES.float16;
  return type.bytes === 2 ? TYPES.float32 : TYPES.float64;
}

/** What a quotient or a mean of `type` has: float64, unless it is a float or complex already. */
export function quotientTypeFor(type: TypeInfo): TypeInfo {
  return isInexact(type) ? type : TYPES.float64;
}

function signedTypeFor(unsigned: TypeInfo): TypeInfo {
  if (unsigned.bytes === 8) return TYPES.float64;
  if (unsigned.bytes === 4) return TYPES.int64;
  return unsigned.bytes === 2 ? TYPES.int32 : TYPES.int16;
}

/** The smallest dtype that holds both, as `numpy.promote_types`. */
export function promoteTypes(a: TypeInfo, b: TypeInfo): TypeInfo {
  if (a.kind === b.kind) return a.bytes >= b.bytes ? a : b;
  if (KIND_ORDER[a.kind] > KIND_ORDER[b.kind]) return promoteTypes(b, a);
  if (a.kind === "bool") return b;
  if (b.kind === "complex") return promoteTypes(complexTypeFor(a), b);
  return promoteTypes(b.kind === "float" ? floatTypeFor(a) : signedTypeFor(a), b);
}

/** Whether a scalar acts as a Python int. A number past every integer dtype is whole only for lack of digits. */
export function isIntegral(value: Scalar): boolean {
  return typeof value === "bigint" || (Number.isInteger(value) && Math.abs(value as number) < 2 ** 64);
}

/** A scalar is weak: it can raise an array's kind, but never its width. */
function promoteWeakly(type: TypeInfo, value: Scalar): TypeInfo {
  if (isInexact(type) || typeof value === "boolean") return type;
  if (!isIntegral(value)) return TYPES.float64;
  return type.kind === "bool" ? TYPES.int64 : type;
}

/** The common dtype of arrays and scalars, as `numpy.result_type`. Scalars alone have the dtype that `array` gives. */
export function resultType(operands: readonly ({ readonly type: TypeInfo } | Scalar)[]): TypeInfo {
  let common: TypeInfo | undefined;
  // Floats go first: int8 with uint8 makes int16, which float16 does not hold, although it holds each of them.
  for (const floats of [true, false]) {
    for (const operand of operands) {
      if (isScalar(operand) || isInexact(operand.type) !== floats) continue;
      common = common ? promoteTypes(common, operand.type) : operand.type;
    }
  }
  const scalars = operands.filter(isScalar);
  return common ? scalars.reduce(promoteWeakly, common) : scalars.map(typeOfScalar).reduce(promoteTypes);
}
