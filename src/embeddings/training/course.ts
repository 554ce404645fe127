// The course of a run: how its rate falls, and what its loss says.
import { divergedError } from "./settings.js";
import type { State } from "./state.js";

/** The last rate, as a share of the first. */
const FINAL_RATE = 0.004;
/** Guessing scores ln 2 on each prediction. A model that does twice as badly over an epoch is not learning. */
const DIVERGED_LOSS = 2 * Math.LN2;
/** But a trained model may be confidently wrong about new text, so up to this rate its loss is not held against it. */
const MODEST_RATE = 0.1;

export class Course {
  private readonly firstRate: number;
  private readonly worstLoss: number;

  /** `boost` multiplies the rate, to make up for merging. */
  constructor(
    private readonly state: State,
    boost: number,
  ) {
    const { learningRate } = state.settings;
    const isContinued = state.losses.length > state.position.epoch;
    this.firstRate = learningRate * boost;
    this.worstLoss = isContinued && learningRate <= MODEST_RATE ? Infinity : DIVERGED_LOSS;
  }

  /** `fraction` is the share of the whole run that is done. */
  rateAt(fraction: number): number {
    return this.firstRate * (1 - (1 - FINAL_RATE) * fraction);
  }

  /** Of a prediction in this epoch so far. */
  meanLoss(): number {
    const { loss, predictions } = this.state.position;
    return predictions > 0 ? loss / predictions : 0;
  }

  checkLoss(): void {
    if (this.meanLoss() > this.worstLoss) throw divergedError(this.state.settings.learningRate);
  }
}
