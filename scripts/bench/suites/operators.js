// Single ONNX operators beside onnxruntime-web, on one thread and on two. Arguments choose cases by name, and
// NDWASM_THREADS one of the thread counts. The cases are described in ../single-node/cases.js.
import { fork } from "node:child_process";
import { checkAgreement, TOLERANCE } from "../agreement.js";
import { checkTarget, choose, geometricMean, printRow, round } from "../measure.js";
import { ask, dismiss } from "../processes.js";
import { allCases } from "../single-node/cases.js";
import { THREADED_MILLISECONDS } from "../timing.js";

const CONTENDER = new URL("../single-node/contender.js", import.meta.url);
const THREADS = process.env.NDWASM_THREADS ? [process.env.NDWASM_THREADS] : [1, 2];
const NAME_WIDTH = 48;
const TURNS = 8;
const UNTHREADED_MILLISECONDS = 20;
const OPTIONS = {
  serialization: "advanced",
  // Both libraries get optimized code from their first call, which V8 would otherwise take seconds to give the peer.
  execArgv: ["--no-liftoff"],
  // Otherwise glibc at times gives the pages of dropped outputs back, and faulting them in costs more than an operator.
  env: { ...process.env, MALLOC_TRIM_THRESHOLD_: 2 ** 30, MALLOC_MMAP_THRESHOLD_: 2 ** 25 },
};

/** Milliseconds for each contender. Only one runs at a time, and they take turns. */
async function measure(contenders, milliseconds, { name, tolerance = TOLERANCE.float32 }) {
  const results = [];
  for (const contender of contenders) results.push(await ask(contender, name));
  for (const [at, expected] of results[1].entries()) {
    checkAgreement(`${name}: output ${at}`, results[0][at], expected, tolerance);
  }
  const samples = contenders.map(() => []);
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [at, contender] of contenders.entries()) samples[at].push(await ask(contender, milliseconds));
  }
  // Collecting dropped outputs can slow a whole turn of either library, so the best turn counts.
  return samples.map((seconds) => 1000 * Math.min(...seconds));
}

const cases = choose(await allCases());
for (const threads of THREADS) {
  printRow(`milliseconds, threads: ${threads}`, ["ndwasm", "peer", "lead"], NAME_WIDTH);
  const contenders = ["ndwasm", "onnxruntime-web"].map((library) => fork(CONTENDER, [library, threads], OPTIONS));
  const rows = [];
  try {
    await Promise.all(contenders.map((contender) => ask(contender)));
    for (const one of cases) {
      const [ours, theirs] = await measure(
        contenders,
        threads > 1 ? THREADED_MILLISECONDS : UNTHREADED_MILLISECONDS,
        one,
      );
      rows.push({ name: one.name, lead: theirs / ours });
      printRow(one.name, [ours, theirs, theirs / ours].map(round), NAME_WIDTH);
    }
  } finally {
    await Promise.all(contenders.filter(({ connected }) => connected).map(dismiss));
  }
  const [worst] = rows.toSorted((a, b) => a.lead - b.lead);
  console.log(`geometric mean of the leads: ${round(geometricMean(rows.map(({ lead }) => lead)))}`);
  checkTarget(`threads: ${threads}, worst lead (${worst.name})`, worst.lead, { atLeast: 1 });
}
