// Changes of element type, the narrow types of ../narrow.ts among them.
import { ALL_DTYPES, TYPES, type TypeInfo } from "../../dtype.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed, type Typed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { packedAs } from "../../nn/operands.js";
import { add, bitwiseAnd, isnan, multiply, rightShift, sign, subtract, where } from "../../ops/elementwise/index.js";
import { type NarrowType, narrowTypeOf } from "../narrow.js";
import { typeOfCode } from "../tensor.js";
import { type NodeContext, type Operators, operator, type Work } from "./operator.js";

const reinterpretOp: Op<Typed> = {
  name: "reinterpret",
  dtypes: ALL_DTYPES,
  rule: ({ params }) => params,
  kernel: ({ caller, inputs: [{ address }], outputs: [result] }) => copyRegion(caller, result, { ...result, address }),
};

/** The bytes of `a`, in row-major order, as an array of as many bytes. Call it inside a scope. */
export function reinterpret(a: NDArray, type: TypeInfo, shape = a.shape): NDArray {
  return apply("reinterpret", reinterpretOp, [packedAs(a, a.type)], packed(type, shape));
}

/** To the nearest float32 whose lower half is zero, and from halfway to the even one. */
function roundToBfloat16(floats: NDArray): NDArray {
  const bits = reinterpret(floats, TYPES.uint32);
  const raised = add(add(bits, 0x7fff), bitwiseAnd(rightShift(bits, 16), 1));
  return where(isnan(floats), NaN, reinterpret(bitwiseAnd(raised, 0xffff0000), TYPES.float32));
}

/**
 * The values of a narrow type, in the dtype that holds it. Integers keep their low bits, as wider ones do. Unlike those,
 * and as in ONNX Runtime, they take a float to the nearest, and a half away from zero.
 */
export function narrowTo({ holder, min, max }: NarrowType, a: NDArray): NDArray {
  return scope(() => {
    if (holder.kind === "float") return roundToBfloat16(packedAs(a, holder));
    const whole = a.type.kind === "float" ? add(a.astype("float64"), multiply(sign(a), 0.5)) : a;
    return add(bitwiseAnd(subtract(whole.astype("int32"), min), max - min), min).astype(holder.name);
  });
}

/** To the narrow type if there is one, or to `type`, or else to the dtype of the second input. */
function conversion(node: NodeContext, narrowType: NarrowType | undefined, type?: TypeInfo): Work {
  // These two concern only 8-bit floats.
  node.attributes.ignore("saturate", "round_mode");
  if (narrowType) return { narrowType, run: ([a]) => narrowTo(narrowType, a) };
  return {
    narrowType: null,
    run([a, model]) {
      const wanted = type ?? model.type;
      return a.type === wanted ? a : a.astype(wanted.name);
    },
  };
}

export function castOperators(): Operators {
  return {
    Cast: operator(6, 1, (node) => {
      const code = node.attributes.integer("to");
      return conversion(node, narrowTypeOf(code), typeOfCode(code));
    }),
    CastLike: operator(15, 2, (node) => conversion(node, node.narrowType(1))),
  };
}
