// Vectors for new documents: the training loop with an inference vector, so that no table changes.
import { Mark, Selected, Setting } from "../abi/training";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { createLearner } from "./learner";
import { TrainingPlan, writeSelected } from "./plan";
import { deriveStream } from "./random";
import { selectWords } from "./select";

@unmanaged
class Job {
  plan: TrainingPlan;
  rows: usize;
  starts: usize;
  vectors: usize;
  epochs: u32;
  rate: f64;
  stream: u64;
}

@unmanaged
class Text {
  job: Job;
  rows: usize;
  length: u32;
  vector: usize;
  stream: u64;
}

function inferEpoch(context: usize, epoch: u32): void {
  const text = changetype<Text>(context);
  const job = text.job;
  const stream = deriveStream(text.stream, epoch);
  const words = scratch(u64(text.length) * Selected.Words * 4);
  let count = selectWords(changetype<usize>(job.plan), text.rows, text.length, words, stream);
  // A short text of common words would otherwise often teach nothing.
  if (count === 0) {
    for (; count < text.length; count++)
      writeSelected(words, count, load<u32>(text.rows + count * 4), Mark.Sentence, 0);
  }
  const learner = createLearner(job.plan, words, count, 0, count, deriveStream(stream, 0), 0);
  learner.inferred = text.vector;
  learner.step.learns = false;
  learner.learn((job.rate * f64(job.epochs - epoch)) / job.epochs, 0);
}

function inferText(context: usize, index: u32): void {
  const job = changetype<Job>(context);
  const start = load<u32>(job.starts + index * 4);
  const text = scratchRecord<Text>();
  text.job = job;
  text.rows = job.rows + start * 4;
  text.length = load<u32>(job.starts + index * 4, 4) - start;
  text.vector = job.vectors + index * job.plan.get(Setting.Dim) * 4;
  // Random numbers come from the words alone, so a text gives the same vector wherever it stands in a list.
  text.stream = job.stream;
  for (let word: u32 = 0; word < text.length; word++)
    text.stream = deriveStream(text.stream, load<u32>(text.rows + word * 4));
  forEachChunk(inferEpoch, changetype<usize>(text), job.epochs, false);
}

/**
 * Trains row `i` of `vectors` on text `i`, whose vocabulary rows run from `starts[i]` to `starts[i + 1]` in `rows` and
 * are one at least. The plan has documents and no proxies, and with `SkipGram` a window of zero.
 */
export function inferDocuments(
  plan: usize,
  rows: usize,
  starts: usize,
  texts: u32,
  vectors: usize,
  epochs: u32,
  rate: f64,
  stream: u64,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Job>();
  job.plan = changetype<TrainingPlan>(plan);
  job.rows = rows;
  job.starts = starts;
  job.vectors = vectors;
  job.epochs = epochs;
  job.rate = rate;
  job.stream = stream;
  forEachChunk(inferText, changetype<usize>(job), texts, true);
  releaseScratch(mark);
}
