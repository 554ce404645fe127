// Views of overlapping windows.

import * as formulas from "../../../build/formulas.js";
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { ALL_DTYPES, partTypeOf } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkAxis, type Integer, Layout, showShape } from "../../layout/layout.js";
import { partsOf, rangeAlong, withoutAxis } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import { currentMode, withoutGradient } from "../../ndarray/dispatch.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { fill } from "../../ndarray/transfer.js";
import { runFormula } from "../elementwise/kernel.js";
import { MAX_VIEW_SIZE } from "./views.js";

/** Options of `slidingWindowView`. */
export interface SlidingWindowOptions {
  /** The axis along which each extent of the window slides; by default there is an extent for every axis. */
  axis?: Integer | readonly Integer[];
  /** How far each window starts from the one before, for all the axes or for each; 1 by default. */
  step?: Integer | readonly Integer[];
}

/** Windows of `width` elements, `step` apart, along an axis of `extent`. */
interface Sliding {
  readonly axis: number;
  readonly extent: number;
  readonly width: number;
  readonly step: number;
}

function windowsLayout({ shape, strides }: Layout, { axis, extent, width, step }: Sliding): Layout {
  const count = Math.floor((extent - width) / step) + 1;
  const stride = strides[axis];
  return new Layout([...shape.with(axis, count), width], [...strides.with(axis, stride * step), stride], "c");
}

/** Each element is the sum of its places in the windows. */
const overlapAddOp: Op<Sliding> = {
  name: "overlapAdd",
  dtypes: ALL_DTYPES,
  rule: ({ inputs: [{ type, layout }], params }) =>
    packed(type, layout.shape.slice(0, -1).with(params.axis, params.extent)),
  kernel({ caller, inputs: [windows], outputs: [total], params }) {
    const { axis, width } = params;
    const places = { address: total.address, type: total.type, layout: windowsLayout(total.layout, params) };
    const addition = { op: formulas.Add, type: partTypeOf(total.type) };
    // One window has no element twice, and nor has one place of every window. Whichever are fewer are added in turn.
    const across = width < windows.layout.shape[axis] ? total.layout.shape.length : axis;
    fill(caller, total, 0);
    if (windows.layout.size === 0) return;
    for (let index = 0; index < windows.layout.shape[across]; index++) {
      const [sums, addends] = [places, windows].map((each) =>
        partsOf(withoutAxis(rangeAlong(each, across, index, 1), across)),
      );
      for (const [part, sum] of sums.entries())
        runFormula({ caller, inputs: [sum, addends[part]], outputs: [sum], params: addition });
    }
  },
  gradient: ({ params }, [g]) => [() => slide(g, params)],
};

/** Only a tape sees this record: the view needs no computing. */
const windowsOp: Op<Sliding> = {
  name: "slidingWindowView",
  rule: ({ inputs: [a], params }) => ({ type: a.type, layout: windowsLayout(a.layout, params) }),
  kernel() {},
  // da[i] = the sum of g[j, k] over all j and k with j·step + k = i
  gradient: ({ caller, params }, [g]) => [() => apply(caller, overlapAddOp, [g], params)],
};

/** The gradient that every other view gets takes distinct indices for distinct elements, so this one brings its own. */
function slide(a: NDArray, params: Sliding): NDArray {
  const windows = withoutGradient(() => a.view(windowsLayout(a.layout, params), 0, true));
  const call = { caller: windowsOp.name, op: windowsOp, inputs: [a], outputs: [windows], params };
  for (const tape of currentMode().tapes) tape.recordCall(call);
  return windows;
}

function windowsOf(a: NDArray, windowShape: unknown, options: SlidingWindowOptions): NDArray {
  const caller = "slidingWindowView";
  const { shape } = a.layout;
  const { axis = [...shape.keys()], step = 1 } = checkOptions(caller, options, ["axis", "step"]);
  const [widths, axes] = [windowShape, axis].map((each) => (Array.isArray(each) ? Array.from(each) : [each]));
  const steps = Array.isArray(step) ? step : axes.map(() => step);
  if (widths.length !== axes.length || steps.length !== axes.length) {
    const needs = `an extent and a step for each of the axes ${show(axes)} of shape ${showShape(shape)}`;
    throw new NdError("shape", `${caller}: expected ${needs}, got ${show(windowShape)} and ${show(step)}`);
  }
  return scope(() => {
    let windows = a.view(a.layout, 0, true);
    widths.forEach((given, index) => {
      const along = checkAxis(caller, axes[index], shape.length);
      const extent = windows.layout.shape[along];
      const width = checkInteger(`${caller}: the window along axis ${along}`, given, 0, extent);
      // A longer step gives the same one window, and a stride that kernels could not hold.
      const hop = Math.min(checkInteger(`${caller}: step`, steps[index], 1), extent + 1);
      windows = slide(windows, { axis: along, extent, width, step: hop });
    });
    if (windows.size <= Math.max(MAX_VIEW_SIZE, a.size)) return windows;
    const excess = `shape ${showShape(windows.shape)} has more than ${MAX_VIEW_SIZE} elements`;
    throw new NdError("limit", `${caller}: ${excess}; take fewer windows with the option step`);
  });
}

/**
 * A read-only view of every window of the given extents, whose axes come last. Nothing is copied, so the windows
 * share elements, and an element's gradient is the sum over the windows that hold it.
 */
export function slidingWindowView<A extends ArrayData>(
  a: A,
  windowShape: Integer | readonly Integer[],
  options: SlidingWindowOptions = {},
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("slidingWindowView", extra);
  return withArray("slidingWindowView: the array", a, (given) => windowsOf(given, windowShape, options));
}
