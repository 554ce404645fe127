// The outer loop of training: epochs and blocks.

import { zeros } from "../../ndarray/create.js";
import { BLOCK_CAPACITY, type CountedCorpus } from "../corpus/blocks.js";
import { BlockTrainer, modeFor } from "./block-trainer.js";
import { checkLoss, endEpoch, meanLoss } from "./loss.js";
import { TrainingPlan } from "./plan.js";
import type { Monitor } from "./progress.js";
import { RowMapper } from "./row-mapper.js";
import { learningRateAt } from "./settings.js";
import type { State } from "./state.js";

/** Trains from the state's position, which is kept current, to the end. Yields after each epoch. */
export async function* runEpochs(state: State, corpus: CountedCorpus, monitor: Monitor): AsyncIterable<void> {
  const { epochs } = state.settings;
  const { mode, rateScale } = modeFor(state.settings, corpus.words);
  const firstRate = state.settings.learningRate * rateScale;
  const fractionAt = (tokens: number): number => (state.position.epoch + Math.min(tokens / corpus.tokens, 1)) / epochs;
  using mapper = await monitor.run(RowMapper.of(corpus, state.vocabulary));
  using plan = await monitor.run(TrainingPlan.of(state, mode));
  // With a vocabulary of a million, the plan's last step has held the event loop for long enough.
  await monitor.letEventsThrough();
  using rows = zeros(BLOCK_CAPACITY, { dtype: "int32" });
  using trainer = new BlockTrainer(state.settings, plan);

  async function trainBlock(block: Int32Array, tokensBefore: number): Promise<void> {
    const { position } = state;
    const { length } = block;
    const place = [state.losses.length, position.block];
    const rates = [tokensBefore, tokensBefore + length].map((tokens) => learningRateAt(firstRate, fractionAt(tokens)));
    mapper.map(block, rows);
    for (const share of trainer.train({ rows, length, place, rates }, position)) {
      checkLoss(state);
      const fraction = fractionAt(tokensBefore + length * share);
      await monitor.trained(position.epoch + 1, fraction, corpus.words * epochs, meanLoss(state));
    }
  }

  while (state.position.epoch < epochs) {
    let tokens = 0;
    let number = 0;
    for await (const block of corpus.blocks()) {
      if (number++ === state.position.block) await trainBlock(block, tokens);
      else await monitor.letEventsThrough();
      tokens += block.length;
    }
    endEpoch(state);
    yield;
  }
}
