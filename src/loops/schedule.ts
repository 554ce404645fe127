// Decides how a problem's loops are nested and cut. Nothing here depends on the number of threads.
import { VECTOR_BYTES } from "./bytes.js";
import {
  ACCESS_COST,
  type Axis,
  changesAlong,
  costOf,
  isFolded,
  isKept,
  isLong,
  type Problem,
  typeOf,
  widthsOf,
} from "./problem.js";

/** All that the code of a loop depends on. Extents of long axes, and strides that are undefined here, are parameters. */
export interface Nest extends Omit<Problem, "axes"> {
  readonly axes: readonly {
    readonly form: Axis["form"];
    readonly folds: Axis["folds"];
    readonly extent: number | undefined;
    readonly strides: readonly (number | undefined)[];
  }[];
  /** How many places of the vector axis a step takes: in the main loop, and then in each loop that finishes the tail. */
  readonly steps: readonly number[];
}

/** A problem whose axes are in the order of its nest's. */
export interface Schedule {
  readonly nest: Nest;
  readonly axes: readonly Axis[];
  /** A long axis along which some operand runs, while its elements along the vectors are far apart. */
  readonly crossing: Axis | undefined;
  /** The work at one place of the long axes, as instructions times the bytes of a lane. */
  readonly work: number;
}

/** Vectors lie along the first axis of a nest, which is long. */
export const VECTOR_AXIS = 0;
/** Rows shorter than this would be mostly tail. */
export const SHORT_ROW = 16;
const LONG_ROW = 256;
const GATHER_COST = 1;
const SCATTER_COST = 1.5;
/** Strides of up to this many elements are part of the code, so that neighbouring lanes can share a load. */
const NEAR = 4;
/** A step does several vectors at once, within these limits: more would overflow the registers, or be slow to compile. */
const STEP_VECTORS = 4;
const STEP_COST = 1536;
/** The most instructions that interleaving an axis may make of a step. */
const INTERLEAVED_COST = 2048;
/** About 5 microseconds. A job of four chunks repays waking other threads. */
const CHUNK_WORK = 800_000;
export const SPREAD_WORK: number = 4 * CHUNK_WORK;
/** Where an operand runs across the vectors, a tile this wide keeps its cache lines from one row to the next. */
const TILE_COLUMNS = 64;
/** Elements this far apart are not fetched along with each other. */
export const FAR_BYTES = 256;

/** The instructions for one vector of each node, at every place of the short axes. */
export function stepCostOf(problem: Problem): number {
  const short = problem.axes
    .filter((axis) => !isLong(axis))
    .map((axis) => ({ ...axis, changes: changesAlong(problem, axis) }));
  const copiesOf = (node: number): number =>
    short.reduce(
      (copies, { extent, changes, folds }) => (changes[node] || folds.includes(node) ? copies * extent : copies),
      1,
    );
  const storing = problem.stores.reduce((sum, { term }) => sum + ACCESS_COST * copiesOf(term), 0);
  return problem.nodes.reduce((sum, node, index) => sum + costOf(node, problem.nodes) * copiesOf(index), storing);
}

/** Interleaves the innermost axis, if it is short and nothing reduces along it. A nest can have only one such axis. */
function interleaveShortRows(problem: Problem): readonly Axis[] {
  const [inner, ...outer] = problem.axes;
  const isShort = inner?.extent < SHORT_ROW && isKept(inner) && outer.every(({ form }) => form !== "interleaved");
  const pays = isShort && outer.some((axis) => isLong(axis) && axis.extent >= SHORT_ROW);
  return pays && inner.extent * stepCostOf(problem) <= INTERLEAVED_COST
    ? [{ ...inner, form: "interleaved" }, ...outer]
    : problem.axes;
}

