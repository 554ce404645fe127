// Which loop and formula serve each operation and type.
// biome-ignore-all format: a table
import { TypeCode } from "../abi/core";
import { Op } from "../abi/elementwise";
import * as formulas from "./formulas";
import { Kernel, predicate, rolled, scalar, unrolled } from "./loops";

/** Only floats are worth the code of an unrolled loop. */
function hot<F, T>(): Kernel {
  return isFloat<T>() ? unrolled<F, T>() : rolled<F, T>();
}

function floatKernel<T>(op: Op): Kernel {
  switch (op) {
    case Op.Divide: return rolled<formulas.Divide, T>();
    case Op.Cube: return rolled<formulas.Cube, T>();
    case Op.Sqrt: return rolled<formulas.Sqrt, T>();
    case Op.Floor: return rolled<formulas.Floor, T>();
    case Op.Ceil: return rolled<formulas.Ceil, T>();
    case Op.Trunc: return rolled<formulas.Trunc, T>();
    case Op.Round: return rolled<formulas.Round, T>();
    case Op.Exp: return unrolled<formulas.Exp, T>();
    case Op.Expm1: return rolled<formulas.Expm1, T>();
    case Op.Log: return rolled<formulas.Log, T>();
    case Op.Log1p: return rolled<formulas.Log1p, T>();
    case Op.Log2: return rolled<formulas.Log2, T>();
    case Op.Log10: return rolled<formulas.Log10, T>();
    case Op.Sin: return rolled<formulas.Sin, T>();
    case Op.Cos: return rolled<formulas.Cos, T>();
    case Op.Tan: return rolled<formulas.Tan, T>();
    case Op.Arcsin: return rolled<formulas.Arcsin, T>();
    case Op.Arccos: return rolled<formulas.Arccos, T>();
    case Op.Arctan: return rolled<formulas.Arctan, T>();
    case Op.Sinh: return rolled<formulas.Sinh, T>();
    case Op.Cosh: return rolled<formulas.Cosh, T>();
    case Op.Tanh: return unrolled<formulas.Tanh, T>();
    case Op.Arcsinh: return rolled<formulas.Arcsinh, T>();
    case Op.Arccosh: return rolled<formulas.Arccosh, T>();
    case Op.Arctanh: return rolled<formulas.Arctanh, T>();
    case Op.Erf: return rolled<formulas.Erf, T>();
    case Op.Sigmoid: return unrolled<formulas.Sigmoid, T>();
    case Op.Arctan2: return rolled<formulas.Arctan2, T>();
    case Op.Hypot: return rolled<formulas.Hypot, T>();
    case Op.IsNan: return predicate<formulas.IsNan, T>();
    case Op.IsInf: return predicate<formulas.IsInf, T>();
    case Op.IsFinite: return predicate<formulas.IsFinite, T>();
    case Op.Tolerance: return rolled<formulas.Tolerance, T>();
    case Op.IsClose: return predicate<formulas.IsClose, T>();
    case Op.IsCloseOrNan: return predicate<formulas.IsCloseOrNan, T>();
    case Op.Power: return sizeof<T>() === 4 ? rolled<formulas.SinglePower, T>() : scalar<formulas.DoublePower, T>();
    default: return unreachable();
  }
}

function integerKernel<T>(op: Op): Kernel {
  switch (op) {
    case Op.Power: return scalar<formulas.Power, T>();
    case Op.LeftShift: return scalar<formulas.LeftShift, T>();
    case Op.RightShift: return scalar<formulas.RightShift, T>();
    case Op.Invert: return rolled<formulas.Invert, u8>();
    case Op.BitwiseAnd: return rolled<formulas.BitwiseAnd, u8>();
    case Op.BitwiseOr: return rolled<formulas.BitwiseOr, u8>();
    case Op.BitwiseXor: return rolled<formulas.BitwiseXor, u8>();
    case Op.LogicalNot: return predicate<formulas.LogicalNot, u8>();
    case Op.LogicalAnd: return predicate<formulas.LogicalAnd, u8>();
    case Op.LogicalOr: return predicate<formulas.LogicalOr, u8>();
    case Op.LogicalXor: return predicate<formulas.LogicalXor, u8>();
    case Op.CompareMixed: return predicate<formulas.CompareMixed, u64>();
    default: return unreachable();
  }
}

function numberKernel<T>(op: Op): Kernel {
  switch (op) {
    case Op.Add: return hot<formulas.Add, T>();
    case Op.Subtract: return hot<formulas.Subtract, T>();
    case Op.Multiply: return hot<formulas.Multiply, T>();
    case Op.Minimum: return rolled<formulas.Minimum, T>();
    case Op.Maximum: return hot<formulas.Maximum, T>();
    case Op.Clip: return rolled<formulas.Clip, T>();
    case Op.Where: return rolled<formulas.Where, T>();
    case Op.Copy: return rolled<formulas.Copy, T>();
    case Op.Negative: return rolled<formulas.Negative, T>();
    case Op.Abs: return rolled<formulas.Abs, T>();
    case Op.Sign: return rolled<formulas.Sign, T>();
    case Op.Square: return rolled<formulas.Square, T>();
    case Op.Reciprocal: return rolled<formulas.Reciprocal, T>();
    case Op.Equal: return predicate<formulas.Equal, T>();
    case Op.NotEqual: return predicate<formulas.NotEqual, T>();
    case Op.Less: return predicate<formulas.Less, T>();
    case Op.LessEqual: return predicate<formulas.LessEqual, T>();
    case Op.Greater: return predicate<formulas.Greater, T>();
    case Op.GreaterEqual: return predicate<formulas.GreaterEqual, T>();
    case Op.FloorDivide: return scalar<formulas.FloorDivide, T>();
    case Op.Mod: return scalar<formulas.Mod, T>();
    default: return isFloat<T>() ? floatKernel<T>(op) : integerKernel<T>(op);
  }
}

/** The caller knows that `op` is defined for `type`, which is not float16. `bool` is treated as `uint8`. */
export function kernelFor(op: Op, type: i32): Kernel {
  switch (type) {
    case TypeCode.Float64: return numberKernel<f64>(op);
    case TypeCode.Float32: return numberKernel<f32>(op);
    case TypeCode.Int64: return numberKernel<i64>(op);
    case TypeCode.Int32: return numberKernel<i32>(op);
    case TypeCode.Int16: return numberKernel<i16>(op);
    case TypeCode.Int8: return numberKernel<i8>(op);
    case TypeCode.Uint64: return numberKernel<u64>(op);
    case TypeCode.Uint32: return numberKernel<u32>(op);
    case TypeCode.Uint16: return numberKernel<u16>(op);
    default: return numberKernel<u8>(op);
  }
}
