// Sorting by several keys.

import { checkNoMore, checkOptions } from "../../checks.js";
import { NdError } from "../../errors.js";
import { checkAxis, type Integer, sameNumbers, showShape } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { composite, listComposite } from "../composite.js";
import { unstack } from "../shape/arrange.js";
import { gather } from "../shape/gather.js";
import { ELEMENTS } from "../shape/selection.js";
import { argsort } from "./sort.js";

/** A stable sort by each key in turn, so that the last key matters most. */
function orderBy(keys: readonly NDArray[], given: unknown): NDArray {
  const { shape } = keys[0].layout;
  const odd = keys.find(({ layout }) => !sameNumbers(layout.shape, shape));
  if (odd) {
    throw new NdError(
      "shape",
      `lexsort: the keys must have one shape, got ${showShape(shape)} and ${showShape(odd.shape)}`,
    );
  }
  const axis = checkAxis("lexsort", given, shape.length);
  const arranged = (a: NDArray, order: NDArray): NDArray => gather("lexsort", a, order, { selector: ELEMENTS, axis });
  return keys.slice(1).reduce(
    (earlier, key) => {
      using order = earlier;
      return scope(() => arranged(order, argsort(arranged(key, order), { axis })));
    },
    argsort(keys[0], { axis }),
  );
}

/**
 * The int64 indices that sort by several keys, along the last axis by default. As in NumPy, the last key is the primary
 * one, and the key before it breaks ties. The keys are a list of arrays, or the rows of one.
 */
export function lexsort(
  keys: readonly ArrayData[] | NDArray,
  options: { axis?: Integer } = {},
  ...extra: []
): NDArray<"int64"> {
  checkNoMore("lexsort", extra);
  const { axis = -1 } = checkOptions("lexsort", options, ["axis"]);
  const sortBy = (list: unknown): NDArray => listComposite("lexsort", list, (arrays) => orderBy(arrays, axis));
  return withoutGradient(() =>
    keys instanceof NDArray ? composite("lexsort", { keys }, (rows) => sortBy(unstack(rows))) : sortBy(keys),
  );
}
