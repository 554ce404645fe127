// The same bits as another element type.
import { TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { leftShift, rightShift } from "../../ops/elementwise/index.js";
import { type NarrowType, narrowTypeOf } from "../narrow.js";
import { narrowTo, reinterpret } from "../ops/casts.js";
import { type Operator, operator } from "../ops/operator.js";
import { typeOfCode } from "../tensor.js";

/** A bfloat16 is the upper half of the float32 that holds it. */
function bitsOfBfloat16(a: NDArray): NDArray {
  return rightShift(reinterpret(a, TYPES.uint32), 16).astype("uint16");
}

function withType(bits: NDArray, type: TypeInfo, narrow: NarrowType | undefined): NDArray {
  // Kernels rely on true being 1.
  if (type === TYPES.bool) return bits.astype("bool");
  if (!narrow) return reinterpret(bits, type);
  if (type.kind !== "float") return narrowTo(narrow, bits);
  return reinterpret(leftShift(reinterpret(bits, TYPES.uint16).astype("uint32"), 16), type);
}

export function bitCast(): Operator {
  return operator(26, 1, (node) => {
    const code = node.attributes.integer("to");
    const [type, from, to] = [typeOfCode(code), node.narrowType(0), narrowTypeOf(code)];
    return {
      narrowType: to ?? null,
      run([a]) {
        if ((from?.bits ?? 8 * a.type.bytes) !== (to?.bits ?? 8 * type.bytes)) {
          throw new NdError("dtype", `${(from ?? a.type).name} is not as wide as ${(to ?? type).name}`);
        }
        return scope(() => withType(from?.holder.kind === "float" ? bitsOfBfloat16(a) : a, type, to));
      },
    };
  });
}
