import { engine } from "../../runtime/runtime.js";

/** The uses of randomness. Each has streams of its own, so none depends on how much another has drawn. */
export const enum Stream {
  Noise,
  Subsampling,
  Windows,
  Inference,
}

/** The random stream for a use at one place in a run, such as an epoch and a block. */
export function streamOf(seed: number, use: Stream, ...place: number[]): bigint {
  return [use, ...place].reduce((stream, name) => engine().kernels.deriveStream(stream, name), BigInt(seed));
}
