// Arrays as the layers' kernels take them: packed in C order, with float16 worked on as float32. A layer's function
// converts its operands before it applies its op, so a plan sees the conversions, and makes those of constants once.
// Call these inside a scope: they give back the array itself where it will do.
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { sameNumbers, showShape } from "../layout/layout.js";
import { checkArray, type NDArray } from "../ndarray/ndarray.js";
import { clip } from "../ops/elementwise/index.js";
import { broadcastTo } from "../ops/shape/index.js";

export function workingType(type: TypeInfo): TypeInfo {
  return type === TYPES.float64 ? type : TYPES.float32;
}

/** In these checks, `what` names the function and the argument. */
export function checkFloats(what: string, array: NDArray): TypeInfo {
  if (checkArray(what, array).type.kind === "float") return array.type;
  throw new NdError("dtype", `${what} must have a float dtype, got ${array.dtype}`);
}

export function checkType(what: string, array: NDArray, type: TypeInfo): NDArray {
  if (checkArray(what, array).type === type) return array;
  throw new NdError("dtype", `${what} must have dtype ${type.name}, got ${array.dtype}`);
}

/** Gives the shape, if it has from `least` to `most` axes. */
export function checkRank(
  what: string,
  { layout: { shape } }: NDArray,
  least: number,
  most = least,
): readonly number[] {
  if (shape.length >= least && shape.length <= most) return shape;
  const expected = least === most ? least : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
  throw new NdError("shape", `${what} must have ${expected} axes, got shape ${showShape(shape)}`);
}

export function checkExactly(what: string, array: NDArray, type: TypeInfo, shape: readonly number[]): NDArray {
  if (sameNumbers(checkType(what, array, type).layout.shape, shape)) return array;
  throw new NdError("shape", `${what} must have shape ${showShape(shape)}, got ${showShape(array.shape)}`);
}

export function packedAs(array: NDArray, type: TypeInfo): NDArray {
  return array.type === type && array.layout.isPackedIn("c") ? array : array.copyAs(type, "c");
}

/** Packed, in the type that it is worked on as. */
export function workable(array: NDArray): NDArray {
  return packedAs(array, workingType(array.type));
}

/** `arrays` without those that are absent, as an op takes its inputs. */
export function compact(...arrays: (NDArray | undefined)[]): NDArray[] {
  return arrays.filter((array) => array !== undefined);
}

/** A packed vector of `count` elements of `type`, from an array of as many or of one. */
export function vectorOf(what: string, array: NDArray, type: TypeInfo, count: number): NDArray {
  if (checkArray(what, array).size !== count && array.size !== 1) {
    throw new NdError("shape", `${what} must have ${count} elements or one, got shape ${showShape(array.shape)}`);
  }
  return packedAs(broadcastTo(array.reshape(-1), [count]), type);
}

export function castTo(type: TypeInfo, array: NDArray): NDArray {
  return array.type === type ? array : array.copyAs(type, "c");
}

/** The nearest values that an integer `type` holds to `whole`, which is floats without fractions. */
export function saturate(whole: NDArray, type: TypeInfo): NDArray {
  const limit = 2 ** (8 * type.bytes - (type.kind === "int" ? 1 : 0));
  const greatest = Math.min(limit - 1, limit * (1 - 2 ** (whole.type === TYPES.float64 ? -53 : -24)));
  return castTo(type, clip(whole, type.kind === "int" ? -limit : 0, greatest));
}
