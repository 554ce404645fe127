// The public names of this folder.
export { type ConvolveOptions, convolve, correlate } from "./convolve.js";
export { type UnwrapOptions, unwrap } from "./unwrap.js";
export { bartlett, blackman, hamming, hanning, kaiser, type WindowOptions } from "./windows.js";
