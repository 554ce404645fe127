// Parts and rearrangements of regions, for operations that need no array of their own for them.
import { partTypeOf } from "../dtype.js";
import { Layout } from "./layout.js";
import type { Region } from "./overlap.js";
import { broadcastLayout, partLayout } from "./views.js";

/** The same memory under another shape and strides. */
export function restride({ address, type }: Region, shape: readonly number[], strides: readonly number[]): Region {
  return { address, type, layout: new Layout(shape, strides, "c") };
}

/** The region stretched to `shape` by NumPy's rules. */
export function stretch(caller: string, { address, type, layout }: Region, shape: readonly number[]): Region {
  return { address, type, layout: broadcastLayout(caller, layout, shape) };
}

/** `count` indices of an axis, from `start` and `step` apart. */
export function rangeAlong(
  { address, type, layout }: Region,
  axis: number,
  start: number,
  count: number,
  step = 1,
): Region {
  const { shape, strides, order } = layout;
  return {
    address: address + start * strides[axis] * type.bytes,
    type,
    layout: new Layout(shape.with(axis, count), strides.with(axis, strides[axis] * step), order),
  };
}

/** The real and the imaginary parts of a complex region. A real one is its only part. */
export function partsOf(region: Region): Region[] {
  if (region.type.kind !== "complex") return [region];
  const [type, layout] = [partTypeOf(region.type), partLayout(region.layout)];
  return [0, type.bytes].map((offset) => ({ address: region.address + offset, type, layout }));
}

/** Index zero of an axis. */
export function withoutAxis(region: Region, axis: number): Region {
  return restride(region, region.layout.shape.toSpliced(axis, 1), region.layout.strides.toSpliced(axis, 1));
}

/** The bytes from one index of an axis to the next. */
export function stepOf({ type, layout }: Region, axis: number): number {
  return layout.strides[axis] * type.bytes;
}

/** How a kernel is told of a region of one axis: its type, address and step. */
export function runOf(vector: Region): [number, number, number] {
  return [vector.type.code, vector.address, stepOf(vector, 0)];
}
