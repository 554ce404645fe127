// The gradient of any view: each element's cotangent goes back to where the element came from.
import { Layout, packedLayout } from "../layout/layout.js";
import { placementOf, type ViewRule } from "../layout/views.js";
import { apply, type NDArray } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { sum } from "../ops/reduce/sums.js";
import { embedOp } from "../ops/shape/embed.js";

/** The cotangent of an array of `shape`, from the cotangent `g` of the view that `rule` takes of it. */
export function pullBackView(g: NDArray, shape: readonly number[], rule: ViewRule): NDArray {
  const base = packedLayout(shape);
  const { layout } = placementOf(rule, base);
  const axes = [...layout.shape.keys()];
  const repeating = axes.filter((axis) => layout.strides[axis] === 0 && layout.shape[axis] > 1);
  const total = repeating.length > 0 ? sum(g, { axis: repeating, keepDims: true }) : g;
  // A view that only rearranges its base is undone by another view, which costs nothing.
  const slowestFirst = axes.toSorted((a, b) => layout.strides[b] - layout.strides[a]);
  const isRearrangement = total.size === base.size && layout.strides.every((stride) => stride >= 0);
  if (isRearrangement) return total.transpose(slowestFirst).reshape(shape);
  const once: ViewRule = (any) => {
    const placement = placementOf(rule, any);
    return { ...placement, layout: new Layout(total.layout.shape, placement.layout.strides, "c") };
  };
  return apply("grad", embedOp, [total], { whole: packed(total.type, shape), rule: once });
}
