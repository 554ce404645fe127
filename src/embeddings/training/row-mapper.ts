import { Mark } from "../../../assembly/abi/training.js";
import type { Reading } from "../../io/reading.js";
import { forEachIndex } from "../../io/steps.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { CountedCorpus } from "../corpus/blocks.js";
import { LinearBuffer } from "../corpus/buffer.js";
import { textKernels } from "../corpus/dictionary.js";
import { rowsOfIds, type Vocabulary } from "./vocabulary.js";

/** Turns a corpus's blocks of ids into blocks of a vocabulary's rows. It belongs to no scope. */
export class RowMapper {
  /** What each token becomes, from the lowest mark up. */
  private readonly table = new LinearBuffer();

  private constructor(
    private readonly marks: Int32Array,
    wordRows: Int32Array,
  ) {
    this.table.reserve(marks.byteLength + wordRows.byteLength);
    this.table.words(0, marks.length).set(marks);
    this.table.words(marks.length, wordRows.length).set(wordRows);
  }

  static *of(corpus: Pick<CountedCorpus, "lexicon" | "tags">, { words, tags }: Vocabulary): Reading<RowMapper> {
    const marks = new Int32Array(corpus.tags.size - Mark.Sentence).fill(Mark.Sentence);
    yield* forEachIndex(corpus.tags.size, (id) => {
      marks[marks.length + Mark.Document - id] = Mark.Document - (tags.get(corpus.tags.list[id]) as number);
    });
    return new RowMapper(marks, yield* rowsOfIds(corpus.lexicon, words));
  }

  /** `rows` is int32, and at least as long as the block. */
  map(block: Int32Array, rows: NDArray): void {
    (rows.elements as Int32Array).set(block);
    textKernels().mapRows(rows.address, block.length, this.table.address + this.marks.byteLength);
  }

  [Symbol.dispose](): void {
    this.table[Symbol.dispose]();
  }
}
