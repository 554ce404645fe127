// The argument of a complex number.
import { checkNoMore } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { FloatOf, PartOf, ReplaceDType } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { arctan2, divide, equal, multiply } from "../elementwise/table.js";
import { where } from "../elementwise/where.js";
import { type OutOptions, outOf } from "../output.js";
import { Angle } from "./formulas.js";
import { applyComplex, type ComplexOp, complexOp } from "./map.js";

// The angle is the imaginary part of log z, so the cotangent is −i g / z. At zero it is taken to be zero.
const angleOp: ComplexOp = /* @__PURE__ */ complexOp("angle", ({ inputs: [z] }, [g]) => [
  () => divide(multiply(g, { re: 0, im: -1 }), where(equal(z, 0), Infinity, z)),
]);

/** The angle from the positive real axis, in radians from -π to π. */
export function angle<A extends ArrayData, D extends DType = FloatOf<ReplaceDType<PartOf<A>, "bool", "int64">>>(
  z: A,
  options?: OutOptions<D>,
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("angle", extra);
  const out = outOf("angle", options);
  return withArray("angle: the array", z, (z) =>
    z.type.kind === "complex" ? applyComplex(angleOp, Angle, [z], out) : arctan2(0, z, { out }),
  );
}
