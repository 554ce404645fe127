import { TYPES } from "../../dtype.js";
import { NdError, showBytes } from "../../errors.js";
import { packedLayout } from "../../layout/layout.js";
import { zeros } from "../../ndarray/create.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { engine } from "../../runtime/runtime.js";
import type { Settings } from "./options.js";
import { Stream, streamOf } from "./streams.js";

/** What training learns: float32, a row for each word. */
export interface Tables {
  readonly input: NDArray;
  /** With hierarchical softmax its rows are the tree's inner nodes. */
  readonly output: NDArray;
}

/** Call inside a scope. Input rows start as noise, and output rows as zeros. */
export function createTables(size: number, { dim, seed }: Settings): Tables {
  try {
    const input = NDArray.allocate(TYPES.float32, packedLayout([size, dim]));
    const output = zeros([size, dim], { dtype: "float32" });
    engine().kernels.fillWithNoise(input.address, input.size, dim, streamOf(seed, Stream.Words));
    return { input, output };
  } catch (cause) {
    if (!(cause instanceof NdError && cause.code === "out_of_memory")) throw cause;
    const need = `two tables of ${size} words by ${dim} dimensions take ${showBytes(8 * size * dim)}`;
    const room = `there is at most ${showBytes(engine().machine.maxMemory)}`;
    throw new NdError("out_of_memory", `train: out of memory: ${need}, and ${room}; lower dim or raise minCount`, {
      cause,
    });
  }
}
