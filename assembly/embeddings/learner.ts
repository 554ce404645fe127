// The sentence loop: one thread's pass over a run of words.
import { Architecture, MAX_TREE_DEPTH, Mark, Selected, Setting, TREE_ROOT } from "../abi/training";
import { createContextSpace, takeContextStep } from "../aggregates/context";
import { createStep, Step, takeStep } from "../aggregates/step";
import { writeableCopy } from "../averaging/proxy";
import { copyBytes } from "../copy/run";
import { scratch, scratchRecord } from "../heap/scratch";
import { showProgress } from "../jobs/pool";
import { selectedField, TrainingPlan } from "./plan";
import { below, GOLDEN_STEP, scramble } from "./random";
import { drawWord } from "./sampling";

const PRIVATE_NODES: u32 = 96;
/** Positions whose rows are listed and fetched before the first of them learns. */
const LOOKAHEAD: u32 = 16;
/**
 * A drawn negative serves this many windows, far enough apart to share no context. Each window still gets words in the
 * right proportions, and most of their rows are already in the cache.
 */
const REUSES: u32 = 5;
const REUSE_DISTANCE: u32 = 11;
/** At least `(REUSES - 1) * REUSE_DISTANCE + LOOKAHEAD`. */
const RING: u32 = 64;
const CACHE_LINE: usize = 64;

@unmanaged
export class Learner {
  plan: TrainingPlan;
  step: Step;
  random: u64;
  /** The key under which it writes, if the tables have proxies. */
  key: u32;
  /** `Selected` records, and how many. */
  words: usize;
  wordCount: u32;
  /** Room for the addresses of a window's rows. */
  context: usize;
  contextSpace: usize;
  /** An inference vector, which stands for the document and alone learns; or zero. */
  inferred: usize;
  /** Tree nodes from this one up to the root are used in `privateNodes`, not in the table. */
  firstPrivateNode: u32;
  privateNodes: usize;
  /** Where the targets of each position in the lookahead start, and where the last end. */
  targetStarts: usize;
  /** A ring with `drawsPerPosition` negatives for each position. */
  drawn: usize;
  drawsPerPosition: u32;
  /** How many positions beyond its own a position takes negatives from. */
  drawsAhead: u32;
  /** Never read: it keeps the compiler from dropping the loads of `warm`. */
  warmed: u32;

  /**
   * Every word passes the top of the tree, so threads without proxies would do little but fetch those rows from each
   * other. Each works on its own copy for a while instead, and the last to put its copy back wins.
   */
  takeTreeTop(): void {
    const nodes = this.plan.get(Setting.VocabularySize) - 1;
    const count = min<u32>(PRIVATE_NODES, nodes / 64);
    this.firstPrivateNode = nodes - count;
    this.privateNodes = scratch(count * this.step.rowBytes);
    copyBytes(this.privateNodes, this.treeTop(), count * this.step.rowBytes);
  }

  putTreeTopBack(): void {
    const count = this.plan.get(Setting.VocabularySize) - 1 - this.firstPrivateNode;
    copyBytes(this.treeTop(), this.privateNodes, count * this.step.rowBytes);
  }

  private treeTop(): usize {
    return this.plan.get(Setting.Output) + this.firstPrivateNode * this.step.rowBytes;
  }

  @inline private outputRow(node: u32): usize {
    if (node < this.firstPrivateNode) return this.rowOf(Setting.Output, Setting.OutputProxy, node);
    return this.privateNodes + (node - this.firstPrivateNode) * this.step.rowBytes;
  }

  @inline private draw(): u64 {
    this.random += GOLDEN_STEP;
    return scramble(this.random);
  }

  @inline private rowOf(table: u32, proxySetting: u32, row: u32): usize {
    const proxy = this.plan.get(proxySetting);
    return proxy ? writeableCopy(proxy, row, this.key) : this.plan.get(table) + row * this.step.rowBytes;
  }

  /** Lists the document's row, if any, and the rows around a position in its sentence. Returns how many there are. */
  @inline private gatherContext(centre: u32): u32 {
    const window = this.plan.get(Setting.Window);
    const reach = this.plan.get(Setting.ShrinksWindow) ? below(this.draw(), window) + 1 : window;
    const words = this.words;
    const sentence = selectedField(words, centre, Selected.Sentence);
    const lowest = centre - min(reach, centre);
    const end = min(centre + reach + 1, this.wordCount);
    let position = centre;
    while (position > lowest && selectedField(words, position - 1, Selected.Sentence) === sentence) position--;
    let count: u32 = 0;
    if (this.plan.get(Setting.Documents)) {
      const document = Mark.Document - selectedField(words, centre, Selected.Mark);
      store<usize>(
        this.context,
        this.inferred ? this.inferred : this.rowOf(Setting.Documents, Setting.DocumentsProxy, document),
      );
      count++;
    }
    for (; position < end && selectedField(words, position, Selected.Sentence) === sentence; position++) {
      if (position === centre) continue;
      const row = this.rowOf(Setting.Input, Setting.InputProxy, selectedField(words, position, Selected.Row));
      store<usize>(this.context + count++ * 4, row);
    }
    return count;
  }

