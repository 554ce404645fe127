// Rows of the table in samples.ts, which hands over its builders and inputs: windows, sets, indices and matrices.
export function selectionSamples({ row, matrix }) {
  return {
    slidingWindowView: row([matrix], (f, a) => f.slidingWindowView(a, [2, 3], { step: [1, 2] })),
  };
}
