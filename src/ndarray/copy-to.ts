// Assignment to the elements of an array.
import { checkNoMore } from "../checks.js";
import { checkElement, isScalar } from "../dtype.js";
import { broadcastLayout } from "../layout/views.js";
import { apply } from "./apply.js";
import { withArray } from "./arguments.js";
import { copyOp, fillOp } from "./copy.js";
import type { ArrayData } from "./create.js";
import { checkWritable, type NDArray } from "./ndarray.js";

/**
 * Writes `source` into `destination`, broadcasting it. An array is cast as by `astype`, and a scalar or a list must fit,
 * as in `array`. The two may overlap: the result is as if all of `source` were read first.
 */
export function copyTo(destination: NDArray, source: ArrayData, ...extra: []): void {
  checkNoMore("copyTo", extra);
  checkWritable("copyTo: the destination", destination);
  const { type, layout } = destination;
  if (isScalar(source)) {
    apply("copyTo", fillOp, [checkElement("copyTo", source, type)], { type, layout }, destination);
    return;
  }
  const write = (values: NDArray): void => {
    using stretched = values.viewBy((base) => broadcastLayout("copyTo", base, layout.shape));
    apply("copyTo", copyOp, [stretched], { type, order: "c" }, destination);
  };
  withArray("copyTo: the source", source, write, type.name);
}
