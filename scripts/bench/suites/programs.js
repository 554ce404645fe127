// Whole programs written the NumPy way: compiled and eager, beside a hand-written loop and jax-js's jit.
// Arguments choose programs by name, and a filtered run leaves out the means. "--explain" prints what each program is
// compiled to, and times nothing.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import * as nd from "../../../dist/node/index.js";
import { TOLERANCE } from "../agreement.js";
import { seededInputs } from "../inputs.js";
import { choose } from "../measure.js";
import { jax } from "../peers.js";
import { loadProgram, PROGRAM_NAMES } from "../programs/catalogue.js";
import { asLoop, checkResults, disposeAll, eagerly, inJax, inNdwasm, toNdwasm } from "../programs/contenders.js";
import { checkEach, checkTarget, printRow, recordHeadline, show } from "../report.js";
import { geometricMean, ratio, scaled } from "../statistics.js";
import { THREADED_MILLISECONDS, timeInTurns } from "../timing.js";

const FIRST_CALL = join(import.meta.dirname, "../programs/first-call.js");
const STARTS = 5;
const NAME_WIDTH = 12;
const COLUMNS = ["compiled", "2 threads", "eager", "loop", "jax-js"];
const OVERHEAD = "overhead";

/** Milliseconds that the first call adds, compiled and eagerly. */
function timeFirstCalls(name) {
  const start = (mode) => Number(execFileSync(process.execPath, [FIRST_CALL, name, mode], { encoding: "utf8" }));
  const starts = Array.from({ length: STARTS }, () => [start("compiled"), start("eager")]);
  return [0, 1].map((at) => starts.map((pair) => pair[at]));
}

async function measure(name) {
  const program = await loadProgram(name);
  const { inputs, isComputeBound } = program;
  const compiled = nd.compile(program.ndwasm);
  const contenders = {
    compiled: inNdwasm(compiled, inputs),
    eager: inNdwasm(eagerly(program.ndwasm), inputs),
    loop: asLoop(program, inputs),
    "jax-js": await inJax(jax, program.jax, inputs),
  };
  const threaded = inNdwasm(compiled, inputs, 2);
  const tolerance = inputs[0].values instanceof Float64Array ? TOLERANCE.float64 : TOLERANCE.float32;
  checkResults(name, { ...contenders, threaded }, contenders.loop, tolerance);

  const seconds = await timeInTurns(contenders, { turns: 9, milliseconds: 20 });
  const { one, two } = await timeInTurns(
    { one: contenders.compiled, two: threaded },
    { turns: 5, milliseconds: THREADED_MILLISECONDS },
  );
  for (const { arrays } of [threaded, ...Object.values(contenders)]) disposeAll(arrays);
  return {
    name,
    isComputeBound,
    seconds: { ...seconds, "2 threads": two },
    overLoop: ratio(seconds.loop, seconds.compiled),
    overJax: ratio(seconds["jax-js"], seconds.compiled),
    overOneThread: ratio(one, two),
    firstCalls: timeFirstCalls(name),
  };
}

async function comparePrograms(names) {
  console.log(
    "Milliseconds for a call. Then the compiled call's lead over the loop and over jax-js, that of two threads",
  );
  console.log("over one, and the milliseconds that a first call adds, compiled and eagerly.");
  printRow("", [...COLUMNS, "/ loop", "/ jax-js", "2 / 1", "first", "eager"], NAME_WIDTH);
  const rows = [];
  for (const name of names) {
    const row = await measure(name);
    rows.push(row);
    const times = COLUMNS.map((column) => scaled(row.seconds[column], 1000));
    printRow(name, [...times, row.overLoop, row.overJax, row.overOneThread, ...row.firstCalls], NAME_WIDTH);
  }

  if (names.length === PROGRAM_NAMES.length) {
    const [overLoop, overJax] = ["overLoop", "overJax"].map((lead) => geometricMean(rows.map((row) => row[lead])));
    checkTarget("over the loop, geometric mean", overLoop, { atLeast: 2.5 });
    checkTarget("over jax-js, geometric mean", overJax, { atLeast: 1.5 });
    recordHeadline("programs", overLoop);
    recordHeadline("programs in jax-js", overJax);
  }
  checkEach(
    "over the loop",
    rows.map(({ name, overLoop }) => ({ name, figure: overLoop })),
    { atLeast: 1 },
  );
  for (const { name, isComputeBound, overOneThread } of rows) {
    if (isComputeBound) checkTarget(`two threads over one, ${name}`, overOneThread, { atLeast: 1.5 });
  }
  for (const { name, firstCalls } of rows)
    checkTarget(`ms that a first call adds, ${name}`, firstCalls[0], { atMost: 10 });
}

function tenOps(a, b) {
  const sum = nd.add(nd.multiply(a, b), nd.multiply(a, 0.5));
  const length = nd.sqrt(nd.add(nd.square(a), nd.square(b)));
  return nd.maximum(nd.subtract(nd.divide(sum, length), b), 0);
}

/** On arrays this small, a call's time is all bookkeeping. */
async function compareOverhead() {
  const draw = seededInputs();
  const inputs = [draw(Float32Array, [16]), draw(Float32Array, [16])];
  const contenders = { compiled: inNdwasm(nd.compile(tenOps), inputs), eager: inNdwasm(eagerly(tenOps), inputs) };
  checkResults(OVERHEAD, contenders, contenders.eager, 0);
  const { compiled, eager } = await timeInTurns(contenders, { turns: 15, milliseconds: 20 });
  const label = `ten ops on 16 elements, ${show(scaled(compiled, 1e6))} µs compiled over ${show(scaled(eager, 1e6))} eagerly`;
  checkTarget(label, ratio(compiled, eager), { atMost: 2 });
}

async function explain(name) {
  const { ndwasm, inputs } = await loadProgram(name);
  console.log(`\n${name}\n${nd.scope(() => nd.compile(ndwasm).explain(...inputs.map(toNdwasm)))}`);
}

const words = process.argv.slice(2);
const cases = [...PROGRAM_NAMES, OVERHEAD].map((name) => ({ name }));
const chosen = choose(
  cases,
  words.filter((word) => word !== "--explain"),
).map(({ name }) => name);
const programs = chosen.filter((name) => name !== OVERHEAD);
if (words.includes("--explain")) {
  for (const name of programs) await explain(name);
} else {
  if (programs.length > 0) await comparePrograms(programs);
  if (chosen.includes(OVERHEAD)) await compareOverhead();
}
