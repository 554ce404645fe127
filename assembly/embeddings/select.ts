// Subsampling a block. A token's random number follows from its position, so its chunks can run at once.
import { Mark, Selected, Setting } from "../abi/training";
import { moveBytes } from "../copy/copy";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { selectedField, TrainingPlan, writeSelected } from "./plan";
import { GOLDEN_STEP, scramble } from "./random";

const CHUNK_TOKENS: u32 = 8192;
const RECORD_BYTES: u32 = Selected.Words * 4;

/** How a chunk ended. A sentence is named by the position after its mark, and by zero if that is in an earlier chunk. */
@unmanaged
class Outcome {
  kept: u32;
  mark: i32;
  sentence: u32;
}

@unmanaged
class Job {
  chances: usize;
  tokens: usize;
  count: u32;
  selected: usize;
  stream: u64;
  outcomes: usize;

  @inline outcomeOf(chunk: u32): Outcome {
    return changetype<Outcome>(this.outcomes + chunk * offsetof<Outcome>());
  }
}

/** Writes a chunk's records where they would start if every token before it were kept. */
function selectChunk(context: usize, chunk: u32): void {
  const job = changetype<Job>(context);
  const chances = job.chances;
  const tokens = job.tokens;
  const selected = job.selected;
  const start = chunk * CHUNK_TOKENS;
  const end = min(start + CHUNK_TOKENS, job.count);
  let stream = job.stream + u64(start) * GOLDEN_STEP;
  let to = start;
  let sentence: u32 = 0;
  let mark: i32 = Mark.Sentence;
  for (let position = start; position < end; position++) {
    const token = load<i32>(tokens + position * 4);
    stream += GOLDEN_STEP;
    if (token <= Mark.Sentence) {
      sentence = position + 1;
      mark = token;
    }
    // Whether a word stays cannot be predicted, so every token is written and only the count depends on it.
    writeSelected(selected, to, token, mark, sentence);
    to += u32(token >= 0) & u32(u32(scramble(stream)) <= load<u32>(chances + (token & ~(token >> 31)) * 4));
  }
  const outcome = job.outcomeOf(chunk);
  outcome.kept = to - start;
  outcome.mark = mark;
  outcome.sentence = sentence;
}

/**
 * Writes a `Selected` record for each word of `count` tokens that subsampling keeps, and returns how many there are.
 * `selected` has room for one for every token.
 */
export function selectWords(plan: usize, tokens: usize, count: u32, selected: usize, stream: u64): u32 {
  if (count === 0) return 0;
  const released = scratchMark();
  const chunks = piecesOf(count, CHUNK_TOKENS);
  const job = scratchRecord<Job>();
  job.chances = changetype<TrainingPlan>(plan).get(Setting.KeepChances);
  job.tokens = tokens;
  job.count = count;
  job.selected = selected;
  job.stream = stream;
  job.outcomes = scratch(chunks * offsetof<Outcome>());
  forEachChunk(selectChunk, changetype<usize>(job), chunks, true);

  let last = job.outcomeOf(0);
  let kept = last.kept;
  for (let chunk: u32 = 1; chunk < chunks; chunk++) {
    const outcome = job.outcomeOf(chunk);
    const end = kept + outcome.kept;
    moveBytes(
      selected + kept * RECORD_BYTES,
      selected + chunk * CHUNK_TOKENS * RECORD_BYTES,
      outcome.kept * RECORD_BYTES,
    );
    for (; kept < end && selectedField(selected, kept, Selected.Sentence) === 0; kept++) {
      writeSelected(selected, kept, selectedField(selected, kept, Selected.Row), last.mark, last.sentence);
    }
    kept = end;
    if (outcome.sentence) last = outcome;
  }
  releaseScratch(released);
  return kept;
}
