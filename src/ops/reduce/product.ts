// The product of elements.

import { Fold } from "../../../assembly/abi/reduce.js";
import { checkNoMore } from "../../checks.js";
import type { DType } from "../../dtype.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { SumOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { multiply } from "../elementwise/index.js";
import { type Point, reductionOp, widened } from "./reduction.js";
import { productsBefore } from "./scan.js";
import { accumulatorOf, fuseTotal, type SumOptions, total } from "./sums.js";

/** For each element the product of the others, found without dividing, so that it holds at zeros. */
function productsOfOthers({ a, count, along: { axis } }: Point): NDArray {
  const order = [...axis, ...[...a.shape.keys()].filter((each) => !axis.includes(each))];
  const moved = widened(a).transpose(order);
  const lines = moved.reshape(count, -1);
  const others = multiply(productsBefore(lines), productsBefore(lines.slice("::-1")).slice("::-1"));
  return others.reshape(moved.shape).transpose(order.map((_, each) => order.indexOf(each)));
}

const prodOp = /* @__PURE__ */ reductionOp("prod", {
  empty: 1,
  pass: (job) => ({ fold: Fold.Product, type: accumulatorOf(job) }),
  fuse: /* @__PURE__ */ fuseTotal("prod"),
  derivative: (point) => multiply(point.g, productsOfOthers(point)),
});

/** The product. Integers and bools give 64-bit integers, which wrap. */
export function prod<A extends ArrayData, D extends DType = SumOf<A>>(
  a: A,
  options: SumOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("prod", extra);
  return total(prodOp, a, options);
}
