// NumPy's less common functions beside numpy-ts, on one thread. Arguments choose cases by name.
//
// Each file in ../functions/ exports `CASES`, a list of `{ name, inputs, ndwasm, numpyTs }`:
// - `inputs(draw)` gives a list of `{ values, shape }`, where `draw` is that of ../inputs.js;
// - `ndwasm(nd, ...arrays)` and `numpyTs(np, ...arrays)` give an array or a number, or a list or object of them;
// - `summarize(values)`, if there is one, turns each result into the numbers to compare, as random draws need.
import { readdirSync } from "node:fs";
import * as np from "numpy-ts/core";
import * as nd from "../../../dist/node/index.js";
import { checkAgreement, TOLERANCE } from "../agreement.js";
import { seededInputs } from "../inputs.js";
import { choose } from "../measure.js";
import { checkEach, printRow, showRange } from "../report.js";
import { geometricMean, ratio, scaled } from "../statistics.js";
import { timeInTurns } from "../timing.js";

const FOLDER = new URL("../functions/", import.meta.url);
const NAME_WIDTH = 44;

/** The arrays and numbers in a result. */
function partsOf(result) {
  return typeof result !== "object" || "dtype" in result ? [result] : Object.values(result).flatMap(partsOf);
}

function disposeAll(parts) {
  for (const part of parts) part.dispose?.();
}

/** A library's results, copied out, and the call to time. */
function prepare(compute, read) {
  const parts = partsOf(compute());
  const results = parts.map((part) => (typeof part === "object" ? read(part) : [part]));
  disposeAll(parts);
  return { results, call: () => disposeAll(partsOf(compute())) };
}

function copyToNumpyTs(array) {
  const copy = np.zeros([...array.shape], array.dtype);
  copy.data.set(array.toTypedArray());
  return copy;
}

function readNumpyTs(array) {
  const { data, offset, size } = np.ascontiguousarray(array);
  return data.slice(offset ?? 0).slice(0, size * (array.dtype.startsWith("complex") ? 2 : 1));
}

async function measure({ name, inputs, ndwasm, numpyTs, summarize = (values) => values }) {
  const arrays = inputs(seededInputs()).map(({ values, shape }) => nd.array(values, { shape }));
  const copies = arrays.map(copyToNumpyTs);
  const ours = prepare(
    () => ndwasm(nd, ...arrays),
    (array) => array.toTypedArray(),
  );
  const theirs = prepare(() => numpyTs(np, ...copies), readNumpyTs);
  const tolerance = TOLERANCE[arrays.some(({ dtype }) => dtype === "float32") ? "float32" : "float64"];
  for (const [place, result] of ours.results.entries()) {
    checkAgreement(`${name}: result ${place}`, summarize(theirs.results[place] ?? []), summarize(result), tolerance);
  }
  const seconds = await timeInTurns({ ours, theirs });
  disposeAll([...arrays, ...copies]);
  return seconds;
}

const files = await Promise.all(readdirSync(FOLDER).map((file) => import(new URL(file, FOLDER))));
nd.configure({ threads: 1 });
console.log("Microseconds for a call; then numpy-ts's time over ndwasm's.");
printRow("", ["ndwasm", "numpy-ts", "lead"], NAME_WIDTH);
const leads = [];
for (const task of choose(files.flatMap(({ CASES }) => CASES))) {
  const { ours, theirs } = await measure(task);
  const figure = ratio(theirs, ours);
  leads.push({ name: task.name, figure });
  printRow(task.name, [scaled(ours, 1e6), scaled(theirs, 1e6), figure], NAME_WIDTH);
}
console.log(`geometric mean of ${leads.length} leads: ${showRange(geometricMean(leads.map(({ figure }) => figure)))}`);
checkEach("lead", leads, { atLeast: 1 });
