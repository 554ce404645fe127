// The sentence loop: one thread's pass over a run of positions in a list of `Selected` records.
import { Architecture, Mark, Selected, Setting } from "../abi/training";
import { takeContextStep, takeSteps } from "../aggregates/step";
import { Step } from "../aggregates/step-record";
import { scratch, scratchRecord } from "../heap/scratch";
import { showProgress } from "../jobs/pool";
import { selectedField, TrainingPlan } from "./plan";
import { below, deriveStream, GOLDEN_STEP, scramble } from "./random";
import { createWordMeans, WordMeans } from "./subwords";
import { createTable, Table } from "./table";
import { BATCH, createTargets, Targets } from "./targets";

@unmanaged
export class Learner {
  plan: TrainingPlan;
  input: Table;
  output: Table;
  documents: Table;
  targets: Targets;
  step: Step;
  /** Room for the mean of a window. */
  contextMean: usize;
  /** Used only with subwords. */
  means: WordMeans;
  /** What the windows' reaches are drawn from. */
  random: u64;
  /** An inference vector, which stands for the document and alone learns; or zero. */
  inferred: usize;

  words: usize;
  /** It learns at the positions from `start` up to `end`, whose windows lie from `contextStart` up to `contextEnd`. */
  start: u32;
  end: u32;
  contextStart: u32;
  contextEnd: u32;
  /** The address of the input at each of those positions, which is good from `left` up to `entered`. */
  inputs: usize;
  left: u32;
  entered: u32;

  /** The current sentence, as far as it lies in the context, and the address of its document's row or else zero. */
  sentenceStart: u32;
  sentenceEnd: u32;
  document: usize;

  /** The rate is `rate` at the first position, and changes by `slope` with each. */
  learn(rate: f64, slope: f64): void {
    const window = this.plan.get(Setting.Window);
    const hasSubwords = this.plan.get(Setting.SubwordRows) !== 0;
    this.beginSentence(this.contextStart);
    for (let first = this.start; first < this.end; first += BATCH) {
      showProgress();
      const end = min(first + BATCH, this.end);
      this.step.rate = rate + slope * f64(first - this.start);
      this.targets.nextBatch(this.words + first * Selected.Words * 4, end - first);
      if (window && !hasSubwords) this.fetchInputs(min(end + window, this.contextEnd));
      for (let centre = first; centre < end; centre++) {
        if (centre === this.sentenceEnd) this.beginSentence(centre);
        if (hasSubwords) this.slideMeans(this.reachBack(centre, window), this.reachAhead(centre, window));
        this.targets.choose(centre - first);
        if (this.step.outputCount > 0) this.learnAt(centre);
      }
    }
    if (hasSubwords) this.slideMeans(this.entered, this.entered);
  }

  @inline private wordAt(position: u32): u32 {
    return selectedField(this.words, position, Selected.Row);
  }

  @inline private inputAt(position: u32): usize {
    return this.inputs + (position - this.contextStart) * 4;
  }

  @inline private reachBack(centre: u32, reach: u32): u32 {
    return centre - min(reach, centre - this.sentenceStart);
  }

  @inline private reachAhead(centre: u32, reach: u32): u32 {
    return min(centre + reach + 1, this.sentenceEnd);
  }

  private beginSentence(position: u32): void {
    this.sentenceStart = position;
    this.sentenceEnd = endOfSentence(this.words, position, this.contextEnd);
    this.document = this.inferred;
    if (this.inferred || !this.plan.get(Setting.Documents)) return;
    // The field serves as a list of one row.
    this.document = Mark.Document - selectedField(this.words, position, Selected.Mark);
    this.documents.fetch(changetype<usize>(this) + offsetof<Learner>("document"), 1);
  }

  private fetchInputs(end: u32): void {
    const first = this.entered;
    for (let position = first; position < end; position++) store<u32>(this.inputAt(position), this.wordAt(position));
    this.input.fetch(this.inputAt(first), end - first);
    this.entered = end;
  }

