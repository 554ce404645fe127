// Elements read in row-major order under another shape, copied only if they have to be.
import type { TypeInfo } from "../../dtype.js";
import { checkAxis, packedLayout } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { reshapeLayout } from "../../layout/views.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { copyRegion, withTemporary } from "../../ndarray/transfer.js";

/** Lends `use` the elements under another shape, in row-major order. They are copied only if no strides can do that. */
export function withShape<T>(source: Region, shape: readonly number[], use: (reshaped: Region) => T): T {
  const { address, type } = source;
  const layout = reshapeLayout(source.layout, shape);
  if (layout) return use({ address, type, layout });
  return withTemporary(type, packedLayout(source.layout.shape), (packed) => {
    copyRegion("reshape", packed, source);
    return use({ address: packed.address, type, layout: packedLayout(shape) });
  });
}

/** Lends `use` the elements as one axis. */
export function withFlat<T>(source: Region, use: (flat: Region) => T): T {
  return withShape(source, [source.layout.size], use);
}

/** Lends a kernel the address of the elements, packed in row-major order as `type`. */
export function withPacked(source: Region, type: TypeInfo, use: (address: number) => void): void {
  if (source.type === type && source.layout.isPackedIn("c")) use(source.address);
  else {
    withTemporary(type, packedLayout(source.layout.shape), (copy) => {
      copyRegion("astype", copy, source);
      use(copy.address);
    });
  }
}

/** Lends `use` an array and its checked axis, or for an axis of `null` its elements as one axis. */
export function alongAxis<T>(caller: string, a: NDArray, axis: unknown, use: (source: NDArray, axis: number) => T): T {
  if (axis !== null) return use(a, checkAxis(caller, axis, a.ndim));
  using flat = a.ndim === 1 ? undefined : a.reshape(a.size);
  return use(flat ?? a, 0);
}
