// Arrays as the layers' kernels take them: packed in C order, with float16 worked on as float32.
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { packedLayout, sameNumbers, showShape } from "../layout/layout.js";
import { checkArray, createFilled, type NDArray } from "../ndarray/ndarray.js";
import { Resource, scope, unscoped } from "../ndarray/scope.js";
import { copyRegion } from "../ndarray/transfer.js";
import { clip } from "../ops/elementwise/index.js";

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

export function checkExactly(what: string, array: NDArray, type: TypeInfo, shape: readonly number[]): NDArray {
  if (sameNumbers(checkType(what, array, type).layout.shape, shape)) return array;
  throw new NdError("shape", `${what} must have shape ${showShape(shape)}, got ${showShape(array.shape)}`);
}

/** The same elements as `type`, packed: a view if they already are, and otherwise a copy. The caller disposes of it. */
export function packedAs(array: NDArray, type: TypeInfo): NDArray {
  return array.type === type && array.layout.isPackedIn("c") ? array.view(array.layout) : array.copyAs(type, "c");
}

/** An optional operand that has exactly `type` and `shape`, packed in the type that it is worked on as. */
export function packedIfGiven(
  what: string,
  array: NDArray | undefined,
  type: TypeInfo,
  shape: readonly number[],
): NDArray | undefined {
  return array && packedAs(checkExactly(what, array, type, shape), workingType(type));
}

/** A new vector of `count` elements of `type`, from an array of as many or of one. */
export function vectorOf(what: string, array: NDArray, type: TypeInfo, count: number): NDArray {
  if (checkArray(what, array).size !== count && array.size !== 1) {
    throw new NdError("shape", `${what} must have ${count} elements or one, got shape ${showShape(array.shape)}`);
  }
  using flat = array.reshape(-1);
  return createFilled(type, packedLayout([count]), (vector) => copyRegion(what, vector, flat));
}

/** Gives up `array` for one of `type`. */
export function narrowTo(type: TypeInfo, array: NDArray): NDArray {
  if (array.type === type) return array;
  using wide = array;
  return wide.copyAs(type, "c");
}

/** Gives up `whole`, which is floats without fractions, for the nearest values that an integer `type` holds. */
export function saturate(whole: NDArray, type: TypeInfo): NDArray {
  const limit = 2 ** (8 * type.bytes - (type.kind === "int" ? 1 : 0));
  const greatest = Math.min(limit - 1, limit * (1 - 2 ** (whole.type === TYPES.float64 ? -53 : -24)));
  return narrowTo(type, clip(whole, type.kind === "int" ? -limit : 0, greatest, { out: whole }));
}

/** A new array of a float `type`. If it has elements, `fill` writes them in the type that it is worked on as. */
export function computeFloats(type: TypeInfo, shape: readonly number[], fill: (result: NDArray) => void): NDArray {
  const layout = packedLayout(shape);
  return narrowTo(type, createFilled(workingType(type), layout, layout.size > 0 ? fill : () => {}));
}

/** A layer that owns its prepared weights. */
export abstract class Layer<Parts extends Record<string, Resource | readonly Resource[] | undefined>> extends Resource {
  protected readonly parts: Parts;

  /** Of the arrays that `prepare` makes, only those that it returns are kept, and none if it throws. */
  constructor(prepare: () => Parts) {
    const parts = unscoped(() => scope(prepare));
    super();
    this.parts = parts;
  }

  protected override release(): void {
    for (const part of Object.values(this.parts).flat()) part?.dispose();
  }
}
