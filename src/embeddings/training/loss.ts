// The loss of the epoch in hand, and whether it shows that training has diverged.
import { divergedError } from "./settings.js";
import { type State, startOfEpoch } from "./state.js";

/** Guessing scores ln 2 on each prediction. A model that does twice as badly over an epoch is not learning. */
const DIVERGED_LOSS = 2 * Math.LN2;
/** But a trained model may be confidently wrong about new text, so up to this rate its loss is not held against it. */
const MODEST_RATE = 0.1;

/** Of a prediction in this epoch so far. */
export function meanLoss({ position: { loss, predictions } }: State): number {
  return predictions > 0 ? loss / predictions : 0;
}

export function checkLoss(state: State): void {
  const { learningRate } = state.settings;
  const isContinued = state.losses.length > state.position.epoch;
  if (isContinued && learningRate <= MODEST_RATE) return;
  if (meanLoss(state) > DIVERGED_LOSS) throw divergedError(learningRate);
}

/** Records the epoch's loss, and moves the position to the next. */
export function endEpoch(state: State): void {
  state.losses.push(meanLoss(state));
  state.position = startOfEpoch(state.position.epoch + 1);
}
