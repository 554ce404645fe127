// Training on a block, round by round, on all threads.
//
// The block's selected words are cut into one stretch for each lane, and a round takes the next `LANE_WORDS` of every
// stretch. Lanes are thus far apart in the text, and seldom want the same rare rows.
import { LANE_WORDS, Setting } from "../abi/training";
import { collapseProxy } from "../averaging/collapse";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, threadCount } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { createLearner, Learner } from "./learner";
import { TrainingPlan } from "./plan";
import { deriveStream } from "./random";

/** Without proxies a chunk takes several rounds of its lane, over which it pays to have copies of the hot rows. */
const MOST_CHUNK_ROUNDS: u32 = 16;
/** A thread that finishes first waits for half a chunk on average. */
const CHUNKS_PER_THREAD: u32 = 8;
/** A chunk has a hot row for each so many of its words: about those that it uses several times. */
const WORDS_PER_HOT_WORD: u32 = 32;
const WORDS_PER_HOT_NODE: u32 = 8;
/** Only the very top of a tree is often in two threads' hands at once. */
const NODES_PER_HOT_NODE: u32 = 64;

@unmanaged
class Job {
  plan: TrainingPlan;
  words: usize;
  wordCount: u32;
  firstRound: u32;
  endRound: u32;
  chunkRounds: u32;
  stream: u64;
  firstRate: f64;
  lastRate: f64;
  /** How many threads write to the tables themselves. */
  hogwildThreads: u32;
  /** For each chunk, its loss and its predictions. */
  chunkTotals: usize;
  totals: usize;
}

function chooseHotRows(learner: Learner, words: u32): void {
  const plan = learner.plan;
  const commonWords = min(plan.get(Setting.CommonWords), words / WORDS_PER_HOT_WORD);
  if (plan.get(Setting.Window)) learner.input.setHotRows(0, commonWords);
  if (plan.get(Setting.Paths)) {
    const nodes = plan.get(Setting.TreeNodes);
    const topNodes = min(nodes / NODES_PER_HOT_NODE, words / WORDS_PER_HOT_NODE);
    learner.output.setHotRows(nodes - topNodes, topNodes);
  } else {
    learner.output.setHotRows(0, commonWords);
  }
}

function trainLane(context: usize, chunk: u32): void {
  const job = changetype<Job>(context);
  const lanes = job.plan.get(Setting.Lanes);
  const lane = chunk % lanes;
  const stretch = piecesOf(job.wordCount, lanes);
  const round = job.firstRound + (chunk / lanes) * job.chunkRounds;
  const done = round * LANE_WORDS;
  const start = lane * stretch + done;
  const rounds = min(job.chunkRounds, job.endRound - round);
  const end = min(start + min(rounds * LANE_WORDS, stretch - done), job.wordCount);
  const totals = job.chunkTotals + chunk * 16;
  v128.store(totals, f64x2.splat(0));
  if (start >= end) return;

  const learner = createLearner(job.plan, job.words, job.wordCount, start, end, deriveStream(job.stream, start), lane);
  chooseHotRows(learner, end - start);
  if (job.hogwildThreads > 1) {
    learner.input.takeHotRows();
    learner.output.takeHotRows();
  }
  const slope = (job.lastRate - job.firstRate) / stretch;
  learner.learn(job.firstRate + slope * done, slope);
  if (job.hogwildThreads > 1) {
    learner.input.putHotRowsBack(job.hogwildThreads);
    learner.output.putHotRowsBack(job.hogwildThreads);
  }
  v128.store(totals, f64x2(learner.step.loss(), learner.step.predictions));
}

function runRounds(job: Job, rounds: u32): void {
  if (rounds === 0) return;
  const lanes = job.plan.get(Setting.Lanes);
  const chunksPerLane = max(piecesOf(rounds, MOST_CHUNK_ROUNDS), piecesOf(threadCount() * CHUNKS_PER_THREAD, lanes));
  job.chunkRounds = piecesOf(rounds, chunksPerLane);
  job.endRound = job.firstRound + rounds;
  const chunks = piecesOf(rounds, job.chunkRounds) * lanes;
  forEachChunk(trainLane, changetype<usize>(job), chunks, true);
  const totals = job.totals;
  for (let chunk: u32 = 0; chunk < chunks; chunk++) {
    v128.store(totals, f64x2.add(v128.load(totals), v128.load(job.chunkTotals + chunk * 16)));
  }
  job.firstRound += rounds;
}

export function roundsFor(address: usize, wordCount: u32): u32 {
  return wordCount ? piecesOf(wordCount, changetype<TrainingPlan>(address).get(Setting.Lanes) * LANE_WORDS) : 0;
}

/**
 * Runs some of the rounds of a block of `wordCount` selected words, over which the rate falls from `firstRate` to
 * `lastRate`. Without proxies the lanes write to the tables with no locks. With them every round ends in a collapse,
 * and the result depends neither on the threads nor on how the rounds are shared between calls. The loss and the
 * number of predictions are added to the two float64 at `totals`.
 */
export function trainRounds(
  address: usize,
  words: usize,
  wordCount: u32,
  firstRound: u32,
  rounds: u32,
  stream: u64,
  firstRate: f64,
  lastRate: f64,
  totals: usize,
): void {
  const mark = scratchMark();
  const plan = changetype<TrainingPlan>(address);
  const job = scratchRecord<Job>();
  job.plan = plan;
  job.words = words;
  job.wordCount = wordCount;
  job.firstRound = firstRound;
  job.stream = stream;
  job.firstRate = firstRate;
  job.lastRate = lastRate;
  job.hogwildThreads = plan.get(Setting.OutputProxy) ? 0 : threadCount();
  job.totals = totals;
  job.chunkTotals = scratch(rounds * plan.get(Setting.Lanes) * 16);
  if (plan.get(Setting.InputProxy)) {
    for (; rounds > 0; rounds--) {
      runRounds(job, 1);
      collapseProxy(plan.get(Setting.InputProxy));
      collapseProxy(plan.get(Setting.OutputProxy));
      if (plan.get(Setting.DocumentsProxy)) collapseProxy(plan.get(Setting.DocumentsProxy));
    }
  } else {
    runRounds(job, rounds);
  }
  releaseScratch(mark);
}
