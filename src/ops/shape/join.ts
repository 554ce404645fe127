// Several arrays into one.
import { checkNoMore, checkOptions } from "../../checks.js";
import { castsWithinKind, checkDType, type DType, type TypeInfo } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkAxis, type Integer, packedLayout, sameNumbers, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { rangeAlong, restride } from "../../layout/regions.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { type OutOptions, produce } from "../output.js";
import { resultType } from "../promote.js";

/** Options of the functions that join arrays, such as `stack`. */
export interface JoinOptions extends OutOptions {
  /** The first by default. */
  axis?: Integer;
  /** The dtype of the result; by default that of `out`, or the one that holds all the inputs. */
  dtype?: DType;
}

/** Options of `concatenate`. */
export interface ConcatenateOptions extends Omit<JoinOptions, "axis"> {
  /** The first by default. With `null` each array's elements are taken in row-major order, as one axis. */
  axis?: Integer | null;
}

const JOIN_OPTIONS = ["axis", "dtype", "out"] as const;

function checkArrays(caller: string, arrays: unknown): NDArray[] {
  if (!Array.isArray(arrays) || arrays.length === 0) {
    throw new NdError("argument", `${caller}: expected a list of one or more arrays, got ${show(arrays)}`);
  }
  return Array.from(arrays, (array, index) => checkArray(`${caller}: item ${index}`, array));
}

function joinedType(caller: string, parts: readonly Region[], { dtype, out }: ConcatenateOptions): TypeInfo {
  const common = resultType(parts);
  const type = dtype === undefined ? (out?.type ?? common) : checkDType(caller, dtype);
  if (!castsWithinKind(common, type)) {
    throw new NdError("dtype", `${caller}: dtype ${type.name} cannot hold elements of ${common.name}`);
  }
  return type;
}

function join(caller: string, parts: readonly Region[], axis: number, options: ConcatenateOptions): NDArray {
  const first = parts[0].layout.shape;
  let extent = 0;
  for (const [index, { layout }] of parts.entries()) {
    if (layout.shape.length !== first.length || !sameNumbers(layout.shape.with(axis, first[axis]), first)) {
      const shapes = `shape ${showShape(layout.shape)}, and item 0 has ${showShape(first)}`;
      throw new NdError("shape", `${caller}: item ${index} has ${shapes}; they may differ only along axis ${axis}`);
    }
    extent += layout.shape[axis];
  }
  const type = joinedType(caller, parts, options);
  const shape = first.with(axis, extent);
  return produce(caller, options.out, { type, shape, inputs: parts, writer: "strided" }, (destination) => {
    let start = 0;
    for (const part of parts) {
      copyRegion(caller, rangeAlong(destination, axis, start, part.layout.shape[axis]), part);
      start += part.layout.shape[axis];
    }
  });
}

function joinFlat(parts: readonly Region[], options: ConcatenateOptions): NDArray {
  const type = joinedType("concatenate", parts, options);
  const shape = [parts.reduce((size, { layout }) => size + layout.size, 0)];
  return produce("concatenate", options.out, { type, shape, inputs: parts }, ({ address }) => {
    let next = address;
    for (const part of parts) {
      copyRegion("concatenate", { address: next, type, layout: packedLayout(part.layout.shape) }, part);
      next += part.layout.size * type.bytes;
    }
  });
}

/** Joins arrays along an axis that they have. Their other extents must agree. */
export function concatenate(arrays: readonly NDArray[], options: ConcatenateOptions = {}, ...extra: []): NDArray {
  checkNoMore("concatenate", extra);
  const parts = checkArrays("concatenate", arrays);
  const { axis = 0 } = checkOptions("concatenate", options, JOIN_OPTIONS);
  if (axis === null) return joinFlat(parts, options);
  return join("concatenate", parts, checkAxis("concatenate", axis, parts[0].ndim), options);
}

function withNewAxis(part: Region, axis: number): Region {
  return restride(part, part.layout.shape.toSpliced(axis, 0, 1), part.layout.strides.toSpliced(axis, 0, 0));
}

/** Joins arrays of one shape along a new axis. */
export function stack(arrays: readonly NDArray[], options: JoinOptions = {}, ...extra: []): NDArray {
  checkNoMore("stack", extra);
  const parts = checkArrays("stack", arrays);
  const { shape } = parts[0].layout;
  const { axis = 0 } = checkOptions("stack", options, JOIN_OPTIONS);
  const place = checkAxis("stack", axis, shape.length + 1);
  const odd = parts.findIndex(({ layout }) => !sameNumbers(layout.shape, shape));
  if (odd >= 0) {
    const shapes = `shape ${showShape(parts[odd].layout.shape)}, but item 0 has ${showShape(shape)}`;
    throw new NdError("shape", `stack: item ${odd} has ${shapes}`);
  }
  return join(
    "stack",
    parts.map((part) => withNewAxis(part, place)),
    place,
    options,
  );
}

function atLeast(rank: number, part: Region): Region {
  return part.layout.shape.length < rank ? atLeast(rank, withNewAxis(part, 0)) : part;
}

/** Joins arrays along the first axis, taking vectors as rows. */
export function vstack(arrays: readonly NDArray[], options: Omit<JoinOptions, "axis"> = {}, ...extra: []): NDArray {
  checkNoMore("vstack", extra);
  const parts = checkArrays("vstack", arrays).map((part) => atLeast(2, part));
  return join("vstack", parts, 0, checkOptions("vstack", options, ["dtype", "out"]));
}

/** Joins arrays along the second axis, or vectors end to end. */
export function hstack(arrays: readonly NDArray[], options: Omit<JoinOptions, "axis"> = {}, ...extra: []): NDArray {
  checkNoMore("hstack", extra);
  const parts = checkArrays("hstack", arrays).map((part) => atLeast(1, part));
  const axis = Math.min(parts[0].layout.shape.length - 1, 1);
  return join("hstack", parts, axis, checkOptions("hstack", options, ["dtype", "out"]));
}