/** The long axis along which the fewest operands have to be gathered or scattered, and least goes in tails. */
function vectorAxisOf(problem: Problem, axes: readonly Axis[]): Axis {
  const widths = widthsOf(problem);
  const interleaved = axes.find(({ form }) => form === "interleaved");
  const folded = axes.find(isFolded);
  const costAlong = (axis: Axis): number => {
    // A folded row also costs the joining of its lanes. Past some length neither counts, and the inner axis wins.
    let cost = SHORT_ROW / Math.min(axis === folded ? axis.extent / 2 : axis.extent, LONG_ROW);
    axis.strides.forEach((stride, operand) => {
      const packed = widths[operand] * (interleaved?.strides[operand] ? interleaved.extent : 1);
      const isOutsidePass = folded?.strides[operand] === 0;
      if (stride === 0 || Math.abs(stride) === packed || isOutsidePass) return;
      cost += problem.stores.some((store) => store.operand === operand) ? SCATTER_COST : GATHER_COST;
    });
    return cost;
  };
  return axes.filter(isLong).reduce((best, axis) => (costAlong(axis) < costAlong(best) ? axis : best));
}

function crossingOf(axes: readonly Axis[], vector: Axis): Axis | undefined {
  const crosses = (stride: number, operand: number): boolean =>
    stride !== 0 && Math.abs(stride) < FAR_BYTES && Math.abs(vector.strides[operand]) >= FAR_BYTES;
  return axes.find((axis) => isKept(axis) && axis.strides.some(crosses));
}

export function schedule(given: Problem): Schedule {
  const unordered = [...interleaveShortRows(given)];
  if (!unordered.some(isLong))
    unordered.push({ extent: 1, strides: Array.from(widthsOf(given), () => 0), folds: [], form: "long" });
  const vector = vectorAxisOf(given, unordered);
  const crossing = crossingOf(unordered, vector);
  const axes = [...new Set([vector, crossing ?? vector, ...unordered])];
  const problem = { ...given, axes };

  const widths = widthsOf(problem);
  const near = Math.max(NEAR, ...axes.map((axis) => (isLong(axis) ? 0 : axis.extent)));
  const nestAxes = axes.map((axis) => {
    const reach = axis === vector || !isLong(axis) ? near : 0;
    const strides = axis.strides.map((stride, operand) =>
      Math.abs(stride) <= reach * (widths[operand] ?? 0) ? stride : undefined,
    );
    return { ...axis, extent: isLong(axis) ? undefined : axis.extent, strides };
  });

  const widest = problem.nodes.reduce(
    (most, node, index) => (node ? Math.max(most, typeOf(problem, index).bytes) : most),
    1,
  );
  const cost = stepCostOf(problem);
  const perVector = VECTOR_BYTES / widest;
  const vectors = axes.reduce(
    (count, axis) => (isLong(axis) || axis.folds.length > 0 ? count : count * axis.extent),
    1,
  );
  const unrolling = [4, 2].find((times) => times * vectors <= STEP_VECTORS && times * cost <= STEP_COST) ?? 1;
  const steps = [...new Set([unrolling * perVector, perVector, 1])];
  return {
    nest: { nodes: problem.nodes, stores: problem.stores, axes: nestAxes, steps },
    axes,
    crossing,
    work: cost * widest,
  };
}

/** How many places of each axis a chunk takes. Only the long axes that nothing reduces along are cut. */
export function piecesOf({ nest, crossing, work }: Schedule, axes: readonly Axis[]): number[] {
  let room = axes.reduce((left, axis) => (isFolded(axis) ? left / axis.extent : left), CHUNK_WORK / work);
  return axes.map((axis, index) => {
    if (!isKept(axis)) return axis.extent;
    const unit = index === VECTOR_AXIS ? nest.steps[0] : 1;
    const most = index === VECTOR_AXIS && crossing ? Math.max(TILE_COLUMNS, room / axes[1].extent) : room;
    const piece = Math.ceil(axis.extent / Math.ceil(axis.extent / Math.min(most, room)) / unit) * unit;
    room /= piece;
    return Math.min(piece, axis.extent);
  });
}
