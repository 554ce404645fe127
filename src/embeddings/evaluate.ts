// Scores on files of analogies and of word pairs, by gensim's rules so that the figures can be compared.
import { checkBoolean, checkInteger, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { nameOf, type Source } from "../io/source.js";
import { array } from "../ndarray/create.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { add, subtract } from "../ops/elementwise/index.js";
import { matmul } from "../ops/linalg/matmul.js";
import { searchsorted, sort } from "../ops/order/sort.js";
import { mean } from "../ops/reduce/sums.js";
import { readLines } from "./corpus/text.js";
import { nearestRows } from "./search/nearest.js";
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
  /** The share of the answered that are correct; 0 if there are none. */
  accuracy: number;
}

/** What `evaluateAnalogies` gives. */
export interface AnalogyReport extends AnalogyScore {
  /** The score on each section, in the file's order. */
  sections: (AnalogyScore & { name: string })[];
}

/** What `evaluateWordPairs` gives. */
export interface WordPairReport extends Coverage {
  /** The correlation of cosines with the file's scores; NaN if either does not vary. */
  pearson: number;
  /** The same, between their ranks. */
  spearman: number;
}

/** As in gensim, the answer is the first of this many neighbours that is not a spelling of the question's words. */
const CANDIDATES = 5;

/** The known keys of a table, as a file's words find them. */
class Known {
  readonly size: number;
  readonly encoding: string;
  private readonly keepCase: boolean;
  private readonly rows = new Map<string, number>();

  constructor(caller: string, vectors: WordVectors, options: EvaluateOptions) {
    if (!(vectors instanceof WordVectors))
      throw new NdError("argument", `${caller}: expected word vectors, got ${show(vectors)}`);
    const {
      limit = 300_000,
      keepCase = false,
      encoding = "utf-8",
    } = checkOptions(caller, options, ["limit", "keepCase", "encoding"]);
    this.size = Math.min(checkInteger(`${caller}: limit`, limit, 1), vectors.size);
    this.keepCase = checkBoolean(`${caller}: keepCase`, keepCase);
    this.encoding = encoding;
    for (let row = this.size - 1; row >= 0; row--) this.rows.set(this.fold(vectors.keys[row]), row);
  }

  rowOf(word: string): number | undefined {
    return this.rows.get(this.fold(word));
  }

  private fold(word: string): string {
    return (this.keepCase ? word : word.toUpperCase()).normalize("NFC");
  }
}

function coverage(answered: number, total: number): Coverage {
  return { answered, skipped: total - answered, skippedShare: total > 0 ? (total - answered) / total : 0 };
}

function malformed(source: Source, number: number, expected: string, line: string): NdError {
  return new NdError("format", `line ${number} of ${nameOf(source)}: expected ${expected}, got ${show(line)}`);
}

/** Scores a file of questions "a b c d", each read as "a is to b as c is to d", in sections headed ": name". */
export async function evaluateAnalogies(
  vectors: WordVectors,
  source: Source,
  options: EvaluateOptions = {},
): Promise<AnalogyReport> {
  const known = new Known("evaluateAnalogies", vectors, options);
  const sections: { name: string; total: number; questions: number[][] }[] = [];
  for await (const [line, number] of readLines(source, known.encoding)) {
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

  using table = vectors.matrix.slice(`:${known.size}`);
  const term = (row: number, weight: number) => ({ address: table.address + row * vectors.dim * 4, weight });
  const score = (correct: number, answered: number, total: number): AnalogyScore => ({
    accuracy: answered > 0 ? correct / answered : 0,
    correct,
    ...coverage(answered, total),
  });
  const scores = sections.map(({ name, total, questions }) => {
    const queries = questions.map(([a, b, c]) => [term(b, 1), term(c, 1), term(a, -1)]);
    const right = nearestRows(table, queries, CANDIDATES + 3).filter((found, index) => {
      const asked = questions[index].slice(0, 3);
      const candidates = found.filter(({ row }) => !asked.includes(row)).slice(0, CANDIDATES);
      const answers = candidates.map(({ row }) => known.rowOf(vectors.keys[row]) as number);
      return answers.find((row) => !asked.includes(row)) === questions[index][3];
    });
    return { name, ...score(right.length, questions.length, total) };
  });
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

/** Tabs, semicolons, commas or spaces, whichever comes first in that list. A comma may then be a decimal point. */
function splitFields(line: string): string[] {
  const separator = ["\t", ";", ","].find((candidate) => line.split(candidate).length >= 3) ?? /\s+/;
  const fields = line.split(separator).map((field) => field.trim().replace(/^"(.*)"$/, "$1"));
  return fields.slice(0, fields.findLastIndex((field) => field !== "") + 1);
}

/** Scores a file of rows "word, word, similarity". Lines that start with # are comments; the first row may be a heading. */
export async function evaluateWordPairs(
  vectors: WordVectors,
  source: Source,
  options: EvaluateOptions = {},
): Promise<WordPairReport> {
  const known = new Known("evaluateWordPairs", vectors, options);
  const expected: number[] = [];
  const cosines: number[] = [];
  let total = 0;
  let isFirst = true;
  for await (const [line, number] of readLines(source, known.encoding)) {
    const fields = splitFields(line);
    if (line.startsWith("#") || fields.length === 0) continue;
    const score = fields.length === 3 ? Number(fields[2].replace(",", ".")) : Number.NaN;
    const isHeading = isFirst && fields.length === 3 && !/^[-+\d.]/.test(fields[2]);
    isFirst = false;
    if (isHeading) continue;
    if (!Number.isFinite(score)) throw malformed(source, number, "two words and a number", line);
    total++;
    const [a, b] = fields.slice(0, 2).map((word) => known.rowOf(word));
    if (a === undefined || b === undefined) continue;
    expected.push(score);
    cosines.push(vectors.similarity(vectors.keys[a], vectors.keys[b]));
  }
  if (total === 0) throw new NdError("format", `${nameOf(source)} has no word pairs`);
  return scope(() => {
    const [x, y] = [array(expected), array(cosines)];
    return { pearson: pearson(x, y), spearman: pearson(ranks(x), ranks(y)), ...coverage(expected.length, total) };
  });
}
