// fastText's .bin and .ftz files.
import { show } from "../../errors.js";
import type { Cursor } from "../../io/cursor.js";
import type { Reading } from "../../io/reading.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { RowBuffer } from "../files/rows.js";
import { type LoadedVectors, TableBuilder, type TableOptions } from "../files/table.js";
import { Classifier, LABEL_PREFIX } from "./classifier.js";
import {
  checkRange,
  type Dictionary,
  type Header,
  readDictionary,
  readHeader,
  readInteger,
  UNVERSIONED,
} from "./header.js";
import { type Matrix, openMatrix } from "./matrix.js";
import { Ngrams } from "./ngrams.js";

/** The caller disposes the vectors, which own the n-grams, and the classifier's output. */
export interface FastTextParts {
  readonly vectors: LoadedVectors;
  readonly classifier: Classifier | undefined;
}

function* readIsQuantized(cursor: Cursor, { version }: Header): Reading<boolean> {
  return version !== UNVERSIONED && checkRange(cursor, "a flag", yield* readInteger(cursor, 1, "a flag"), 0, 1) === 1;
}

function* readRows(cursor: Cursor, matrix: Matrix, count: number, dim: number): Reading<NDArray> {
  using rows = new RowBuffer(cursor.subject, dim, count);
  yield* matrix.read(count, {
    isFull: false,
    add(write) {
      write(rows.room(), rows.next);
      rows.keep();
    },
    pause: () => rows.moveInEarly(),
  });
  return yield* rows.toMatrix();
}

/** Gives the place in the dictionary of each word that the table has kept. */
function* readWords(matrix: Matrix, dictionary: Dictionary, table: TableBuilder): Reading<number[]> {
  const places: number[] = [];
  yield* matrix.read(dictionary.wordCount, {
    get isFull() {
      return table.isFull;
    },
    add(write) {
      const place = table.rowsRead;
      const word = dictionary.entry(place);
      write(table.room(), table.next);
      table.add(table.keyOf(word, 0, word.length));
      if (table.keys.size > places.length) places.push(place);
    },
    pause: () => table.pause(),
  });
  return places;
}

function labelsOf(cursor: Cursor, dictionary: Dictionary, table: TableBuilder): string[] {
  return Array.from({ length: dictionary.labelCount }, (_, index) => {
    const label = table.textOf(dictionary.entry(dictionary.wordCount + index));
    if (label !== undefined) return label.startsWith(LABEL_PREFIX) ? label.slice(LABEL_PREFIX.length) : label;
    throw cursor.damaged(`expected text; name its encoding, as in ${show("windows-1252")}`, `label ${index + 1}`);
  });
}

/** Only a classifier's output matrix is read, and only if `wantsClassifier`. */
export function* readFastText(cursor: Cursor, options: TableOptions, wantsClassifier: boolean): Reading<FastTextParts> {
  cursor.format = "fastText model";
  const header = yield* readHeader(cursor);
  const { dim, subwords } = header;
  const hasClassifier = wantsClassifier && header.isClassifier;
  if (hasClassifier && (options.limit !== undefined || options.skipInvalid)) {
    throw cursor.refused(
      "argument",
      "is a classifier, whose answers would change if limit or skipInvalid left words out",
    );
  }
  const dictionary = yield* readDictionary(cursor, header);
  const { wordCount, labelCount, rowsOfBuckets, counts } = dictionary;
  const bucketRows = rowsOfBuckets?.size ?? subwords.buckets;
  const isQuantized = yield* readIsQuantized(cursor, header);
  const input = yield* openMatrix(cursor, isQuantized, wordCount + bucketRows, dim);
  using table = new TableBuilder(
    cursor,
    { format: "fasttext", dim, headerCount: wordCount, mayBeDl4j: false },
    options,
  );
  const places = yield* readWords(input, dictionary, table);
  const ngrams = new Ngrams(yield* readRows(cursor, input, bucketRows, dim), subwords, rowsOfBuckets, table.encoding);
  let vectors: LoadedVectors | undefined;
  try {
    vectors = yield* table.finish({ unseen: ngrams, counts: Float64Array.from(places, (place) => counts[place]) });
    yield* ngrams.blendInto(vectors.table.array, (row) => dictionary.entry(places[row]));
    if (!hasClassifier) return { vectors, classifier: undefined };
    checkRange(cursor, "a classifier's number of labels", labelCount, 1, Infinity);
    const labels = labelsOf(cursor, dictionary, table);
    const isOutputQuantized = (yield* readIsQuantized(cursor, header)) && isQuantized;
    const output = yield* readRows(
      cursor,
      yield* openMatrix(cursor, isOutputQuantized, labelCount, dim),
      labelCount,
      dim,
    );
    return {
      vectors,
      classifier: new Classifier(header, ngrams, labels, Float64Array.from(counts.slice(wordCount)), output),
    };
  } catch (error) {
    (vectors ?? ngrams)[Symbol.dispose]();
    throw error;
  }
}
