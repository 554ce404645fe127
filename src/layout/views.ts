// The layouts of views: slices, transposes, reshapes and broadcasts.
import { unwrapBigInt } from "../checks.js";
import { NdError, show } from "../errors.js";
import {
  checkAxis,
  checkIndex,
  checkShape,
  conflictError,
  type Integer,
  Layout,
  packedLayout,
  sameNumbers,
  showShape,
  sizeOf,
} from "./layout.js";

/** One axis of a slice: an index, `"start:stop:step"`, `"..."` for all unnamed axes, or `null` for a new axis. */
export type SliceSpec = Integer | string | null;

/** Where a view lies in its base. `offset` is its first element, in elements from the base's. */
export interface Placement {
  readonly layout: Layout;
  readonly offset: number;
}

/** Says how a view is taken from any layout of its base's shape, which is what its gradient needs. */
export type ViewRule = (base: Layout) => Layout | Placement;

const RANGE = /^\s*([-+]?\d+)?\s*:\s*([-+]?\d+)?\s*(?::\s*([-+]?\d+)?\s*)?$/;
const INDEX = /^\s*[-+]?\d+\s*$/;

/** Python's rules: bounds count from either end and are clamped. */
function parseRange(spec: unknown, extent: number): { start: number; count: number; step: number } {
  const match = typeof spec === "string" ? RANGE.exec(spec) : null;
  const step = Number(match?.[3] ?? 1);
  if (!match || step === 0) {
    throw new NdError(
      "argument",
      `slice: expected an index or "start:stop:step" with a nonzero step, got ${show(spec)}`,
    );
  }
  const [low, high] = step > 0 ? [0, extent] : [-1, extent - 1];
  const bound = (text: string | undefined, fallback: number): number => {
    if (text === undefined) return fallback;
    const position = Number(text);
    return Math.min(Math.max(position < 0 ? position + extent : position, low), high);
  };
  const start = bound(match[1], step > 0 ? low : high);
  const stop = bound(match[2], step > 0 ? high : low);
  const span = (stop - start) * Math.sign(step);
  const count = span > 0 ? Math.floor((span - 1) / Math.abs(step)) + 1 : 0;
  return { start, count, step: count > 1 ? step : 1 };
}

export function sliceLayout(base: Layout, specs: readonly SliceSpec[]): Placement {
  const ellipses = specs.filter((spec) => spec === "...").length;
  const unnamed = base.shape.length - specs.filter((spec) => spec !== null).length + ellipses;
  if (ellipses > 1) throw new NdError("index", `slice: "..." may appear once, got ${show(specs)}`);
  if (unnamed < 0) {
    const fault = `${show(specs)} has too many axes for shape ${showShape(base.shape)}`;
    throw new NdError("index", `slice: ${fault}; a range is "start:stop"`);
  }

  const shape: number[] = [];
  const strides: number[] = [];
  let offset = 0;
  let axis = 0;
  for (const spec of ellipses ? specs : [...specs, "..."]) {
    if (spec === null) {
      shape.push(1);
      strides.push(0);
    } else if (spec === "...") {
      shape.push(...base.shape.slice(axis, axis + unnamed));
      strides.push(...base.strides.slice(axis, axis + unnamed));
      axis += unnamed;
    } else if (typeof spec === "number" || typeof spec === "bigint" || (typeof spec === "string" && INDEX.test(spec))) {
      offset += checkIndex("slice", Number(spec), base.shape, axis) * base.strides[axis++];
    } else {
      const { start, count, step } = parseRange(spec, base.shape[axis]);
      offset += start * base.strides[axis];
      shape.push(count);
      strides.push(step * base.strides[axis++] || 0);
    }
  }
  const layout = new Layout(shape, strides, base.order);
  return { layout, offset: layout.size === 0 ? 0 : offset };
}

export function transposeLayout(base: Layout, axes?: readonly Integer[]): Layout {
  const rank = base.shape.length;
  const given = axes ?? base.shape.map((_, axis) => rank - 1 - axis);
  const order = Array.isArray(given) ? Array.from(given, (axis) => checkAxis("transpose", axis, rank)) : undefined;
  if (order?.length !== rank || new Set(order).size !== rank) {
    throw new NdError(
      "shape",
      `transpose: ${show(axes)} is not an order of the axes of shape ${showShape(base.shape)}`,
    );
  }
  return new Layout(
    order.map((axis) => base.shape[axis]),
    order.map((axis) => base.strides[axis]),
    base.order,
  );
}