  /**
   * Lists at `to` the rows that predict a position's word: its path through the tree, or itself and its negatives.
   * Each entry is twice the row, plus one for a label of 0. Returns the end of the list.
   */
  @inline private listTargets(position: u32, to: usize): usize {
    const word = selectedField(this.words, position, Selected.Row);
    const tree = this.plan.get(Setting.Tree);
    if (tree) {
      const nodes = tree + this.plan.get(Setting.VocabularySize) * 4;
      for (let link = load<i32>(tree + word * 4); link !== TREE_ROOT; link = load<i32>(nodes + (link >> 1) * 4)) {
        store<i32>(to, link);
        to += 4;
      }
      return to;
    }
    store<u32>(to, word << 1);
    to += 4;
    const draws = this.drawsPerPosition;
    let slot = position;
    for (let left = this.plan.get(Setting.Negatives); left > 0; slot += REUSE_DISTANCE) {
      const drawn = this.drawn + (slot % RING) * draws * 4;
      for (let index: u32 = 0; index < draws && left > 0; index++, left--) {
        const negative = load<u32>(drawn + index * 4);
        store<u32>(to, (negative << 1) | 1);
        if (negative !== word) to += 4;
      }
    }
    return to;
  }

  /** Fills the ring's slots from `first` up to `end` with negatives. */
  private drawNegatives(first: u32, end: u32): void {
    const draws = this.drawsPerPosition;
    for (let slot = first; slot < end; slot++) {
      for (let index: u32 = 0; index < draws; index++) {
        const word = drawWord(this.plan.get(Setting.Sampler), this.plan.get(Setting.VocabularySize), this.draw());
        store<u32>(this.drawn + ((slot % RING) * draws + index) * 4, word);
      }
    }
  }

  /** WebAssembly cannot prefetch, but loads that nothing waits for miss the cache together, not one after another. */
  @inline private warm(table: u32, row: u32): void {
    const start = this.plan.get(table) + row * this.step.rowBytes;
    const end = start + this.step.rowBytes;
    let sum = this.warmed;
    for (let line = start & ~(CACHE_LINE - 1); line < end; line += CACHE_LINE) sum += load<u32>(line);
    this.warmed = sum;
  }

  /** A whole window is one step, so in skip-gram its words share their negatives. */
  @inline private learnAt(position: u32, targets: usize, end: usize): void {
    const count = this.gatherContext(position);
    if (count === 0 || targets === end) return;
    const step = this.step;
    step.clearOutputs();
    for (; targets < end; targets += 4) {
      const target = load<u32>(targets);
      step.addOutput(this.outputRow(target >> 1), 1 - (target & 1));
    }
    if (this.plan.get(Setting.Tree)) step.treePoints = step.outputCount;
    if (this.plan.get(Setting.Architecture) === Architecture.SkipGram) {
      takeStep<f32>(step, this.context, this.context, count);
    } else {
      takeContextStep<f32>(step, this.contextSpace, this.context, count, this.inferred ? 1 : count);
    }
  }

  /** Learns at each position from `start` up to `end`. */
  learn(start: u32, end: u32): void {
    const starts = this.targetStarts;
    const window = this.plan.get(Setting.Window);
    this.drawNegatives(start, start + this.drawsAhead);
    for (; start < end; start += LOOKAHEAD) {
      showProgress();
      const count = min(LOOKAHEAD, end - start);
      this.drawNegatives(start + this.drawsAhead, start + this.drawsAhead + count);
      let listed = load<usize>(starts);
      for (let index: u32 = 0; index < count; index++) {
        listed = this.listTargets(start + index, listed);
        store<usize>(starts + index * 4, listed, 4);
      }
      for (let at = load<usize>(starts); at < listed; at += 4) this.warm(Setting.Output, load<u32>(at) >> 1);
      const lastEntering = window ? min(start + window + count, this.wordCount) : 0;
      for (let entering = start + window; entering < lastEntering; entering++) {
        this.warm(Setting.Input, selectedField(this.words, entering, Selected.Row));
      }
      for (let index: u32 = 0; index < count; index++) {
        this.learnAt(start + index, load<usize>(starts + index * 4), load<usize>(starts + index * 4, 4));
      }
    }
  }
}

/** A learner in scratch, over `wordCount` `Selected` records. */
export function createLearner(plan: TrainingPlan, words: usize, wordCount: u32, stream: u64, key: u32): Learner {
  const learner = scratchRecord<Learner>();
  const rowBytes = plan.get(Setting.Dim) * 4;
  learner.plan = plan;
  const outputs: u32 = plan.get(Setting.Tree) ? MAX_TREE_DEPTH : plan.get(Setting.Negatives) + 1;
  learner.step = createStep(outputs, rowBytes);
  learner.targetStarts = scratch((LOOKAHEAD + 1) * 4);
  store<usize>(learner.targetStarts, scratch(LOOKAHEAD * outputs * 4));
  // A row that is in every window, as a document's is, would meet the same few negatives again and again.
  const reuses = plan.get(Setting.Documents) || !plan.get(Setting.ShrinksWindow) ? 1 : REUSES;
  learner.drawsPerPosition = plan.get(Setting.Tree) ? 0 : (plan.get(Setting.Negatives) + reuses - 1) / reuses;
  learner.drawsAhead = (reuses - 1) * REUSE_DISTANCE;
  learner.drawn = scratch(RING * learner.drawsPerPosition * 4);
  learner.random = stream;
  learner.key = key;
  learner.words = words;
  learner.wordCount = wordCount;
  learner.context = scratch((min(2 * plan.get(Setting.Window), wordCount) + 1) * 4);
  learner.contextSpace = createContextSpace(rowBytes);
  learner.inferred = 0;
  learner.firstPrivateNode = u32.MAX_VALUE;
  return learner;
}
