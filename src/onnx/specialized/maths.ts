// Array functions that few networks call, and whose formulas and kernels would weigh on every other.
import { scope } from "../../ndarray/scope.js";
import * as eager from "../../ops/elementwise/index.js";
import { det, einsum } from "../../ops/linalg/index.js";
import { binary, unary } from "../ops/elementwise.js";
import { castLike, MANY, type Operators, operator, widened } from "../ops/operator.js";

export function mathsOperators(): Operators {
  return {
    Acos: unary(7, eager.arccos),
    Acosh: unary(9, eager.arccosh),
    Asin: unary(7, eager.arcsin),
    Asinh: unary(9, eager.arcsinh),
    Atan: unary(7, eager.arctan),
    Atanh: unary(9, eager.arctanh),
    BitShift: operator(11, 2, ({ attributes }) => {
      const shift = attributes.choice("direction", ["LEFT", "RIGHT"]) === "LEFT" ? eager.leftShift : eager.rightShift;
      return ([a, b]) => shift(a, b);
    }),
    BitwiseAnd: binary(18, eager.bitwiseAnd),
    BitwiseNot: unary(18, eager.invert),
    BitwiseOr: binary(18, eager.bitwiseOr),
    BitwiseXor: binary(18, eager.bitwiseXor),
    Cosh: unary(9, eager.cosh),
    Det: unary(11, (a) => scope(() => castLike(a, det(widened(a))))),
    Einsum: operator(12, [1, MANY], ({ attributes }) => {
      const equation = attributes.string("equation");
      return (inputs) => einsum(equation, ...inputs);
    }),
    Sinh: unary(9, eager.sinh),
    Tan: unary(7, eager.tan),
  };
}