/** Where the real parts of complex elements lie, counted in floats. The imaginary parts lie one float on. */
export function partLayout({ shape, strides, order }: Layout): Layout {
  return new Layout(
    shape,
    strides.map((stride) => 2 * stride),
    order,
  );
}

/** The other axes, and last a diagonal of two: the main one, or that `k` above it. */
export function diagonalLayout(base: Layout, k: number, rows = 0, columns = 1): Placement {
  const { shape, strides } = base;
  const [down, across] = [Math.max(-k, 0), Math.max(k, 0)];
  const length = Math.max(Math.min(shape[rows] - down, shape[columns] - across), 0);
  const isOther = (_: number, axis: number): boolean => axis !== rows && axis !== columns;
  const layout = new Layout(
    [...shape.filter(isOther), length],
    [...strides.filter(isOther), strides[rows] + strides[columns]],
    "c",
  );
  return { layout, offset: layout.size === 0 ? 0 : down * strides[rows] + across * strides[columns] };
}

/** A caller's new shape for `base`, with its one optional -1 worked out. */
export function checkNewShape(caller: string, base: readonly number[], requested: unknown): number[] {
  const given = Array.isArray(requested) ? requested : [requested];
  const open = given.findIndex((extent) => unwrapBigInt(extent) === -1);
  const shape = checkShape(caller, open < 0 ? requested : given.with(open, 1));
  const size = sizeOf(base);
  if (open >= 0) shape[open] = size / sizeOf(shape);
  if (!shape.every(Number.isInteger) || sizeOf(shape) !== size) {
    const message = `${caller}: ${size} elements of shape ${showShape(base)} do not fit shape ${show(given)}`;
    throw open < 0 ? conflictError(message, size, sizeOf(shape)) : new NdError("shape", message);
  }
  return shape;
}

/** The layout that reads `base` in row-major order as `shape`, or undefined if no strides can. */
export function reshapeLayout(base: Layout, shape: readonly number[]): Layout | undefined {
  if (base.isPackedIn("c")) return packedLayout(shape);
  const strides = shape.slice();
  // From the fastest axis, each new axis takes a factor out of a run of old axes that step evenly through memory.
  let old = base.shape.length - 1;
  let run = 1;
  let stride = 1;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    for (; run % shape[axis] !== 0; old--) {
      if (base.shape[old] === 1) continue;
      if (run === 1) stride = base.strides[old];
      else if (base.strides[old] !== stride * run) return undefined;
      run *= base.shape[old];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return new Layout(shape, strides, base.order);
}

/** `base` stretched to `shape` by NumPy's rules, with strides of zero. */
export function broadcastLayout(caller: string, base: Layout, shape: readonly number[]): Layout {
  if (sameNumbers(base.shape, shape)) return base;
  const added = shape.length - base.shape.length;
  const odd = base.shape.findIndex((extent, axis) => extent !== 1 && extent !== shape[axis + added]);
  if (odd >= 0) {
    const message = `${caller}: shape ${showShape(base.shape)} does not broadcast to ${showShape(shape)}`;
    throw conflictError(message, base.shape[odd], shape[odd + added]);
  }
  const strides = shape.map((extent, axis) => (base.shape[axis - added] === extent ? base.strides[axis - added] : 0));
  return new Layout(shape, strides, base.order);
}

/** The shape that all of `shapes` stretch to by NumPy's rules, as a new list. */
export function broadcastShapes(caller: string, shapes: readonly (readonly number[])[]): number[] {
  const rank = shapes.reduce((most, shape) => Math.max(most, shape.length), 0);
  const common: number[] = [];
  for (let fromEnd = rank; fromEnd > 0; fromEnd--) {
    let extent = 1;
    for (const shape of shapes) {
      const own = fromEnd > shape.length ? 1 : shape[shape.length - fromEnd];
      if (own === 1 || own === extent) continue;
      if (extent !== 1) {
        throw conflictError(`${caller}: shapes ${shapes.map(showShape).join(" and ")} do not broadcast`, extent, own);
      }
      extent = own;
    }
    common.push(extent);
  }
  return common;
}

export function placementOf(rule: ViewRule, base: Layout): Placement {
  const placed = rule(base);
  return placed instanceof Layout ? { layout: placed, offset: 0 } : placed;
}
