// The rows of the table in samples.ts that give complex numbers or take them apart.
import { each, matrix, ofOne, row, stack, vector } from "./samples-builders.js";

export const COMPLEX = {
  complex: row([matrix, vector], (f, re, im) => f.complex(re, im)),
  ...each("real imag conj angle", [matrix], ofOne),
  ...each("fft ifft rfft irfft hfft ihfft fft2 ifft2 rfft2 irfft2", [matrix], ofOne),
  ...each("fft rfft irfft", [matrix], (op, a) => op(a, { n: 101, axis: 0, norm: "ortho" }), {
    variant: "of a prime length",
  }),
  ...each("fftn ifftn rfftn irfftn fftshift ifftshift", [stack], ofOne),
  fftfreq: row([], (f, { side }) => f.fftfreq(side, { d: 0.5 })),
  rfftfreq: row([], (f, { side }) => f.rfftfreq(side, { dtype: "float32" })),
  ...each("eig eigvals", [stack], ofOne),
};
