// The gradient of any view: each element's cotangent goes back to where the element came from.
import * as formulas from "../../build/formulas.js";
import { ALL_DTYPES } from "../dtype.js";
import { Layout, packedLayout } from "../layout/layout.js";
import { partsOf } from "../layout/regions.js";
import { placementOf, type ViewRule } from "../layout/views.js";
import { apply, type Op } from "../ndarray/apply.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { fill } from "../ndarray/transfer.js";
import { complex } from "../ops/complex/parts.js";
import { runFormula } from "../ops/elementwise/kernel.js";
import { negative } from "../ops/elementwise/table.js";
import { sum } from "../ops/reduce/sums.js";

/** The cotangent `g` of the distinct elements that `rule` views. */
export interface ViewCotangent {
  readonly g: NDArray;
  readonly rule: ViewRule;
}

/** Zeros of `shape`, with each input added where its rule would view them. */
const assembleOp: Op<{ readonly shape: readonly number[]; readonly rules: readonly ViewRule[] }> = {
  name: "assemble",
  dtypes: ALL_DTYPES,
  rule: ({ inputs, params }) => packed(inputs[0].type, params.shape),
  kernel({ caller, inputs, outputs: [whole], params }) {
    const { address, type } = whole;
    fill(caller, whole, 0);
    inputs.forEach((part, index) => {
      const { layout, offset } = placementOf(params.rules[index], whole.layout);
      const place = { address: address + offset * type.bytes, type, layout };
      if (layout.size === 0) return;
      const addends = partsOf(part);
      partsOf(place).forEach((total, which) => {
        const step = { op: formulas.Add, type: total.type };
        runFormula({ caller, inputs: [total, addends[which]], outputs: [total], params: step });
      });
    });
  },
  gradient: ({ params }, [g]) => params.rules.map((rule) => () => g.viewBy(rule)),
};

/** The cotangent of an array of `shape` that is the sum of `parts`, in one pass however many they are. */
export function assemble(shape: readonly number[], parts: readonly ViewCotangent[]): NDArray {
  const params = { shape, rules: parts.map(({ rule }) => rule) };
  return apply(
    "grad",
    assembleOp,
    parts.map(({ g }) => g),
    params,
  );
}

/** From the cotangent `g` of one part of a complex array, that of the array. */
export function pullBackPart(g: NDArray, isImaginary: boolean): NDArray {
  return isImaginary ? complex(0, negative(g)) : g;
}

/** From the cotangent `g` of the view that `rule` takes of an array of `shape`: that of the array, or of a part of it. */
export function pullBackView(g: NDArray, shape: readonly number[], rule: ViewRule): NDArray | ViewCotangent {
  const base = packedLayout(shape);
  const { layout } = placementOf(rule, base);
  const axes = [...layout.shape.keys()];
  const repeating = axes.filter((axis) => layout.strides[axis] === 0 && layout.shape[axis] > 1);
  const total = repeating.length > 0 ? sum(g, { axis: repeating, keepDims: true }) : g;
  // A view that only rearranges its base is undone by another view, which costs nothing.
  if (total.size === base.size && layout.strides.every((stride) => stride >= 0)) {
    return total.transpose(axes.sort((a, b) => layout.strides[b] - layout.strides[a])).reshape(shape);
  }
  const distinct = total.layout.shape;
  const once: ViewRule = (any) => {
    const placement = placementOf(rule, any);
    return { ...placement, layout: new Layout(distinct, placement.layout.strides, "c") };
  };
  return { g: total, rule: once };
}