  /** Makes the words from `first` up to `end` those that have means. */
  private slideMeans(first: u32, end: u32): void {
    for (; this.left < first; this.left++) this.means.leave(this.left, this.wordAt(this.left));
    for (; this.entered < end; this.entered++) {
      store<usize>(this.inputAt(this.entered), this.means.enter(this.entered, this.wordAt(this.entered)));
    }
  }

  @inline private drawReach(): u32 {
    const window = this.plan.get(Setting.Window);
    if (!this.plan.get(Setting.ShrinksWindow)) return window;
    this.random += GOLDEN_STEP;
    return below(scramble(this.random), window) + 1;
  }

  /** A whole window is one step, so in skip-gram its words share their negatives. */
  @inline private learnAt(centre: u32): void {
    const reach = this.drawReach();
    const first = this.reachBack(centre, reach);
    const count = this.reachAhead(centre, reach) - first - u32(!this.document);
    if (count === 0) return;
    // The window's part of `inputs` becomes the step's list for a moment: its first word takes the centre's place, and
    // the document, if there is one, takes that word's.
    const firstPlace = this.inputAt(first);
    const centrePlace = this.inputAt(centre);
    const firstInput = load<usize>(firstPlace);
    const centreInput = load<usize>(centrePlace);
    store<usize>(centrePlace, firstInput);
    store<usize>(firstPlace, this.document);
    const rows = this.document ? firstPlace : firstPlace + 4;
    if (this.plan.get(Setting.Architecture) === Architecture.SkipGram) takeSteps(this.step, rows, count);
    else takeContextStep<f32>(this.step, this.contextMean, rows, count, this.inferred ? 1 : count);
    store<usize>(firstPlace, firstInput);
    store<usize>(centrePlace, centreInput);
  }
}

/** Where the sentence that has a position starts, but no earlier than `lowest`. */
function startOfSentence(words: usize, position: u32, lowest: u32): u32 {
  const sentence = selectedField(words, position, Selected.Sentence);
  while (position > lowest && selectedField(words, position - 1, Selected.Sentence) === sentence) position--;
  return position;
}

/** The position after the sentence that has `position`, but no later than `limit`. */
function endOfSentence(words: usize, position: u32, limit: u32): u32 {
  const sentence = selectedField(words, position, Selected.Sentence);
  do position++;
  while (position < limit && selectedField(words, position, Selected.Sentence) === sentence);
  return position;
}

/**
 * A learner in scratch, for the positions from `start` up to `end`, at least one, of `wordCount` `Selected` records.
 * If the tables have proxies, it writes under `key`.
 */
export function createLearner(
  plan: TrainingPlan,
  words: usize,
  wordCount: u32,
  start: u32,
  end: u32,
  stream: u64,
  key: u32,
): Learner {
  const learner = scratchRecord<Learner>();
  learner.plan = plan;
  learner.input = createTable(plan, Setting.Input, Setting.InputProxy, key);
  learner.output = createTable(plan, Setting.Output, Setting.OutputProxy, key);
  learner.documents = createTable(plan, Setting.Documents, Setting.DocumentsProxy, key);
  learner.targets = createTargets(plan, learner.output, deriveStream(stream, 0));
  learner.step = learner.targets.step;
  learner.contextMean = scratch(learner.step.rowBytes);
  learner.random = stream;
  learner.inferred = 0;

  const window = plan.get(Setting.Window);
  learner.words = words;
  learner.start = start;
  learner.end = end;
  learner.contextStart = startOfSentence(words, start, start - min(window, start));
  learner.contextEnd = endOfSentence(words, end - 1, min(end + window, wordCount));
  learner.left = learner.contextStart;
  learner.entered = learner.contextStart;
  const span = learner.contextEnd - learner.contextStart;
  learner.inputs = scratch(u64(span) * 4);
  if (plan.get(Setting.SubwordRows)) learner.means = createWordMeans(plan, learner.input, min(2 * window + 1, span));
  return learner;
}
