// Which characters end a file's lines and separate its cells, judged by its first lines.
import { show } from "../../errors.js";
import { isBlank, isMissing, isNumber, isText, normalizeNumber } from "./cells.js";
import { ambiguity, type Settings } from "./options.js";
import { countOf, type Dialect, type Records } from "./records.js";

const DELIMITERS = [",", ";", "\t", "|"];
const QUOTED = /(?<=^|[,;\t|\r\n] ?)"[^"]*(?:""[^"]*)*(?:"|$)/g;
const SAMPLE_LINES = 200;
/** Of each line, when counting numbers. */
const SAMPLE_CELLS = 100;

/** What is in quotes says nothing about the characters between cells. */
function unquoted(text: string): string {
  return text.replace(QUOTED, "text");
}

export function newlineOf(text: string): Dialect["newline"] {
  const outside = unquoted(text);
  return outside.includes("\r") && !outside.includes("\n") ? "\r" : "\n";
}

/** The commonest of some counts, the larger in a tie; and how often it occurs. */
export function modeOf(counts: readonly number[]): { mode: number; frequency: number } {
  const frequencies = new Map<number, number>();
  for (const count of counts) frequencies.set(count, (frequencies.get(count) ?? 0) + 1);
  const [[mode, frequency] = [0, 0]] = [...frequencies].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  return { mode, frequency };
}

interface Candidate {
  delimiter: string;
  /** How many lines it cuts into the same number of cells. */
  agreeing: number;
  /** The share of those cells that are numbers. */
  numeric: number;
}

function candidateOf(delimiter: string, lines: readonly string[]): Candidate[] {
  const counts = lines.map((line) => countOf(delimiter, line));
  const { mode, frequency } = modeOf(counts.filter((count) => count > 0));
  // Titles may outnumber the rows of a small table.
  const endsTheFile = frequency > 1 && counts.slice(-frequency).every((count) => count === mode);
  if (frequency * 2 <= lines.length && !endsTheFile) return [];
  const cells = lines.flatMap((line, index) => (counts[index] === mode ? line.split(delimiter, SAMPLE_CELLS) : []));
  return [{ delimiter, agreeing: frequency, numeric: cells.filter(isNumber).length / cells.length }];
}

/** A spreadsheet with decimal commas saves one column with no delimiter at all. */
function isOneColumn([first, ...rest]: readonly string[], { decimal, header }: Settings): boolean {
  const fits = (line: string): boolean => isMissing(line) || normalizeNumber(line, ",") !== undefined;
  if (decimal === "." || /[;\t|]/.test(first) || !rest.every(fits)) return false;
  if (decimal === "," && fits(first)) return true;
  return header !== false && isText(first) && !first.includes(",") && first[0] !== "#";
}

export function delimiterOf({ text, isAll, line, cursor }: Records, newline: string, settings: Settings): string {
  const all = unquoted(text).split(newline, SAMPLE_LINES);
  const lines = (isAll || all.length === 1 ? all : all.slice(0, -1)).filter((one) => !isBlank(one));
  if (lines.length === 0) return ",";
  if (lines.some((one) => one.includes(",")) && isOneColumn(lines, settings)) return ";";
  const [best, second] = DELIMITERS.flatMap((delimiter) => candidateOf(delimiter, lines)).sort(
    (a, b) => b.agreeing - a.agreeing || b.numeric - a.numeric,
  );
  if (!best) return ",";
  if (second?.agreeing === best.agreeing && second.numeric === best.numeric) {
    const both = `${show(best.delimiter)} or by ${show(second.delimiter)}`;
    throw ambiguity(cursor, `from line ${line}, cells may be separated by ${both}`, "delimiter");
  }
  // People type a space after each, and a quote opens a cell only if that space is part of the delimiter.
  const spaced = `${best.delimiter} `;
  return lines.every((one) => countOf(spaced, one) === countOf(best.delimiter, one)) ? spaced : best.delimiter;
}
