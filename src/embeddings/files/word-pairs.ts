// Tables of word pairs and their scores, as researchers, pandas and spreadsheets save them.
import { NdError, show } from "../../errors.js";
import { nameOf, type Source } from "../../io/source.js";
import { readLines } from "../corpus/text.js";
import { parseNumber } from "./decimal.js";

export type WordPair = readonly [first: string, second: string, score: number];

/** In order of preference. With any but the comma, a comma may be a decimal point. */
const SEPARATORS = ["\t", ";", ",", "|", " "];
const WORD_COLUMNS = [/^(word|w|term|concept)[ _-]?[1a]$/i, /^(word|w|term|concept)[ _-]?[2b]$/i];
const SCORE_COLUMN = /^(sim|rel|score|human|mean|av(g|erage)|gold|rating)/i;
/** So many lines of title may come before a header that names the words' columns. */
const MOST_TITLE_LINES = 10;

/** Where a row has its parts. */
interface Columns {
  /** How many columns there are, if a header says. */
  count?: number;
  separator?: string;
  places: readonly [first: number, second: number, score: number];
}

/** The fields, out of their quotes, without empty ones at the end. */
function splitBy(line: string, separator: string): string[] {
  const field = separator === " " ? /(?:"((?:[^"]|"")*)"|(\S+))(?:\s+|$)/g : FIELDS[separator];
  const fields = Array.from(line.matchAll(field), ([, quoted, plain]) =>
    (quoted?.replaceAll('""', '"') ?? plain).trim(),
  );
  return fields.slice(0, fields.findLastIndex((text) => text !== "") + 1);
}

const FIELDS = Object.fromEntries(
  SEPARATORS.map((mark) => [mark, new RegExp(`(?: *"((?:[^"]|"")*)" *|([^${mark}]*))(?:[${mark}]|$)`, "g")]),
);

function separatorOf(line: string): string {
  return SEPARATORS.find((separator) => line.includes(separator) && splitBy(line, separator).length >= 3) ?? " ";
}

function scoreOf(field: string | undefined): number | undefined {
  const score = parseNumber(field?.replace(",", ".").replace("\u2212", "-") ?? "");
  return Number.isFinite(score) ? score : undefined;
}

/** The columns that a line names, if it is a header that has both words by name. */
function columnsNamedIn(line: string, place: string): Columns | undefined {
  const separator = separatorOf(line);
  const names = splitBy(line, separator);
  const [first, second] = WORD_COLUMNS.map((pattern) => names.findIndex((name) => pattern.test(name)));
  if (first < 0 || second < 0) return undefined;
  const others = [...names.keys()].filter((column) => column !== first && column !== second && names[column] !== "");
  const scores = others.length === 1 ? others : others.filter((column) => SCORE_COLUMN.test(names[column]));
  if (scores.length === 1) return { count: names.length, separator, places: [first, second, scores[0]] };
  const candidates = show((scores.length > 0 ? scores : others).map((column) => names[column]));
  throw new NdError(
    "format",
    `${place}: cannot tell which of the columns ${candidates} is the score; name only that one "score"`,
  );
}

/** Whether a field names the scores' column, rather than being a first score that is damaged or missing. */
function isName(field: string): boolean {
  return SCORE_COLUMN.test(field) || /^(?!(nan?|n\/a|inf(inity)?|null|none)$)\p{L}\P{N}*$/iu.test(field);
}

/** The columns of a header with other names: the two words and the score, perhaps after an unnamed index. */
function columnsOfHeading(line: string): Columns | undefined {
  const separator = separatorOf(line);
  const names = splitBy(line, separator);
  const start = names[0] === "" ? 1 : 0;
  if (names.length !== start + 3 || !isName(names[start + 2])) return undefined;
  return { count: names.length, separator, places: [start, start + 1, start + 2] };
}

function pairIn(line: string, { count, separator = separatorOf(line), places }: Columns): WordPair | undefined {
  const fields = splitBy(line, separator);
  // R gives its column of row numbers no place in the header, and pandas' place for it may be mere white space.
  const isIndexed = count !== undefined && fields.length === count + 1 && /^\d+$/.test(fields[0]);
  const [first, second, text] = places.map((place) => fields[place + Number(isIndexed)]);
  const score = scoreOf(text);
  const fits = fields.length - Number(isIndexed) <= (count ?? 3);
  return fits && first && second && score !== undefined ? [first, second, score] : undefined;
}

/** Lines that start with # are comments. Without a header, a row is two words and a number. */
export async function* readWordPairs(source: Source, encoding: string): AsyncIterable<WordPair> {
  let columns: Columns = { places: [0, 1, 2] };
  let hasBegun = false;
  /** The lines before the first pair, which are a title if a header follows. */
  const opening: NdError[] = [];
  for await (const [line, number] of readLines(source, encoding)) {
    if (line.startsWith("#") || /^[\s,;|"]*$/.test(line)) continue;
    const place = `line ${number} of ${nameOf(source)}`;
    const pair = pairIn(line, columns);
    const named = pair ? undefined : columnsNamedIn(line, place);
    const header = named ?? (pair || hasBegun ? undefined : columnsOfHeading(line));
    if (header) {
      columns = header;
      hasBegun = named !== undefined;
      opening.length = 0;
      continue;
    }
    if (!pair) opening.push(new NdError("format", `${place}: expected two words and a number, got ${show(line)}`));
    if (opening.length > (pair || hasBegun ? 0 : MOST_TITLE_LINES)) throw opening[0];
    if (!pair) continue;
    hasBegun = true;
    yield pair;
  }
  if (opening.length > 0) throw opening[0];
}
