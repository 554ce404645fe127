// The outer loop of training: epochs and blocks.

import { zeros } from "../../ndarray/create.js";
import { BLOCK_CAPACITY, type CountedCorpus } from "../corpus/blocks.js";
import { BlockTrainer, purposeFor } from "./block-trainer.js";
import { Course } from "./course.js";
import { Plan } from "./plan.js";
import type { Monitor } from "./progress.js";
import { type State, startOfEpoch } from "./state.js";
import { RowMapper } from "./vocabulary.js";

/** Trains from the state's position, which is kept current, to the end. Yields after each epoch. */
export async function* runEpochs(state: State, corpus: CountedCorpus, monitor: Monitor): AsyncIterable<void> {
  const { epochs } = state.settings;
  const { purpose, boost } = purposeFor(state.settings, corpus.words);
  const course = new Course(state, boost);
  const fractionAt = (tokens: number): number => (state.position.epoch + Math.min(tokens / corpus.tokens, 1)) / epochs;
  using mapper = await monitor.run(RowMapper.of(corpus, state.vocabulary));
  using plan = await monitor.run(Plan.of(state, purpose));
  // For a million words, the plan's last step is a whole turn's work.
  await monitor.letEventsThrough();
  using rows = zeros(BLOCK_CAPACITY, { dtype: "int32" });
  using trainer = new BlockTrainer(state.settings, plan);

  async function trainBlock(block: Int32Array, tokensBefore: number): Promise<void> {
    const { position } = state;
    const { length } = block;
    const place = [state.losses.length, position.block];
    const rates = [tokensBefore, tokensBefore + length].map((tokens) => course.rateAt(fractionAt(tokens)));
    mapper.map(block, rows);
    for (const share of trainer.train({ rows, length, place, rates }, position)) {
      course.checkLoss();
      const fraction = fractionAt(tokensBefore + length * share);
      await monitor.trained(position.epoch + 1, fraction, corpus.words * epochs, course.meanLoss());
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
    state.losses.push(course.meanLoss());
    state.position = startOfEpoch(state.position.epoch + 1);
    yield;
  }
}
