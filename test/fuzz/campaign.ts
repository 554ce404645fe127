// Runs the cases that it is sent, on the thread that sandbox.ts watches.
import { inspect } from "node:util";
import { parentPort, workerData } from "node:worker_threads";
import * as nd from "../../src/index.js";
import { engine } from "../../src/runtime/runtime.js";
import { diceOf } from "./dice.js";
import { TARGETS } from "./targets.js";

const MAX_MEMORY = 16 << 20;

/**
 * A target has `make(dice)`, which gives an input; `run(input, dice, log)`; and `refusals`, the codes of the NdErrors that
 * are right for bad input. The outcome is "result", one of those codes, "checksum" for a refusal by one, or a fault.
 */
async function outcomeOf({ run, refusals }, input, dice, log) {
  const before = nd.memory().usedBytes;
  let outcome = "result";
  try {
    await run(input, dice, log);
  } catch (error) {
    if (!(error instanceof nd.NdError && refusals.includes(error.code))) return { fault: inspect(error) };
    outcome = error.message.includes("CRC-32") ? "checksum" : error.code;
  }
  const leaked = nd.memory().usedBytes - before;
  return leaked === 0 ? outcome : { fault: `${leaked} bytes leaked, with the outcome ${outcome}` };
}

async function runCases({ name, seed, from, to, inspectEvery }) {
  // Otherwise the finalizer could free an earlier target's seeds in the middle of a case.
  nd.shutdown();
  nd.configure({ threads: 1, maxMemory: MAX_MEMORY });
  const target = await TARGETS[name]();
  // Taking a stack or a note costs more than most cases do, so it is done only for a case that runs alone.
  const isAlone = to - from === 1;
  Error.stackTraceLimit = isAlone ? 12 : 0;
  const log = (describe) => isAlone && parentPort.postMessage({ note: describe() });
  const tally = {};
  for (let number = from; number < to; number++) {
    Atomics.store(workerData.progress, 0, number);
    // Multiplying keeps the streams of neighbouring cases far apart.
    const dice = diceOf(Math.imul(number, 0x2545f491) ^ Math.imul(seed, 0x6c078965));
    const input = target.make(dice);
    log(() => inspect(input, { depth: 6, breakLength: 120, compact: 9 }));
    const outcome = await outcomeOf(target, input, dice, log);
    if (outcome.fault) return { tally, fault: outcome.fault };
    const isInspected = (to - 1 - number) % inspectEvery === 0;
    if (isInspected && engine().kernels.findDamage?.()) return { tally, fault: "a kernel wrote outside an allocation" };
    tally[outcome] = (tally[outcome] ?? 0) + 1;
  }
  return { tally };
}

/** Nothing listens while cases run, so the thread ends if one of them waits for a promise that never settles. */
function awaitCases() {
  parentPort.once("message", async (cases) => {
    parentPort.postMessage(await runCases(cases));
    awaitCases();
  });
}

awaitCases();
