// Eigenvalues and eigenvectors of general matrices. They are worked out in float64, as NumPy's are.

import { eigen } from "../../../build/modules/eigen.js";
import { checkNoMore } from "../../checks.js";
import { ALL_DTYPES, complexTypeFor, type DType, partTypeOf } from "../../dtype.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { ComplexOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Typed } from "../../ndarray/op.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { checkSquare, factorTypeOf, failureOf, resultFor } from "../linalg/factor.js";
import { matrixStartsOf, strideFromEnd } from "../linalg/stack.js";
import { pullBackEig } from "./gradient.js";

/** What `eig` gives. Both arrays are complex, even where every imaginary part is zero. */
export interface EigResult<D extends DType = DType> {
  /**
   * In no particular order. For a real matrix, conjugate pairs are next to each other, with the positive imaginary part
   * first.
   */
  eigenvalues: NDArray<D>;
  /** Column `i` belongs to eigenvalue `i`. It has length one, and its largest element is real and positive. */
  eigenvectors: NDArray<D>;
}

/** Gives the eigenvalues, and if wanted the eigenvectors. */
const eigOp: Op<{ readonly withVectors: boolean }, readonly Typed[]> = {
  name: "eig",
  dtypes: ALL_DTYPES,
  checksElements: true,
  rule({ caller, inputs: [a], params }) {
    const { stack, n } = checkSquare(caller, a);
    const type = complexTypeFor(factorTypeOf(caller, { type: partTypeOf(a.type), layout: a.layout }));
    const values = resultFor(type, stack, n);
    return params.withVectors ? [values, resultFor(type, stack, n, n)] : [values];
  },
  kernel({ caller, inputs: [a], outputs: [values, ...vectors] }) {
    if (values.layout.size === 0) return;
    const matrices = checkSquare(caller, a);
    const { stack, n } = matrices;
    const starts = [a, ...vectors].map((each) => matrixStartsOf(caller, each, 2, stack));
    const plan = engine().plan([matrixStartsOf(caller, values, 1, stack), ...starts]);
    const failure = kernelsOf(eigen).decomposeMatrices(n, plan, strideFromEnd(a, 2), strideFromEnd(a, 1));
    if (failure !== 0) throw failureOf(caller, matrices, values, failure);
  },
  gradient({ caller, inputs, outputs, params }, [gw, gv]) {
    if (inputs[0].size === 0) return [];
    const [w, v] = params.withVectors ? outputs : apply(caller, eigOp, inputs, { withVectors: true });
    return [() => pullBackEig(caller, w, v, gw, gv)];
  },
};

/** The eigenvalues and right eigenvectors of square matrices, real or complex. For symmetric ones `eigh` is quicker. */
export function eig<A extends ArrayData>(a: A, ...extra: []): EigResult<ComplexOf<A>> {
  checkNoMore("eig", extra);
  const [eigenvalues, eigenvectors] = withArray("eig: a", a, (a) => apply("eig", eigOp, [a], { withVectors: true }));
  return { eigenvalues, eigenvectors };
}

/** The eigenvalues that `eig` gives, in a fraction of the time. */
export function eigvals<A extends ArrayData>(a: A, ...extra: []): NDArray<ComplexOf<A>> {
  checkNoMore("eigvals", extra);
  return withArray("eigvals: a", a, (a) => apply("eigvals", eigOp, [a], { withVectors: false }))[0];
}
