// Copies between regions of linear memory, and out of it.
import { checkCast, checkParts, TYPES, type TypedArray, type TypeInfo } from "../dtype.js";
import { NdError, showBytes } from "../errors.js";
import { type Layout, packedLayout, SCALAR_LAYOUT, sameNumbers } from "../layout/layout.js";
import { isSameRegion, mayOverlap, type Region } from "../layout/overlap.js";
import { rangeAlong, stretch } from "../layout/regions.js";
import { Allocation } from "../runtime/allocation.js";
import { engine } from "../runtime/runtime.js";
import { writeElement } from "./elements.js";

/** Up to here one plain copy is quicker than planning a walk and waking threads for it. */
const PLAIN_COPY_BYTES = 1 << 19;

/** A caller's typed array, or a copy of it if it is borrowed from unshared linear memory, which growth detaches. */
export function outlastingGrowth<T extends TypedArray>(view: T): T {
  const { buffer } = engine().machine.memory;
  return view.buffer === buffer && buffer instanceof ArrayBuffer ? (view.slice() as T) : view;
}

/** Lends `use` an uninitialized region with a packed layout. */
export function withTemporary<T>(type: TypeInfo, layout: Layout, use: (region: Region) => T): T {
  const allocation = Allocation.of(layout.size * type.bytes);
  try {
    return use({ address: allocation.address, type, layout });
  } finally {
    allocation.letGo();
  }
}

/** Copies `source` into `destination`, broadcasting and casting, as if all of it were read before any is written. */
export function copyRegion(caller: string, destination: Region, source: Region): void {
  const { address, type, layout } = destination;
  checkCast(caller, source.type, type);
  const stretched = stretch(caller, source, layout.shape);
  if (layout.size === 0 || isSameRegion(destination, stretched)) return;

  const bytes = layout.size * type.bytes;
  const overlaps = mayOverlap(destination, source);
  const isPlain = type === source.type && layout.isContiguous && sameNumbers(layout.strides, stretched.layout.strides);
  if (isPlain && (overlaps || bytes <= PLAIN_COPY_BYTES)) {
    engine().kernels.moveBytes(address, source.address, bytes);
  } else if (overlaps) {
    withTemporary(source.type, packedLayout(source.layout.shape, source.layout.order), (snapshot) => {
      copyRegion(caller, snapshot, source);
      copyRegion(caller, destination, snapshot);
    });
  } else {
    engine().kernels.copyArray(engine().plan([destination, stretched]));
  }
}

export function fill(caller: string, destination: Region, value: unknown): void {
  const { type } = destination;
  const [re, im] = checkParts(caller, value, type);
  withTemporary(type, SCALAR_LAYOUT, (source) => {
    writeElement(type, source.address, re, im);
    copyRegion(caller, destination, source);
  });
}

/** Elements cast or reordered at a time on the way out, so that reading an array needs little linear memory. */
const EXPORT_ELEMENTS = 1 << 20;

function exportInto(target: TypedArray, start: number, type: TypeInfo, source: Region): void {
  const { shape, size } = source.layout;
  const place = (region: Region): void =>
    (target as Uint8Array).set(engine().elements(type, region.address, size) as Uint8Array, start * type.parts);
  if (source.type === type && source.layout.isPackedIn("c")) {
    place(source);
  } else if (size <= EXPORT_ELEMENTS) {
    withTemporary(type, packedLayout(shape), (packed) => {
      copyRegion("toTypedArray", packed, source);
      place(packed);
    });
  } else {
    const axis = shape.findIndex((extent) => extent > 1);
    const half = Math.floor(shape[axis] / 2);
    exportInto(target, start, type, rangeAlong(source, axis, 0, half));
    exportInto(target, start + (size / shape[axis]) * half, type, rangeAlong(source, axis, half, shape[axis] - half));
  }
}

/** A region's elements in row-major order, in a typed array of their own. float16 is widened to float32. */
export function exportRegion(source: Region): TypedArray {
  const type = source.type === TYPES.float16 ? TYPES.float32 : source.type;
  const { size } = source.layout;
  const elements =
    source.type === type && source.layout.isPackedIn("c") && engine().elements(type, source.address, size);
  let target: TypedArray;
  try {
    // An array that is made from another is not zeroed first, which saves two fifths of the time.
    target = new type.Container((elements || size * type.parts) as number);
  } catch (cause) {
    const bytes = showBytes(size * type.bytes);
    throw new NdError("out_of_memory", `out of memory: the host refused a typed array of ${bytes}`, { cause });
  }
  if (!elements) exportInto(target, 0, type, source);
  return target;
}
