// Elements on their way between JavaScript's heap and linear memory.

import { TYPES, type TypedArray } from "../dtype.js";
import { checkShape, packedLayout } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import { exportRegion, outlastingGrowth } from "../ndarray/transfer.js";
import { INT4, UINT4, widenInto } from "../onnx/narrow.js";
import { isFourBit, type TensorType, viewAs } from "./data.js";

/** @internal A copy of `data` in linear memory. The caller has checked it against `type` and `dims`. */
export function upload(type: Exclude<TensorType, "string">, data: TypedArray, dims: readonly number[]): NDArray {
  const info = TYPES[type === "int4" ? "int8" : type === "uint4" ? "uint8" : type];
  const source = outlastingGrowth(data) as Uint8Array;
  const array = NDArray.allocate(info, packedLayout(checkShape("run", dims)));
  const target = array.elements as Uint8Array;
  if (isFourBit(type)) widenInto(target, source, type === "int4" ? INT4 : UINT4);
  else if (type === "bool") for (let index = 0; index < target.length; index++) target[index] = source[index] && 1;
  else if (type === "float16") target.set(new Uint16Array(source.buffer, source.byteOffset, source.length));
  else target.set(source);
  return array;
}

/** @internal A copy of an array's elements in row-major order, over a buffer of its own. */
export function download(array: NDArray): TypedArray {
  const { address, type, layout } = array;
  if (type !== TYPES.float16) return exportRegion(array);
  return viewAs("float16", exportRegion({ address, type: TYPES.uint16, layout }));
}
