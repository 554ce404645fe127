// What a suite prints, and the record of it that the summary and the chart are made from.
import { appendFileSync } from "node:fs";
import { least, median, spreadOf, verdictOn } from "./statistics.js";

const CELL_WIDTH = 14;

export function round(number) {
  return Number(number.toPrecision(3));
}

/** A figure for a table: its median, and how far its spread reaches from that, as in "4.2 ±3%". */
export function show(figure) {
  const middle = median(figure);
  const reach = Math.max(...spreadOf(figure).map((end) => Math.abs(end / middle - 1)));
  return reach > 0 ? `${round(middle)} ±${Math.ceil(100 * reach)}%` : `${round(middle)}`;
}

/** A figure with both ends of its spread, as in "4.2 (4.1 to 4.3)". */
export function showRange(figure) {
  const [low, high] = spreadOf(figure).map(round);
  return low === high ? `${low}` : `${round(median(figure))} (${low} to ${high})`;
}

/** Each cell is a heading or a figure. */
export function printRow(name, cells, nameWidth = 34) {
  const texts = cells.map((cell) => (typeof cell === "string" ? cell : show(cell)));
  console.log(name.padEnd(nameWidth) + texts.map((text) => text.padStart(CELL_WIDTH)).join(""));
}

/** main.js names the file. */
function record(entry) {
  if (process.env.NDWASM_BENCH_RECORD) appendFileSync(process.env.NDWASM_BENCH_RECORD, `${JSON.stringify(entry)}\n`);
}

/** Prints a figure beside its target, which is `{ atLeast }` or `{ atMost }`. Only a clear miss fails the run. */
export function checkTarget(label, figure, target) {
  const verdict = verdictOn(figure, target);
  const bound = "atLeast" in target ? `at least ${round(target.atLeast)}` : `at most ${round(target.atMost)}`;
  const line = `${verdict.padEnd(6)} ${label}: ${showRange(figure)}; the target is ${bound}`;
  console.log(line);
  record({ verdict, line });
  if (verdict === "MISSED") process.exitCode = 1;
}

/** Checks every `{ name, figure }` against `{ atLeast }`, and prints the worst and any others that do not clearly meet it. */
export function checkEach(label, cases, target) {
  const worst = least(cases, ({ figure }) => figure);
  for (const one of cases) {
    if (one !== worst && verdictOn(one.figure, target) === "met") continue;
    checkTarget(`${label}, ${one.name}${one === worst ? " (the worst case)" : ""}`, one.figure, target);
  }
}

/** Gives the chart the lead for one of its bars. */
export function recordHeadline(headline, lead) {
  record({ headline, lead: median(lead), spread: spreadOf(lead) });
}
