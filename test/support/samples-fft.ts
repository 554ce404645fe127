// Rows of the table in samples.ts, which hands over its builders and inputs: Fourier transforms and `eig`.
export function fftSamples({ row, each, matrix, stack }) {
  return {
    ...each("fft ifft rfft irfft hfft ihfft fft2 ifft2 rfft2 irfft2", [matrix], (op, a) => op(a)),
    ...each("fft rfft irfft", [matrix], (op, a) => op(a, { n: 101, axis: 0, norm: "ortho" }), {
      variant: "of a prime length",
    }),
    ...each("fftn ifftn rfftn irfftn fftshift ifftshift", [stack], (op, a) => op(a)),
    fftfreq: row([], (f, { side }) => f.fftfreq(side, { d: 0.5 })),
    rfftfreq: row([], (f, { side }) => f.rfftfreq(side, { dtype: "float32" })),
    ...each("eig eigvals", [stack], (op, a) => op(a), { noGradient: "its formula needs complex systems to be solved" }),
  };
}
