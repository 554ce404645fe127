// Running sums and products.

import { reductions } from "../../../build/modules/reductions.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { checkAxis, type Integer, packedLayout, sizeOf } from "../../layout/layout.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { type OutOptions, produce } from "../output.js";
import { sumTypeOf } from "./sums.js";

/** Options of `cumsum` and `cumprod`. */
export interface ScanOptions extends OutOptions {
  /** By default the elements are taken in row-major order, and the result has one axis. */
  axis?: Integer | null;
  /** The dtype of the running total. */
  dtype?: DType;
}

function scan(caller: string, multiplies: boolean, a: NDArray, options: ScanOptions): NDArray {
  const { layout } = checkArray(`${caller}: the array`, a);
  const { axis = null, dtype, out } = checkOptions(caller, options, ["axis", "dtype", "out"]);
  const type = sumTypeOf(caller, a.type, dtype);
  const shape = axis === null ? [layout.size] : layout.shape;
  const along = axis === null ? 0 : checkAxis(caller, axis, shape.length);
  const order = axis === null ? "c" : (out?.order ?? layout.order);
  return produce(caller, out, { type, shape, order, inputs: [a] }, ({ address }) => {
    const ready = a.type === type && layout.isPackedIn(order);
    if (!ready) copyRegion(caller, { address, type, layout: packedLayout(layout.shape, order) }, a);
    const sides = [sizeOf(shape.slice(0, along)), sizeOf(shape.slice(along + 1))];
    const [slabs, columns] = order === "c" ? sides : sides.reverse();
    kernelsOf(reductions).scan(
      multiplies,
      type.code,
      address,
      ready ? a.address : address,
      slabs,
      shape[along],
      columns,
    );
  });
}

/** The running sum. Integers and bools give 64-bit integers, which wrap. */
export function cumsum(a: NDArray, options: ScanOptions = {}, ...extra: []): NDArray {
  checkNoMore("cumsum", extra);
  return scan("cumsum", false, a, options);
}

/** The running product. Integers and bools give 64-bit integers, which wrap. */
export function cumprod(a: NDArray, options: ScanOptions = {}, ...extra: []): NDArray {
  checkNoMore("cumprod", extra);
  return scan("cumprod", true, a, options);
}
