// Scores on files of analogies and of word pairs, by gensim's rules so that the figures can be compared.

import { checkBoolean, checkInteger, checkNoMore, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { createDecoder } from "../io/decoder.js";
import { pauseIfDue } from "../io/pause.js";
import { finish, type Reading } from "../io/reading.js";
import { nameOf, pinned, type Source } from "../io/source.js";
import { forEachIndex } from "../io/steps.js";
import { array } from "../ndarray/create.js";
import { checkArray, type NDArray } from "../ndarray/ndarray.js";
import { scope, unscoped } from "../ndarray/scope.js";
import { add, subtract } from "../ops/elementwise/index.js";
import { matmul } from "../ops/linalg/matmul.js";
import { searchsorted, sort } from "../ops/order/sort.js";
import { mean } from "../ops/reduce/moments.js";
import { QUERIES_PER_PASS } from "../search/found.js";
import { readLines } from "./corpus/text.js";
import { readWordPairs } from "./files/word-pairs.js";
import { Keys, normalize } from "./keys.js";
import { nearestRowsInSteps, type Term } from "./search/nearest.js";
import { WordVectors } from "./vectors.js";

/** Options of `evaluateAnalogies` and `evaluateWordPairs`. */
export interface EvaluateOptions {
  /** Only the first so many keys count as known. Defaults to 300,000. */
  limit?: number;
  /** Words match keys in any case, the first such key, unless this is true. */
  keepCase?: boolean;
  /** The file's encoding. Defaults to `"utf-8"`. */
  encoding?: string;
}

/** How much of a question set the vectors could answer. */
export interface Coverage {
  /** Questions whose words are all known. */
  answered: number;
  /** Questions with an unknown word. */
  skipped: number;
  /** From 0 to 1. */
  skippedShare: number;
}

/** The score on a set of analogies. */
export interface AnalogyScore extends Coverage {
  /** Questions whose best answer was the right one. */
  correct: number;
  /** The share of the answered that are correct; 0 for a section with none. */
  accuracy: number;
}

/** What `evaluateAnalogies` gives. */
export interface AnalogyReport extends AnalogyScore {
  /** The score on each section, in the file's order. */
  sections: (AnalogyScore & { name: string })[];
}

/** What `evaluateWordPairs` gives. */
export interface WordPairReport extends Coverage {
  /** The correlation of cosines with the file's scores. */
  pearson: number;
  /** The same, between their ranks. */
  spearman: number;
}

/** As in gensim, the answer is the first of this many neighbours that is not a spelling of the question's words. */
const CANDIDATES = 5;

/** The known keys of a table, as a file's words find them. */
class KnownKeys {
  readonly size: number;
  readonly encoding: string;
  private readonly keepCase: boolean;
  /** A hold on the known rows, whose addresses must stay valid across pauses. */
  readonly table: NDArray;
  private readonly keys: readonly string[];
  /** The folded keys, and for each the row of the first key that folds to it. */
  private readonly folded = new Keys();
  private readonly rows: number[] = [];

  constructor(
    private readonly caller: string,
    vectors: WordVectors,
    options: EvaluateOptions,
  ) {
    if (!(vectors instanceof WordVectors))
      throw new NdError("argument", `${caller}: expected word vectors, got ${show(vectors)}`);
    const {
      limit = 300_000,
      keepCase = false,
      encoding = "utf-8",
    } = checkOptions(caller, options, ["limit", "keepCase", "encoding"]);
    this.size = Math.min(checkInteger(`${caller}: limit`, limit, 1), vectors.size);
    this.keepCase = checkBoolean(`${caller}: keepCase`, keepCase);
    this.encoding = createDecoder(encoding).encoding;
    this.keys = vectors.keys;
    const matrix = checkArray(`${caller}: the word vectors`, vectors.table.array);
    this.table = unscoped(() => matrix.slice(`:${this.size}`));
  }

  /** Has to come before `rowOf`. */
  index(): Reading<void> {
    return forEachIndex(this.size, (row) => {
      if (this.folded.add(this.fold(this.keys[row]))) this.rows.push(row);
    });
  }

  rowOf(word: string): number | undefined {
    const place = this.folded.get(this.fold(word));
    return place === undefined ? undefined : this.rows[place];
  }

  termOf(row: number, weight: number): Term {
    return { address: this.table.address + row * this.table.shape[1] * 4, weight };
  }

  /** For a file of which too little can be scored. */
  tooFew(answered: number, total: number, things: string, source: Source): NdError {
    const share = `${answered === 0 ? "none" : `only ${answered}`} of the ${total} ${things} in ${nameOf(source)}`;
    const keys = `${this.size < this.keys.length ? "first " : ""}${this.size} keys`;
    return new NdError(
      "argument",
      `${this.caller}: there is no score, since ${share} has all its words among the ${keys}`,
    );
  }

  [Symbol.dispose](): void {
    this.table.dispose();
  }

  private fold(word: string): string {
    return normalize(this.keepCase ? word : word.toUpperCase());
  }
}

function coverage(answered: number, total: number): Coverage {
  return { answered, skipped: total - answered, skippedShare: total > 0 ? (total - answered) / total : 0 };
}

function malformed(source: Source, number: number, expected: string, line: string): NdError {
  return new NdError("format", `line ${number} of ${nameOf(source)}: expected ${expected}, got ${show(line)}`);
}

/** Each question is four rows. */
function* countCorrect(known: KnownKeys, questions: readonly number[][], keys: readonly string[]): Reading<number> {
  let correct = 0;
  for (let first = 0; first < questions.length; first += QUERIES_PER_PASS) {
    const batch = questions.slice(first, first + QUERIES_PER_PASS);
    const queries = batch.map(([a, b, c]) => [known.termOf(b, 1), known.termOf(c, 1), known.termOf(a, -1)]);
    const nearest = yield* nearestRowsInSteps(known.table, queries, CANDIDATES + 3);
    correct += nearest.filter((found, index) => {
      const asked = batch[index].slice(0, 3);
      const candidates = found.filter(({ row }) => !asked.includes(row)).slice(0, CANDIDATES);
      const answers = candidates.map(({ row }) => known.rowOf(keys[row]) as number);
      return answers.find((row) => !asked.includes(row)) === batch[index][3];
    }).length;
  }
  return correct;
}

/** Scores a file of questions "a b c d", each read as "a is to b as c is to d", in sections headed ": name". */
export async function evaluateAnalogies(
  vectors: WordVectors,
  source: Source,
  options: EvaluateOptions = {},
  ...extra: []
): Promise<AnalogyReport> {
  checkNoMore("evaluateAnalogies", extra);
  using known = new KnownKeys("evaluateAnalogies", vectors, options);
  const file = pinned(source);
  await finish(known.index());
  const sections: { name: string; total: number; questions: number[][] }[] = [];
  for await (const [line, number] of readLines(file, known.encoding)) {
    await pauseIfDue();
    const isHeading = /^:\s/.test(line);
    if (isHeading || sections.length === 0)
      sections.push({ name: isHeading ? line.slice(1).trim() : "", total: 0, questions: [] });
    if (isHeading) continue;
    const rows = line.split(/\s+/).map((word) => known.rowOf(word));
    if (rows.length !== 4) throw malformed(source, number, 'four words, or ": section"', line);
    const section = sections[sections.length - 1];
    section.total++;
    if (rows.every((row) => row !== undefined)) section.questions.push(rows);
  }
  if (sections.every(({ total }) => total === 0)) throw new NdError("format", `${nameOf(source)} has no questions`);
  if (sections.every(({ questions }) => questions.length === 0)) {
    throw known.tooFew(
      0,
      sections.reduce((sum, { total }) => sum + total, 0),
      "questions",
      source,
    );
  }

  const score = (correct: number, answered: number, total: number): AnalogyScore => ({
    accuracy: answered > 0 ? correct / answered : 0,
    correct,
    ...coverage(answered, total),
  });
  const scores: AnalogyReport["sections"] = [];
  for (const { name, total, questions } of sections) {
    const correct = await finish(countCorrect(known, questions, vectors.keys));
    scores.push({ name, ...score(correct, questions.length, total) });
  }
  const sum = (field: "correct" | "answered" | "skipped"): number =>
    scores.reduce((total, section) => total + section[field], 0);
  return { ...score(sum("correct"), sum("answered"), sum("answered") + sum("skipped")), sections: scores };
}

/** Call inside a scope. */
function pearson(xs: NDArray, ys: NDArray): number {
  const [x, y] = [xs, ys].map((values) => subtract(values, mean(values)));
  const [xy, xx, yy] = [matmul(x, y), matmul(x, x), matmul(y, y)].map((sum) => sum.item() as number);
  return xy / Math.sqrt(xx * yy);
}

/** Twice the ranks, plus one; equal values share the mean of their places. Call inside a scope. */
function ranks(values: NDArray): NDArray {
  const sorted = sort(values);
  return add(searchsorted(sorted, values), searchsorted(sorted, values, { side: "right" }));
}

/** Scores a file of rows "word, word, similarity", or of more columns under a header. Lines that start with # are comments. */
export async function evaluateWordPairs(
  vectors: WordVectors,
  source: Source,
  options: EvaluateOptions = {},
  ...extra: []
): Promise<WordPairReport> {
  checkNoMore("evaluateWordPairs", extra);
  using known = new KnownKeys("evaluateWordPairs", vectors, options);
  const file = pinned(source);
  await finish(known.index());
  const expected: number[] = [];
  const cosines: number[] = [];
  let total = 0;
  for await (const [first, second, score] of readWordPairs(file, known.encoding)) {
    await pauseIfDue();
    total++;
    const [a, b] = [first, second].map((word) => known.rowOf(word));
    if (a === undefined || b === undefined) continue;
    expected.push(score);
    cosines.push(vectors.similarity(vectors.keys[a], vectors.keys[b]));
  }
  if (total === 0) throw new NdError("format", `${nameOf(source)} has no word pairs`);
  if (expected.length < 2) throw known.tooFew(expected.length, total, "pairs", source);
  for (const [name, values] of Object.entries({ score: expected, cosine: cosines })) {
    if (values.some((value) => value !== values[0])) continue;
    throw new NdError(
      "argument",
      `evaluateWordPairs: there is no correlation, since all ${values.length} known pairs have the same ${name}`,
    );
  }
  return scope(() => {
    const [x, y] = [array(expected), array(cosines)];
    return { pearson: pearson(x, y), spearman: pearson(ranks(x), ranks(y)), ...coverage(expected.length, total) };
  });
}
