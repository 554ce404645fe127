// ndwasm against itself: on another engine, as another build, or with relaxed SIMD off.
import { join } from "node:path";
import { checkAgreement, TOLERANCE } from "../agreement.js";
import { DIST } from "../measure.js";
import { timeProcesses } from "../processes.js";

const CONTENDER = join(import.meta.dirname, "contender.js");

/** Seconds for an array case in each of two variants, `{ execPath, dist, relaxedSimd }`. `{}` is this build on this Node. */
export function timeVariants(task, variants) {
  const contenders = variants.map(({ execPath, dist = DIST, relaxedSimd }) => ({
    execPath,
    command: [CONTENDER, JSON.stringify({ task, dist, relaxedSimd })],
  }));
  const check = ([first, second]) => checkAgreement(`${task.name}: one variant`, first, second, TOLERANCE[task.dtype]);
  return timeProcesses(contenders, check, { threads: 1, warmUpMs: 200, turns: 15, turnMs: 20, serialization: "json" });
}
