// The factorizations' codes. Files in abi/ are both AssemblyScript and TypeScript.

/** What is done to each m×n matrix `a` of a stack. The operands are listed in order; those in brackets are optional. */
export const enum Routine {
  /** x (m×kept), a, [b]. Without b, x is the inverse. */
  Solve,
  /** determinant, a, [exponent]. With an exponent, the first is what is left after dividing by two to that power. */
  Determinant,
  /** cofactors, a. */
  Cofactors,
  /** u, a. Reads the upper triangle. */
  Cholesky,
  /** r (kept×n), a, [q (m×kept)]. */
  Qr,
  /** eigenvalues, a, [eigenvectors]. Reads the upper triangle. */
  Eigh,
  /** s, a, [u (m×kept), vh (n×n)], where m is at least n. */
  Svd,
}

export const enum Outcome {
  Done,
  Singular,
  NotPositiveDefinite,
  NotFinite,
  NotConverged,
}

/** A failure is the address of the first operand's matrix times this, plus the `Outcome`. */
export const OUTCOMES = 8;
