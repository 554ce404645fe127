// The output rows of each position: its word and some negatives, or its path through the tree. They are listed for a
// batch of positions at a time, so that their rows can be fetched together.
import { Selected, Setting } from "../abi/training";
import { createStep, Step } from "../aggregates/step-record";
import { scratch, scratchRecord } from "../heap/scratch";
import { selectedField, TrainingPlan } from "./plan";
import { GOLDEN_STEP, scramble } from "./random";
import { drawWord } from "./sampling";
import { Table } from "./table";

/** Positions whose rows are fetched before the first of them learns. */
export const BATCH: u32 = 16;

/**
 * A drawn negative serves this many windows, so that most of a window's rows are already in the cache. Each window
 * still gets words in the right proportions. With r uses at a distance d, position p takes the negatives that were
 * drawn for p, p + d, ... p + (r - 1) * d.
 */
const USES: u32 = 5;
/** Windows this far apart share no context at the usual width. `(USES - 1)` times it is a whole number of batches. */
const WORD_DISTANCE: u32 = 12;
/** A document's row is in all of its windows, and learns less if it meets the same few negatives again and again. */
const DOCUMENT_DISTANCE: u32 = 52;
/** The positions whose negatives are kept: at least `(USES - 1) * DOCUMENT_DISTANCE + BATCH`. */
const RING: u32 = 256;

@unmanaged
export class Targets {
  plan: TrainingPlan;
  table: Table;
  /** The step whose outputs `choose` sets. */
  step: Step;
  /** The address of each output row of the batch: its words, or its paths one after another. */
  rows: usize;

  /** With a tree: the sign of each of `rows`, and where in them each path starts and the last ends. */
  signs: usize;
  pathStarts: usize;

  /** With negatives: a ring with the addresses of `drawsPerPosition` rows for each position. */
  negatives: usize;
  drawsPerPosition: u32;
  distance: u32;
  /** How many positions beyond its own a position takes negatives from. */
  drawsAhead: u32;
  /** How many positions, from the learner's first, have had their negatives drawn. */
  drawn: u32;
  /** The batch's first position, counted in the same way. */
  batchStart: u32;
  random: u64;

  /** Lists and fetches the rows of the next batch, whose `count` `Selected` records are at `words`. */
  nextBatch(words: usize, count: u32): void {
    if (this.plan.get(Setting.Paths)) {
      this.listPaths(words, count);
      return;
    }
    for (let index: u32 = 0; index < count; index++) {
      store<u32>(this.rows + index * 4, selectedField(words, index, Selected.Row));
    }
    this.table.fetch(this.rows, count);
    while (this.drawn < this.drawsAhead) this.drawNegatives(BATCH);
    this.batchStart = this.drawn - this.drawsAhead;
    this.drawNegatives(count);
  }

  /** Gives the step the outputs of the batch's `index`-th position. A tree of one word has none. */
  @inline choose(index: u32): void {
    if (this.plan.get(Setting.Paths)) this.choosePath(index);
    else this.chooseSampled(index);
  }

  private drawNegatives(positions: u32): void {
    const sampler = this.plan.get(Setting.Sampler);
    const size = this.plan.get(Setting.VocabularySize);
    const list = this.negativesOf(this.drawn);
    const count = positions * this.drawsPerPosition;
    let random = this.random;
    for (let index: u32 = 0; index < count; index++) {
      random += GOLDEN_STEP;
      store<u32>(list + index * 4, drawWord(sampler, size, scramble(random)));
    }
    this.random = random;
    this.drawn += positions;
    this.table.fetch(list, count);
  }

  @inline private negativesOf(position: u32): usize {
    return this.negatives + (position % RING) * this.drawsPerPosition * 4;
  }

  /** The signs never change: the word comes first. A negative that is the word itself is left out. */
  @inline private chooseSampled(index: u32): void {
    const outputs = this.step.outputs;
    const draws = this.drawsPerPosition;
    const word = load<usize>(this.rows + index * 4);
    store<usize>(outputs, word);
    let count: u32 = 1;
    let position = this.batchStart + index;
    let draw: u32 = 0;
    for (let left = this.plan.get(Setting.Negatives); left > 0; left--) {
      const negative = load<usize>(this.negativesOf(position) + draw * 4);
      store<usize>(outputs + count * 4, negative);
      count += u32(negative !== word);
      if (++draw < draws) continue;
      draw = 0;
      position += this.distance;
    }
    this.step.outputCount = count;
  }

  /** Every path is copied as if it were the longest, and the next overwrites the excess: so no branch is a guess. */
  private listPaths(words: usize, count: u32): void {
    const starts = this.plan.get(Setting.PathStarts);
    const paths = this.plan.get(Setting.Paths);
    const longestBytes = this.plan.get(Setting.LongestPath) * 4;
    let listed: u32 = 0;
    for (let index: u32 = 0; index < count; index++) {
      const entry = starts + selectedField(words, index, Selected.Row) * 4;
      const path = paths + load<u32>(entry) * 4;
      const rows = this.rows + listed * 4;
      const signs = this.signs + listed * 4;
      for (let at: usize = 0; at < longestBytes; at += 16) {
        const links = v128.load(path + at);
        v128.store(rows + at, i32x4.shr_u(links, 1));
        // Branch 0 has the sign +1, and branch 1 the sign -1.
        v128.store(signs + at, v128.or(i32x4.shl(links, 31), f32x4.splat(1)));
      }
      listed += load<u32>(entry, 4) - load<u32>(entry);
      store<u32>(this.pathStarts + index * 4, listed, 4);
    }
    this.table.fetch(this.rows, listed);
  }

  @inline private choosePath(index: u32): void {
    const step = this.step;
    const start = load<u32>(this.pathStarts + index * 4);
    step.outputs = this.rows + start * 4;
    step.signs = this.signs + start * 4;
    step.outputCount = load<u32>(this.pathStarts + index * 4, 4) - start;
    step.treePoints = step.outputCount;
  }
}

function prepareForPaths(targets: Targets): void {
  const longest = targets.plan.get(Setting.LongestPath);
  targets.step = createStep(longest, targets.table.rowBytes);
  targets.rows = scratch(BATCH * longest * 4 + 16);
  targets.signs = scratch(BATCH * longest * 4 + 16);
  targets.pathStarts = scratch((BATCH + 1) * 4);
  store<u32>(targets.pathStarts, 0);
}

function prepareForNegatives(targets: Targets, reuses: bool): void {
  const negatives = targets.plan.get(Setting.Negatives);
  targets.step = createStep(negatives + 1, targets.table.rowBytes);
  for (let output: u32 = 0; output <= negatives; output++) targets.step.addOutput(0, u32(output === 0));
  const uses = reuses ? USES : 1;
  targets.rows = scratch(BATCH * 4);
  targets.drawsPerPosition = (negatives + uses - 1) / uses;
  targets.negatives = scratch(RING * targets.drawsPerPosition * 4);
  targets.distance = targets.plan.get(Setting.Documents) ? DOCUMENT_DISTANCE : WORD_DISTANCE;
  targets.drawsAhead = (uses - 1) * targets.distance;
  targets.drawn = 0;
}

/** In scratch, with a step of its own. `table` is that of the outputs, and `stream` is what negatives are drawn from. */
export function createTargets(plan: TrainingPlan, table: Table, stream: u64): Targets {
  const targets = scratchRecord<Targets>();
  targets.plan = plan;
  targets.table = table;
  targets.random = stream;
  if (plan.get(Setting.Paths)) prepareForPaths(targets);
  else prepareForNegatives(targets, plan.get(Setting.ReusesNegatives) !== 0);
  return targets;
}
