// Single ONNX operators beside onnxruntime-web, on one thread and on two. Arguments choose cases by name, and
// NDWASM_THREADS one of the thread counts. The cases are described in ../single-node/cases.js.
import { fork } from "node:child_process";
import { checkAgreement, TOLERANCE } from "../agreement.js";
import { choose } from "../measure.js";
import { ask, dismiss, pinToOneCore } from "../processes.js";
import { checkEach, printRow, showRange } from "../report.js";
import { allCases } from "../single-node/cases.js";
import { geometricMean, ratio } from "../statistics.js";
import { THREADED_MILLISECONDS } from "../timing.js";

const CONTENDER = new URL("../single-node/contender.js", import.meta.url);
const THREADS = process.env.NDWASM_THREADS ? [Number(process.env.NDWASM_THREADS)] : [1, 2];
const NAME_WIDTH = 48;
const ROUNDS = 3;
const TURNS_IN_A_ROUND = 3;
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
  for (let turn = 0; turn < ROUNDS * TURNS_IN_A_ROUND; turn++) {
    for (const [at, contender] of contenders.entries()) samples[at].push(await ask(contender, milliseconds));
  }
  // Collecting dropped outputs can slow a whole turn of either library, so a round's best turn counts.
  const bestOf = (seconds, round) => Math.min(...seconds.filter((_, turn) => turn % ROUNDS === round));
  return samples.map((seconds) => Array.from({ length: ROUNDS }, (_, round) => 1000 * bestOf(seconds, round)));
}

const cases = choose(await allCases());
for (const threads of THREADS) {
  printRow(`milliseconds, threads: ${threads}`, ["ndwasm", "peer", "lead"], NAME_WIDTH);
  const contenders = ["ndwasm", "onnxruntime-web"].map((library) => fork(CONTENDER, [library, threads], OPTIONS));
  const rows = [];
  try {
    await Promise.all(contenders.map((contender) => ask(contender)));
    if (threads === 1) pinToOneCore(contenders);
    for (const one of cases) {
      const [ours, theirs] = await measure(
        contenders,
        threads > 1 ? THREADED_MILLISECONDS : UNTHREADED_MILLISECONDS,
        one,
      );
      rows.push({ name: one.name, figure: ratio(theirs, ours) });
      printRow(one.name, [ours, theirs, ratio(theirs, ours)], NAME_WIDTH);
    }
  } finally {
    await Promise.all(contenders.filter(({ connected }) => connected).map(dismiss));
  }
  console.log(`geometric mean of ${rows.length} leads: ${showRange(geometricMean(rows.map(({ figure }) => figure)))}`);
  checkEach(`lead on ${threads} thread(s)`, rows, { atLeast: 1 });
}
