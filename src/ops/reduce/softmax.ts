// Sums of exponentials, measured from the greatest element so that they cannot overflow.

import { Finish, Fold, SOFTMAX_ROW_BYTES } from "../../../assembly/abi/reduce.js";
import { Divide, Exp, Log, Subtract } from "../../../build/formulas.js";
import { reductions } from "../../../build/modules/reductions.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import type { Region } from "../../layout/overlap.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { exp, multiply, subtract } from "../elementwise/index.js";
import type { OutOptions } from "../output.js";
import { quotientTypeFor } from "../promote.js";
import { type Axes, type AxisSet, axesOf, comparedAs, countOf, hasAxis, withFolded, workingFloat } from "./fold.js";
import { writeFormula } from "./formula.js";
import {
  checkReduction,
  type ReduceOptions,
  type ReductionContext,
  reduceData,
  reductionOp,
  widened,
} from "./reduction.js";
import { sum } from "./sums.js";

/** Options of `softmax` and `logSoftmax`. */
export interface SoftmaxOptions<D extends DType = DType> extends OutOptions<D> {
  /** The axes over which the results add up to one; the last by default. */
  axis?: Axes;
}

const logsumexpOp = /* @__PURE__ */ reductionOp("logsumexp", {
  empty: -Infinity,
  pass: ({ source }) => ({ fold: Fold.SumExp, about: Fold.Max, type: workingFloat(source), finish: Finish.Log }),
  // Not exp(a - y), in which large elements would round the logarithm away.
  derivative: ({ g, a, along }) => multiply(g, softmax(widened(a), { axis: along.axis })),
});

/** `log(sum(exp(a)))`, without overflow. */
export function logsumexp<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("logsumexp", extra);
  return reduceData(logsumexpOp, a, options, quotientTypeFor);
}

/** The general way: a few passes over the whole array, all within `result`. */
function normalizeInPasses(logarithmic: boolean, result: Region, a: Region, reduced: AxisSet): void {
  const type = workingFloat(a.type);
  withFolded(type, a, reduced, { fold: Fold.Max, type: comparedAs(a.type) }, (peaks) => {
    writeFormula(result, Subtract, type, a, peaks);
    writeFormula(result, Exp, result.type, result);
    withFolded(type, result, reduced, { fold: Fold.Sum, type }, (totals) => {
      if (logarithmic) {
        writeFormula(totals, Log, type, totals);
        writeFormula(result, Subtract, type, a, peaks);
      }
      writeFormula(result, logarithmic ? Subtract : Divide, type, result, totals);
    });
  });
}

/** Whether the elements that are normalized together are packed rows, which the kernel can do in one go. */
function hasRows({ type, layout }: Region, reduced: AxisSet): boolean {
  const areLast = layout.shape.every((_, axis) => axis === 0 || hasAxis(reduced, axis) || !hasAxis(reduced, axis - 1));
  const fits = countOf(layout.shape, reduced) * type.bytes <= SOFTMAX_ROW_BYTES;
  return type === workingFloat(type) && areLast && fits && layout.isPackedIn("c");
}

type NormalizeOp = Op<{ readonly reduced: AxisSet }>;

function normalizeOp(
  name: string,
  logarithmic: boolean,
  derivative: (g: NDArray, y: NDArray, along: ReductionContext["along"]) => NDArray,
): NormalizeOp {
  return {
    name,
    rule: ({ inputs: [a] }) => packed(quotientTypeFor(a.type), a.layout.shape),
    kernel({ inputs: [a], outputs: [result], params: { reduced } }) {
      if (!hasRows(a, reduced)) return normalizeInPasses(logarithmic, result, a, reduced);
      const count = countOf(a.layout.shape, reduced);
      kernelsOf(reductions).softmaxRows(
        logarithmic,
        a.type.code,
        result.address,
        a.address,
        a.layout.size / count,
        count,
      );
    },
    gradient: ({ outputs: [y], params }, [g]) => [
      () => derivative(widened(g), y, { axis: axesOf(y.shape, params.reduced), keepDims: true }),
    ],
  };
}

// y (g - Σ g y)
const softmaxOp = /* @__PURE__ */ normalizeOp("softmax", false, (g, y, along) =>
  multiply(y, subtract(g, sum(multiply(g, y), along))),
);

// g - exp(y) Σ g
const logSoftmaxOp = /* @__PURE__ */ normalizeOp("logSoftmax", true, (g, y, along) =>
  subtract(g, multiply(exp(y), sum(g, along))),
);

function normalize(op: NormalizeOp, a: ArrayData, options: SoftmaxOptions): NDArray {
  return withArray(`${op.name}: the array`, a, (a) => {
    const { axis = -1, out } = checkOptions(op.name, options, ["axis", "out"]);
    const { reduced } = checkReduction(op.name, a, { axis });
    return apply(op.name, op, [a], { reduced }, out);
  });
}

/** `exp(a) / sum(exp(a))`, without overflow. Integers and bools give float64. */
export function softmax<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: SoftmaxOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("softmax", extra);
  return normalize(softmaxOp, a, options);
}

/** The logarithm of `softmax`, accurate where that would underflow. */
export function logSoftmax<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: SoftmaxOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("logSoftmax", extra);
  return normalize(logSoftmaxOp, a, options);
}
