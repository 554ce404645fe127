// The outer loop of training on a queue: epochs, and rounds of one job for each shard.

import { checkLoss, endEpoch, meanLoss } from "../embeddings/training/loss.js";
import type { Monitor } from "../embeddings/training/progress.js";
import { learningRateAt } from "../embeddings/training/settings.js";
import type { State } from "../embeddings/training/state.js";
import type { Sharding } from "../embeddings/training/vocabulary.js";
import { within } from "./connection.js";
import type { Dispatcher, Job } from "./dispatcher.js";
import { Merger, type Score } from "./merger.js";
import { Schedule } from "./schedule.js";
import type { Spool } from "./spool.js";

const REPORT_MS = 50;
/** Changes that agree count once, so a common row learns less than it would alone. Many shards get this much more rate. */
const MOST_EXTRA_RATE = 1;

export interface Text {
  readonly spool: Spool;
  /** The vocabulary's row for each id in the spool, or `Mark.Rare`. */
  readonly rowOfId: Int32Array;
}

/**
 * Trains from the state's position to the end, and yields after each epoch. The position's `block` is the next round.
 * The tables change only at the end of a round, together with the position, so the state can be saved at any time.
 */
export async function* runRounds(
  state: State,
  { spool, rowOfId }: Text,
  dispatcher: Dispatcher,
  monitor: Monitor,
): AsyncIterable<void> {
  const { epochs, seed } = state.settings;
  const sharding = state.corpus.sharding as Sharding;
  const firstRate = state.settings.learningRate * (1 + MOST_EXTRA_RATE * (1 - 1 / sharding.shards));
  using merger = new Merger(state, rowOfId, sharding.shards);
  let isOver = false;

  async function trainRound(schedule: Schedule): Promise<void> {
    const { position } = state;
    const { epoch, block: round } = position;
    const [before, after] = [round, round + 1].map((edge) => (epoch + schedule.shareBefore(edge)) / epochs);
    const jobs: Job[] = [];
    const report = (): Promise<void> | undefined => {
      const done = jobs.reduce((sum, { progress }) => sum + progress, 0) / sharding.shards;
      return monitor.trained(epoch + 1, before + (after - before) * done, state.corpus.words * epochs, meanLoss(state));
    };
    const reportingUntil = async <T>(work: Promise<T>): Promise<T> => {
      const settled = work.then(() => true);
      while (!(await within(REPORT_MS, settled))) await report();
      return work;
    };

    const scores: Promise<Score | undefined>[] = [];
    for (let shard = 0; shard < sharding.shards; shard++) {
      const cut = merger.cut(spool.read(schedule.rangesOf(round, shard)), {
        place: [state.losses.length, round, shard],
        rates: [learningRateAt(firstRate, before), learningRateAt(firstRate, after)],
      });
      if (cut === undefined) continue;
      const { task, rows } = cut;
      const job = dispatcher.add("train", task);
      const score = job.result.then((result) => (isOver ? undefined : merger.receive(shard, rows, result)));
      score.catch(() => {});
      jobs.push(job);
      scores.push(score);
      // A worker can start on this one while the next is cut.
      await reportingUntil(job.added);
    }
    const received = await reportingUntil(Promise.all(scores));
    merger.merge();
    for (const { loss, predictions } of received as Score[]) {
      position.loss += loss;
      position.predictions += predictions;
    }
    position.block++;
    checkLoss(state);
    await monitor.trained(epoch + 1, after, state.corpus.words * epochs, meanLoss(state));
  }

  try {
    while (state.position.epoch < epochs) {
      const schedule = new Schedule(sharding, spool.segments, seed, state.position.epoch);
      while (state.position.block < sharding.rounds) await trainRound(schedule);
      endEpoch(state);
      yield;
    }
  } finally {
    isOver = true;
  }
}
