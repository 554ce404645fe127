// The elements of an array as nested JavaScript lists.
import { NdError } from "../errors.js";
import { showShape, sizeOf } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { exportRegion } from "./transfer.js";

/** A full JavaScript heap ends the process, so a result that could fill it is refused beforehand. */
const MAX_ELEMENTS = 2 ** 26;
const MAX_LISTS = 2 ** 23;

function checkFitsLists(shape: readonly number[]): void {
  const lists = shape.reduce((total, _, axis) => total + sizeOf(shape.slice(0, axis)), 0);
  if (sizeOf(shape) <= MAX_ELEMENTS && lists <= MAX_LISTS) return;
  const limits = `${MAX_ELEMENTS} elements or ${MAX_LISTS} lists`;
  throw new NdError("limit", `toArray: shape ${showShape(shape)} takes over ${limits}; use toTypedArray()`);
}

export function listsOf(region: Region): unknown {
  const { shape } = region.layout;
  const { kind } = region.type;
  checkFitsLists(shape);
  const flat = exportRegion(region);
  let next = 0;
  const build = (axis: number): unknown => {
    if (axis === shape.length) {
      if (kind === "complex") return { re: flat[next++], im: flat[next++] };
      return kind === "bool" ? flat[next++] !== 0 : flat[next++];
    }
    const items: unknown[] = [];
    for (let index = 0; index < shape[axis]; index++) items.push(build(axis + 1));
    return items;
  };
  return build(0);
}
