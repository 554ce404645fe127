// Training on a block, round by round, on all threads.
//
// The block's selected words are cut into one stretch for each lane, and a round takes the next `LANE_WORDS` of every
// stretch. Lanes are thus far apart in the text, and seldom want the same rare rows.
import { LANE_WORDS, Setting } from "../abi/training";
import { collapseProxy } from "../averaging/collapse";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, threadCount } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { createLearner } from "./learner";
import { TrainingPlan } from "./plan";
import { deriveStream } from "./random";

@unmanaged
class Job {
  plan: TrainingPlan;
  words: usize;
  wordCount: u32;
  firstRound: u32;
  stream: u64;
  firstRate: f64;
  lastRate: f64;
  sharesTree: bool;
  /** For each chunk, its loss and its predictions. */
  chunkTotals: usize;
  totals: usize;
}

function trainLane(context: usize, chunk: u32): void {
  const job = changetype<Job>(context);
  const lanes = job.plan.get(Setting.Lanes);
  const lane = chunk % lanes;
  const stretch = piecesOf(job.wordCount, lanes);
  const done = (job.firstRound + chunk / lanes) * LANE_WORDS;
  const start = lane * stretch + done;
  const end = min(start + min<u32>(LANE_WORDS, stretch - done), job.wordCount);

  const learner = createLearner(job.plan, job.words, job.wordCount, deriveStream(job.stream, start), lane);
  learner.step.rate = job.firstRate + ((job.lastRate - job.firstRate) * done) / stretch;
  if (job.sharesTree) learner.takeTreeTop();
  learner.learn(start, end);
  if (job.sharesTree) learner.putTreeTopBack();
  v128.store(job.chunkTotals + chunk * 16, f64x2(learner.step.loss(), learner.step.predictions));
}

function runRounds(job: Job, rounds: u32): void {
  const chunks = rounds * job.plan.get(Setting.Lanes);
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
  job.sharesTree = plan.get(Setting.Tree) !== 0 && !plan.get(Setting.OutputProxy) && threadCount() > 1;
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
