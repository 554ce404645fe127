// A time counts only if the result is right.

/**
 * The largest difference allowed between two results, as a share of the largest value. It is loose for float64
 * because jax-js's exp and tanh have only float32's precision.
 */
export const TOLERANCE = { float32: 1e-4, float64: 1e-6 };

export function checkAgreement(label, actual, expected, tolerance) {
  let largest = 0;
  let difference = actual.length === expected.length ? 0 : Infinity;
  for (let index = 0; index < expected.length; index++) {
    largest = Math.max(largest, Math.abs(Number(expected[index])));
    difference = Math.max(difference, Math.abs(Number(actual[index]) - Number(expected[index])));
  }
  if (!(difference <= largest * tolerance)) {
    throw new Error(`${label} differs by ${difference}, in values up to ${largest}`);
  }
}
