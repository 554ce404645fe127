// Sample calls of the functions that make complex numbers and take them apart. See samples.ts.
export function complexSamples({ row, each, matrix, vector }) {
  return {
    complex: row([matrix, vector], (f, re, im) => f.complex(re, im)),
    ...each("real imag conj angle", [matrix], (op, a) => op(a)),
  };
}
