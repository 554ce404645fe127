export { type FrequencyOptions, fftfreq, fftshift, ifftshift, rfftfreq, type ShiftOptions } from "./frequencies.js";
export { type FftOptions, fft, hfft, ifft, ihfft, irfft, rfft } from "./one-axis.js";
export { type FftnOptions, fft2, fftn, ifft2, ifftn, irfft2, irfftn, rfft2, rfftn } from "./several-axes.js";
export type { FftNorm } from "./transform.js";
