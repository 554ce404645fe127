// Training on one block of rows, in slices short enough to stay responsive.
import { Selected } from "../../../assembly/abi/training.js";
import { type Kernels, training } from "../../../build/modules/training.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { kernelsOf, plainKernelsOf } from "../../runtime/runtime.js";
import { BLOCK_CAPACITY } from "../corpus/blocks.js";
import { MAX_LANES, type Mode, type TrainingPlan } from "./plan.js";
import { SLICE_MS } from "./progress.js";
import type { Settings } from "./settings.js";
import type { Position } from "./state.js";
import { Stream, streamOf } from "./streams.js";

/** Averaging divides a shared row's step among the lanes, and a small corpus has too few rounds to make up for it. */
const WORDS_PER_AVERAGED_LANE = 250_000;

/** How a text of so many words is trained on, and what its rate is multiplied by for that. */
export function modeFor({ deterministic }: Settings, words: number): { mode: Mode; rateScale: number } {
  if (!deterministic) return { mode: "hogwild", rateScale: 1 };
  const averagedLanes = Math.min(Math.ceil(words / WORDS_PER_AVERAGED_LANE), MAX_LANES);
  // Twice the rate makes up for averaging over all the lanes, so that a rate means the same in both modes.
  return { mode: { averagedLanes }, rateScale: 1 + (averagedLanes - 1) / (MAX_LANES - 1) };
}

/** How many rounds should fill a slice, given how long the last few took. */
function nextSliceRounds(rounds: number, milliseconds: number): number {
  return Math.max(1, Math.min(2 * rounds, Math.floor((rounds * SLICE_MS) / (milliseconds + 0.001))));
}

export interface Block {
  /** Its first `length` elements, at most `BLOCK_CAPACITY`, are the vocabulary's rows and marks, as int32. */
  rows: NDArray;
  length: number;
  /** What tells it from every other block of the run, and so gives it random streams of its own. */
  place: readonly number[];
  /** At its start and at its end. */
  rates: readonly number[];
}

export class BlockTrainer {
  private readonly words: NDArray;
  private readonly totals: NDArray;
  private sliceRounds = 1;

  constructor(
    private readonly settings: Settings,
    private readonly plan: TrainingPlan,
  ) {
    [this.words, this.totals] = scope(() => [zeros(BLOCK_CAPACITY * Selected.Words, { dtype: "uint32" }), zeros(2)]);
  }

  /** Goes on from the position's round, and keeps that and its loss current. After each slice it yields the share done. */
  *train({ rows, length, place, rates: [first, last] }: Block, position: Position): Iterable<number> {
    const { plan, words, totals } = this;
    const [windows, subsampling] = [Stream.Windows, Stream.Subsampling].map((use) =>
      streamOf(this.settings.seed, use, ...place),
    );
    const count = this.kernels.selectWords(plan.address, rows.address, length, words.address, subsampling);
    const rounds = this.kernels.roundsFor(plan.address, count);
    do {
      const slice = Math.max(0, Math.min(this.sliceRounds, rounds - position.round));
      const start = performance.now();
      (totals.elements as Float64Array).set([position.loss, position.predictions]);
      this.kernels.trainRounds(
        plan.address,
        words.address,
        count,
        position.round,
        slice,
        windows,
        first,
        last,
        totals.address,
      );
      if (slice === this.sliceRounds) this.sliceRounds = nextSliceRounds(slice, performance.now() - start);
      [position.loss, position.predictions] = totals.elements as Float64Array;
      position.round += slice;
      yield position.round < rounds ? position.round / rounds : 1;
    } while (position.round < rounds);
    position.block++;
    position.round = 0;
  }

  [Symbol.dispose](): void {
    this.words.dispose();
    this.totals.dispose();
  }

  /** Asked for at each call, since the runtime may be shut down during a pause. */
  private get kernels(): Kernels {
    return this.settings.deterministic ? plainKernelsOf(training) : kernelsOf(training);
  }
}
