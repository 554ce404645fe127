// With subwords, a word's input is the mean of its own row and those of its n-grams, and each gets the whole error.
//
// A word is in the windows of several positions in a row. So its mean is taken once, as it comes within reach, and is
// trained in the rows' place. When it leaves, what the mean has moved by is added to each row.
import { Setting } from "../abi/training";
import { addToRows, averageRows } from "../aggregates/rows";
import { copyBytes } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { TrainingPlan } from "./plan";
import { Table } from "./table";

@unmanaged
export class WordMeans {
  plan: TrainingPlan;
  table: Table;
  /** Room for a word's rows. */
  list: usize;
  /** A ring of `capacity` slots. Each holds a mean as it is now and as it began, `pitch` bytes apart. */
  slots: usize;
  capacity: u32;
  pitch: usize;

  /** Gives the address of the mean of the word at a position. */
  enter(position: u32, word: u32): usize {
    const mean = this.slotOf(position);
    const count = this.listRows(word);
    this.table.fetch(this.list, count);
    averageRows<f32>(mean, this.list, count, this.table.rowBytes);
    copyBytes(mean + this.pitch, mean, this.table.rowBytes);
    return mean;
  }

  leave(position: u32, word: u32): void {
    const mean = this.slotOf(position);
    const pitch = this.pitch;
    for (let at = mean; at < mean + pitch; at += 16) v128.store(at, f32x4.sub(v128.load(at), v128.load(at + pitch)));
    const count = this.listRows(word);
    this.table.locate(this.list, count);
    addToRows<f32>(mean, this.list, count, this.table.rowBytes);
  }

  @inline private slotOf(position: u32): usize {
    return this.slots + (position % this.capacity) * 2 * this.pitch;
  }

  private listRows(word: u32): u32 {
    const entry = this.plan.get(Setting.SubwordStarts) + word * 4;
    const count = load<u32>(entry, 4) - load<u32>(entry);
    copyBytes(this.list, this.plan.get(Setting.SubwordRows) + load<u32>(entry) * 4, count * 4);
    return count;
  }
}

/** In scratch, with room for `capacity` consecutive positions to be within reach at once. */
export function createWordMeans(plan: TrainingPlan, table: Table, capacity: u32): WordMeans {
  const means = scratchRecord<WordMeans>();
  means.plan = plan;
  means.table = table;
  means.list = scratch(u64(plan.get(Setting.MostSubwords)) * 4);
  means.capacity = capacity;
  means.pitch = (table.rowBytes + 15) & ~15;
  means.slots = scratch(u64(capacity) * 2 * means.pitch);
  return means;
}

/**
 * Writes `words` packed rows at `to`. Row `i` is the mean of the rows of `table` that `rows` lists from `starts[i]` to
 * `starts[i + 1]`, of which there is at least one.
 */
export function composeWords(to: usize, words: u32, starts: usize, rows: usize, table: usize, dim: u32): void {
  const mark = scratchMark();
  for (let word: u32 = 0; word < words; word++) {
    const first = load<u32>(starts + word * 4);
    const count = load<u32>(starts + word * 4, 4) - first;
    const list = scratch(u64(count) * 4);
    for (let index: u32 = 0; index < count; index++) {
      store<usize>(list + index * 4, table + load<u32>(rows + (first + index) * 4) * dim * 4);
    }
    averageRows<f32>(to + word * dim * 4, list, count, dim * 4);
    releaseScratch(mark);
  }
}
