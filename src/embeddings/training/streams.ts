import { training } from "../../../build/modules/training.js";
import { plainKernelsOf } from "../../runtime/runtime.js";

/** The uses of randomness. Each has streams of its own, so none depends on how much another has drawn. */
export const enum Stream {
  Noise,
  Subsampling,
  Windows,
  Inference,
  Shards,
}

/** The random stream for a use at one place in a run, such as an epoch and a block. */
export function streamOf(seed: number, use: Stream, ...place: number[]): bigint {
  return [use, ...place].reduce((stream, name) => plainKernelsOf(training).deriveStream(stream, name), BigInt(seed));
}

/** What the kernels add to a stream for each draw: `GOLDEN_STEP` in assembly/embeddings/random.ts. */
const DRAW_STEP = 0x9e3779b97f4a7c15n;

/** A stream as it stands after so many draws. */
export function afterDraws(stream: bigint, draws: number): bigint {
  return BigInt.asUintN(64, stream + BigInt(draws) * DRAW_STEP);
}
