// Between complex arrays and their parts.
import { checkNoMore } from "../../checks.js";
import { checkReal, type DType, isScalar } from "../../dtype.js";
import { withArray, withEach } from "../../ndarray/arguments.js";
import { type ArrayData, zeros } from "../../ndarray/create.js";
import type { ComplexOf, DTypeOf, PartOf, Promote } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { deliverTo, type OutOptions, outOf } from "../output.js";
import { Conjugate, FromParts } from "./formulas.js";
import { applyComplex, type ComplexOp, complexOp } from "./map.js";

// The cotangent of z is ∂L/∂re − i ∂L/∂im.
const fromPartsOp: ComplexOp = /* @__PURE__ */ complexOp("complex", (_, [g]) => [() => real(g), () => imag(conj(g))]);
const conjOp: ComplexOp = /* @__PURE__ */ complexOp("conj", (_, [g]) => [() => conj(g)]);

/** `re + im i`, after broadcasting. It is complex64 if the arrays are float32 or narrower floats, and else complex128. */
export function complex<A extends ArrayData, B extends ArrayData, D extends DType = ComplexOf<Promote<A, B>>>(
  re: A,
  im: B,
  options?: OutOptions<D>,
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("complex", extra);
  const out = outOf("complex", options);
  return withEach(
    (place) => `complex: ${place === 0 ? "re" : "im"}`,
    [re, im],
    (parts) => {
      for (const part of parts) if (!isScalar(part)) checkReal("complex", part.type);
      return applyComplex(fromPartsOp, FromParts, parts, out);
    },
    isScalar,
  );
}

/** A writable view of the real parts. For a real array it is a view of the whole array. */
export function real<A extends ArrayData>(z: A, ...extra: []): NDArray<PartOf<A>> {
  checkNoMore("real", extra);
  return withArray("real: the array", z, (z) => (z.type.kind === "complex" ? z.part(false) : z.view(z.layout)));
}

/** A writable view of the imaginary parts. For a real array it is a new array of zeros. */
export function imag<A extends ArrayData>(z: A, ...extra: []): NDArray<PartOf<A>> {
  checkNoMore("imag", extra);
  return withArray("imag: the array", z, (z) =>
    z.type.kind === "complex" ? z.part(true) : zeros(z.layout.shape, { dtype: z.dtype }),
  );
}

/** The complex conjugate, `re - im i`. Of a real array it is a copy. */
export function conj<A extends ArrayData, D extends DType = DTypeOf<A>>(
  z: A,
  options?: OutOptions<D>,
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("conj", extra);
  const out = outOf("conj", options);
  return withArray("conj: the array", z, (z) =>
    z.type.kind === "complex"
      ? applyComplex(conjOp, Conjugate, [z], out)
      : deliverTo("conj", out, z.copy({ order: z.order })),
  );
}
