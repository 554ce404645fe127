// The product of elements.

import { Fold } from "../../../assembly/abi/reduce.js";
import { checkNoMore } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { withArray } from "../../ndarray/arguments.js";
import { type ArrayData, full } from "../../ndarray/create.js";
import type { SumOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { multiply } from "../elementwise/index.js";
import { deliverTo } from "../output.js";
import { axesOf, countOf, reducedShape } from "./fold.js";
import {
  checkReduction,
  type ReductionContext,
  type ReductionRequest,
  reduce,
  reductionOp,
  widened,
} from "./reduction.js";
import { productsBefore } from "./scan.js";
import { accumulatorOf, fuseTotal, SUM_OPTIONS, type SumOptions, sumTypeOf } from "./sums.js";

/** For each element the product of the others, found without dividing, so that it holds at zeros. */
function productsOfOthers({ a, count, along: { axis } }: ReductionContext): NDArray {
  const order = [...axis, ...[...a.shape.keys()].filter((each) => !axis.includes(each))];
  const moved = widened(a).transpose(order);
  const lines = moved.reshape(count, -1);
  const others = multiply(productsBefore(lines), productsBefore(lines.slice("::-1")).slice("::-1"));
  return others.reshape(moved.shape).transpose(order.map((_, each) => order.indexOf(each)));
}

const prodOp = /* @__PURE__ */ reductionOp("prod", {
  empty: 1,
  pass: (spec) => ({ fold: Fold.Product, type: accumulatorOf(spec) }),
  fuse: /* @__PURE__ */ fuseTotal("prod"),
  derivative: (context) => multiply(context.g, productsOfOthers(context)),
});

/** Multiplies half of the elements by the other half, until one is left. Call it inside a scope. */
function complexProduct(z: NDArray, { reduced, keepDims }: ReductionRequest): NDArray {
  const { shape } = z.layout;
  const axes = axesOf(shape, reduced);
  const kept = reducedShape(shape, reduced, keepDims);
  const count = countOf(shape, reduced);
  if (count === 0) return full(kept, 1, { dtype: z.dtype });
  let rows = z
    .transpose([...axes, ...[...shape.keys()].filter((axis) => !axes.includes(axis))])
    .reshape([count, ...kept]);
  const leftOver: NDArray[] = [];
  for (let length = count; length > 1; length >>= 1) {
    const half = length >> 1;
    if (length % 2 === 1) leftOver.push(rows.slice(-1));
    rows = multiply(rows.slice(`:${half}`), rows.slice(`${half}:${2 * half}`));
  }
  return leftOver.reduce((total, row) => multiply(total, row), rows.slice(0)).copy();
}

/** The product. Integers and bools give 64-bit integers, which wrap. */
export function prod<A extends ArrayData, D extends DType = SumOf<A>>(
  a: A,
  options: SumOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("prod", extra);
  return withArray("prod: the array", a, (a) => {
    const request = checkReduction("prod", a, options, SUM_OPTIONS);
    const type = sumTypeOf("prod", a.type, options.dtype);
    if (type.kind !== "complex") return reduce(prodOp, a, request, type);
    const product = scope(() => complexProduct(a.type === type ? a : a.astype(type.name), request));
    return deliverTo("prod", request.out, product);
  });
}
