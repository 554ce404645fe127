// Where in an array a loop is, as an affine function of the loop's own indices.
import { coincide } from "../task.js";
import type { Operand } from "../trace.js";

/** The index along one axis of an array: start + Σ steps[j] · i[j], over the loop's axes j. Missing steps are zero. */
export interface Index {
  readonly start: number;
  readonly steps: readonly number[];
  /** A bit for each step that is not zero. */
  readonly axes: number;
}

/** An index for each axis of an array. */
export type IndexMap = readonly Index[];

export const ZERO: Index = { start: 0, steps: [], axes: 0 };

/** The index that is the loop's own along `axis`. */
export function indexAlong(axis: number): Index {
  const steps = Array(axis + 1).fill(0);
  steps[axis] = 1;
  return { start: 0, steps, axes: 1 << axis };
}

/** sum + factor · index */
export function addMultiple(sum: Index, factor: number, index: Index): Index {
  const steps: number[] = [];
  let axes = 0;
  for (let axis = 0; axis < sum.steps.length || axis < index.steps.length; axis++) {
    steps[axis] = (sum.steps[axis] ?? 0) + factor * (index.steps[axis] ?? 0);
    if (steps[axis] !== 0) axes |= 1 << axis;
  }
  return { start: sum.start + factor * index.start, steps, axes };
}

/** A bit for each of the loop's axes along which the map moves. */
export function axesOf(map: IndexMap): number {
  return map.reduce((axes, index) => axes | index.axes, 0);
}

export function sameIndex(a: Index, b: Index): boolean {
  if (a === b) return true;
  return a.start === b.start && a.axes === b.axes && a.steps.every((step, axis) => step === (b.steps[axis] ?? 0));
}

/** Whether the map visits each element of `shape` once, with a loop's axis for each of the array's. */
export function coversOnce(map: IndexMap, shape: readonly number[], space: readonly number[]): boolean {
  const axes = map.filter((_, axis) => shape[axis] > 1).map(({ steps }) => steps.indexOf(1));
  const isPlain = ({ start, steps }: Index, axis: number): boolean =>
    shape[axis] === 1 || (start === 0 && steps.filter(Boolean).length === 1 && space[steps.indexOf(1)] === shape[axis]);
  return map.every(isPlain) && new Set(axes).size === axes.length;
}

/**
 * The map into `written` that reaches the elements which `map` reaches in `read`, a view of the same buffer. It is
 * undefined if there is none: if `read` has other elements too, or joins axes of `written`.
 */
export function throughView(written: Operand, read: Operand, map: IndexMap): IndexMap | undefined {
  if (coincide(written, read)) return map;
  const { shape, strides, isContiguous, size } = written.layout;
  const first = (read.offset - written.offset) / written.type.bytes;
  if (read.type !== written.type || !isContiguous || first < 0 || first >= size) return undefined;
  const starts = shape.map((extent, axis) => (extent > 1 ? Math.floor(first / strides[axis]) % extent : 0));
  const result = starts.map((start): Index => ({ ...ZERO, start }));
  const [lowest, highest] = [[...starts], [...starts]];
  const slowestFirst = [...shape.keys()].filter((axis) => shape[axis] > 1).sort((a, b) => strides[b] - strides[a]);
  for (let along = 0; along < map.length; along++) {
    const stride = read.layout.strides[along];
    const last = read.layout.shape[along] - 1;
    if (last === 0 || stride === 0) continue;
    const axis = slowestFirst.find((each) => stride % strides[each] === 0);
    if (axis === undefined) return undefined;
    const step = stride / strides[axis];
    (step < 0 ? lowest : highest)[axis] += step * last;
    result[axis] = addMultiple(result[axis], step, map[along]);
  }
  return shape.every((extent, axis) => lowest[axis] >= 0 && highest[axis] < extent) ? result : undefined;
}
