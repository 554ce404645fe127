// The outer loop of training: epochs, blocks, and slices short enough to stay responsive.

import { Selected } from "../../../assembly/abi/training.js";
import { training } from "../../../build/modules/training.js";
import { zeros } from "../../ndarray/create.js";
import { kernelsOf, plainKernelsOf } from "../../runtime/runtime.js";
import { BLOCK_CAPACITY, type CountedCorpus } from "../corpus/blocks.js";
import { MAX_LANES, Plan } from "./plan.js";
import { type Monitor, SLICE_MS } from "./progress.js";
import { divergedError } from "./settings.js";
import { type State, startOfEpoch } from "./state.js";
import { Stream, streamOf } from "./streams.js";
import { RowMapper } from "./vocabulary.js";

/** The last rate, as a share of the first. */
const FINAL_RATE = 0.004;
/** Guessing scores ln 2 on each prediction. A model that does twice as badly over an epoch is not learning. */
const DIVERGED_LOSS = 2 * Math.LN2;
/** But a trained model may be confidently wrong about new text, so up to this rate its loss is not held against it. */
const MODEST_RATE = 0.1;
/** Averaging divides a shared row's step among the lanes, and a small corpus has too few rounds to make up for it. */
const WORDS_PER_AVERAGED_LANE = 250_000;

/** How many rounds should fill a slice, given how long the last few took. */
function nextSliceRounds(rounds: number, milliseconds: number): number {
  return Math.max(1, Math.min(2 * rounds, Math.floor((rounds * SLICE_MS) / (milliseconds + 0.001))));
}

function meanLoss({ position }: State): number {
  return position.predictions > 0 ? position.loss / position.predictions : 0;
}

/** Trains from the state's position, which is kept current, to the end. Yields after each epoch. */
export async function* runEpochs(state: State, corpus: CountedCorpus, monitor: Monitor): AsyncIterable<void> {
  const { epochs, learningRate, seed, deterministic } = state.settings;
  const averagedLanes = Math.min(Math.ceil(corpus.words / WORDS_PER_AVERAGED_LANE), MAX_LANES);
  // Twice the rate makes up for averaging over all the lanes, so that a rate means the same in both modes.
  const firstRate = deterministic ? learningRate * (1 + (averagedLanes - 1) / (MAX_LANES - 1)) : learningRate;
  const rateAt = (fraction: number): number => firstRate * (1 - (1 - FINAL_RATE) * fraction);
  const fractionAt = (tokens: number): number => (state.position.epoch + Math.min(tokens / corpus.tokens, 1)) / epochs;
  const isContinued = state.losses.length > state.position.epoch;
  const worstLoss = isContinued && learningRate <= MODEST_RATE ? Infinity : DIVERGED_LOSS;
  const mapper = await monitor.run(RowMapper.of(corpus, state.vocabulary));
  using plan = await monitor.run(Plan.of(state, deterministic ? { averagedLanes } : "racing"));
  // For a million words, the plan's last step is a whole turn's work.
  await monitor.letEventsThrough();
  using rows = zeros(BLOCK_CAPACITY, { dtype: "int32" });
  using words = zeros(BLOCK_CAPACITY * Selected.Words, { dtype: "uint32" });
  using totals = zeros(2);
  let sliceRounds = 1;
  // Asked for at each call, since the runtime may be shut down during a pause.
  const kernelsNow = () => (deterministic ? plainKernelsOf(training) : kernelsOf(training));

  async function trainBlock(block: Int32Array, tokensBefore: number): Promise<void> {
    const { position } = state;
    const place = [state.losses.length, position.block];
    const stream = streamOf(seed, Stream.Windows, ...place);
    mapper.map(block, rows.data as Int32Array);
    const count = kernelsNow().selectWords(
      plan.address,
      rows.address,
      block.length,
      words.address,
      streamOf(seed, Stream.Subsampling, ...place),
    );
    const rounds = kernelsNow().roundsFor(plan.address, count);
    const [first, last] = [tokensBefore, tokensBefore + block.length].map((tokens) => rateAt(fractionAt(tokens)));
    do {
      const slice = Math.max(0, Math.min(sliceRounds, rounds - position.round));
      const start = performance.now();
      (totals.data as Float64Array).set([position.loss, position.predictions]);
      kernelsNow().trainRounds(
        plan.address,
        words.address,
        count,
        position.round,
        slice,
        stream,
        first,
        last,
        totals.address,
      );
      if (slice === sliceRounds) sliceRounds = nextSliceRounds(slice, performance.now() - start);
      [position.loss, position.predictions] = totals.data as Float64Array;
      position.round += slice;
      if (meanLoss(state) > worstLoss) throw divergedError(learningRate);
      const done = tokensBefore + block.length * (position.round < rounds ? position.round / rounds : 1);
      await monitor.trained(position.epoch + 1, fractionAt(done), corpus.words * epochs, meanLoss(state));
    } while (position.round < rounds);
    position.block++;
    position.round = 0;
  }

  while (state.position.epoch < epochs) {
    let tokens = 0;
    let number = 0;
    for await (const block of corpus.blocks()) {
      if (number++ === state.position.block) await trainBlock(block, tokens);
      else await monitor.letEventsThrough();
      tokens += block.length;
    }
    state.losses.push(meanLoss(state));
    state.position = startOfEpoch(state.position.epoch + 1);
    yield;
  }
}
