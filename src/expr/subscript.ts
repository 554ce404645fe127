// NumPy's indexing: by integers and slices, which gives a view, and by arrays of indices or masks, which gives a copy.
import { NdError, show } from "../errors.js";
import { sameNumbers, showShape, sizeOf } from "../layout/layout.js";
import type { SliceSpec } from "../layout/views.js";
import { type ArrayData, array } from "../ndarray/create.js";
import { NDArray } from "../ndarray/ndarray.js";
import { add, arange, moveaxis, multiply, nonzero, take } from "../ops/index.js";

/** A range as `slice` takes it. A string that was put in is not one. */
export class Range {
  constructor(readonly spec: string) {}
}

export const ELLIPSIS: Range = /* @__PURE__ */ new Range("...");

type Item = Range | null | number | bigint | NDArray;

function checkItem(item: unknown): Item {
  if (item === null || item instanceof Range || item instanceof NDArray) return item;
  if (typeof item === "number" || typeof item === "bigint") return item;
  if (!Array.isArray(item) && !ArrayBuffer.isView(item)) {
    throw new NdError("index", `an index is an integer, a slice, None, "..." or an array, got ${show(item)}`);
  }
  // JavaScript's numbers make floats, which serve if they are whole.
  const listed = array(item as ArrayData);
  const isWhole = listed.type.kind === "float" && (listed.elements as Float64Array).every(Number.isInteger);
  return isWhole ? listed.astype("int64") : listed;
}

function axesTakenBy(item: Item): number {
  if (item === null || item === ELLIPSIS) return 0;
  return item instanceof NDArray && item.dtype === "bool" ? item.ndim : 1;
}

/** The places that `indices` name along the first axes of `shape`, counted in row-major order. */
function flatPlaces(shape: readonly number[], indices: readonly NDArray[]): NDArray {
  // Looking an index up checks it against its own axis, and counts a negative one from the end.
  const along = (axis: number): NDArray => take(arange(BigInt(shape[axis])), indices[axis]);
  let places: NDArray = along(0);
  for (let axis = 1; axis < indices.length; axis++) places = add(multiply(places, BigInt(shape[axis])), along(axis));
  return places;
}

function select(a: NDArray, items: readonly Item[]): NDArray {
  const picks = (item: Item): boolean => item !== null && !(item instanceof Range);
  const specsOf = (item: Item): SliceSpec[] =>
    item === null ? [null] : item instanceof Range ? [item.spec] : Array(axesTakenBy(item)).fill(":");
  const view = a.slice(...items.flatMap(specsOf));
  const unnamed = a.ndim - items.reduce<number>((count, item) => count + axesTakenBy(item), 0);
  const axes: number[] = [];
  const indices: NDArray[] = [];
  let axis = 0;
  for (const item of items) {
    const count = item === ELLIPSIS ? unnamed : item === null ? 1 : axesTakenBy(item);
    if (picks(item)) {
      const given: NDArray = item instanceof NDArray ? item : array(BigInt(item as bigint));
      const covered = view.layout.shape.slice(axis, axis + count);
      if (given.dtype === "bool" && !sameNumbers(given.layout.shape, covered)) {
        throw new NdError(
          "shape",
          `a mask of shape ${showShape(given.shape)} does not fit axes of ${showShape(covered)}`,
        );
      }
      indices.push(...(given.dtype === "bool" ? nonzero(given) : [given]));
      axes.push(...covered.map((_, step) => axis + step));
    }
    axis += count;
  }
  if (axes.length === 1) return take(view, indices[0], { axis: axes[0] });
  const front = moveaxis(view, axes, [...axes.keys()]);
  const { shape } = front.layout;
  const places = flatPlaces(shape, indices);
  const picked = take(front.reshape([sizeOf(shape.slice(0, axes.length)), ...shape.slice(axes.length)]), places, {
    axis: 0,
  });
  // The indices' axes take the place of those that they pick from, unless a slice lies between those.
  const areTogether = items.slice(items.findIndex(picks), items.findLastIndex(picks)).every(picks);
  const own = [...places.layout.shape.keys()];
  return areTogether
    ? moveaxis(
        picked,
        own,
        own.map((each) => each + axes[0]),
      )
    : picked;
}

export function subscript(a: NDArray, given: readonly unknown[]): NDArray {
  const items = given.map(checkItem);
  if (items.some((item) => item instanceof NDArray)) return select(a, items);
  return a.slice(...items.map((item) => (item instanceof Range ? item.spec : (item as SliceSpec))));
}
