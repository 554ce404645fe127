// Which bin each element falls in.

import { checkBoolean, checkNoMore, checkOptions } from "../../checks.js";
import { NdError } from "../../errors.js";
import type { ArrayData } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { checkVector } from "../arguments.js";
import { composite } from "../composite.js";
import { subtract } from "../elementwise/table.js";
import { searchsorted } from "./sort.js";

function isAscending(bins: NDArray): boolean {
  checkVector("digitize: bins", bins.layout);
  const edges = withoutGradient(() => bins.toTypedArray());
  const ascends = !(edges[0] > edges[edges.length - 1]);
  for (let index = 0; index < edges.length; index++) {
    const [earlier, edge] = [edges[Math.max(index - 1, 0)], edges[index]];
    if (!(ascends ? earlier <= edge : earlier >= edge)) {
      throw new NdError("argument", `digitize: bins must ascend or descend, got ${edge} at index ${index}`);
    }
  }
  return ascends;
}

/**
 * For each element, the int64 index `i` of its bin, such that `bins[i - 1] <= x < bins[i]`. With `right`, it is `bins[i
 * - 1] < x <= bins[i]` instead. The edges in `bins` may also be in descending order.
 */
export function digitize(
  x: ArrayData,
  bins: ArrayData,
  options: { right?: boolean } = {},
  ...extra: []
): NDArray<"int64"> {
  checkNoMore("digitize", extra);
  const { right = false } = checkOptions("digitize", options, ["right"]);
  const side = checkBoolean("digitize: right", right) ? "left" : "right";
  return composite("digitize", { x, bins }, (values, edges): NDArray => {
    if (isAscending(edges)) return searchsorted(edges, values, { side });
    return subtract(edges.size, searchsorted(edges.slice("::-1"), values, { side }));
  });
}
