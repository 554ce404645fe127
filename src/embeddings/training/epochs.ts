// The outer loop of training: epochs, blocks, and slices short enough to stay responsive.
import { NdError } from "../../errors.js";
import type { CountedCorpus } from "../corpus/blocks.js";
import type { Settings } from "./options.js";
import { type Monitor, SLICE_MS } from "./progress.js";
import type { Trainer } from "./trainer.js";

/** The last rate, as a share of the first. */
const FINAL_RATE = 0.004;
/** Guessing scores ln 2 on each prediction. A model that does twice as badly over an epoch is not learning. */
const DIVERGED_LOSS = 2 * Math.LN2;

export function divergedError({ learningRate }: Settings): NdError {
  return new NdError("diverged", `training diverged at a learning rate of ${learningRate}; try a lower one`);
}

/** Returns the mean loss of a prediction in each epoch. */
export async function runEpochs(
  trainer: Trainer,
  corpus: CountedCorpus,
  rowOfId: Int32Array,
  settings: Settings,
  monitor: Monitor,
): Promise<number[]> {
  const { epochs, learningRate } = settings;
  const rateAt = (fraction: number): number => learningRate * (1 - (1 - FINAL_RATE) * fraction);
  const losses: number[] = [];
  let sliceRounds = 1;
  monitor.beginTraining(0);
  for (let epoch = 0; epoch < epochs; epoch++) {
    const fractionAt = (tokens: number): number => (epoch + Math.min(tokens / corpus.tokens, 1)) / epochs;
    let tokens = 0;
    let blockNumber = 0;
    let loss = 0;
    trainer.lossTotals = [0, 0];
    for await (const block of corpus.blocks()) {
      const rounds = trainer.load(block, rowOfId, epoch, blockNumber++);
      const [first, last] = [rateAt(fractionAt(tokens)), rateAt(fractionAt(tokens + block.length))];
      let round = 0;
      do {
        const count = Math.min(sliceRounds, rounds - round);
        const start = performance.now();
        trainer.run(round, count, first, last);
        sliceRounds = Math.max(
          1,
          Math.min(2 * sliceRounds, 4096, Math.floor((count * SLICE_MS) / (performance.now() - start + 0.001))),
        );
        round += count;
        const [sum, predictions] = trainer.lossTotals;
        loss = predictions > 0 ? sum / predictions : 0;
        if (loss > DIVERGED_LOSS) throw divergedError(settings);
        const done = tokens + block.length * (round < rounds ? round / rounds : 1);
        await monitor.trained(epoch + 1, fractionAt(done), corpus.words * epochs, loss);
      } while (round < rounds);
      tokens += block.length;
    }
    losses.push(loss);
  }
  return losses;
}
