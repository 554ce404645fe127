import { BATCH_CAPACITY, Aggregate as Kind, Mode } from "../../assembly/abi/batch.js";
import { type AveragingProxy, MAX_KEYS } from "../averaging/proxy.js";
import { checkChoice, checkFinite, checkInteger, checkNoMore, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import type { Integer } from "../layout/layout.js";
import { checkArray } from "../ndarray/ndarray.js";
import type { Aggregate } from "./aggregate.js";
import { checkAveraged, runAveraged } from "./averaged.js";
import { Batch, canShareBatch, checkAggregate } from "./batch.js";
import { ProxyWriter } from "./proxy-writer.js";

/** Options of `execute`. */
export interface ExecuteOptions {
  /**
   * `"serial"`, the default, gives the result of running the ops one by one, in order. `"parallel"` spreads them over
   * threads with no locks, so ops that write the same row race. `"averaged"` spreads skip-gram and CBOW ops too, with
   * the same result every time: each key writes to copies of its own, which are averaged after each batch.
   */
  mode?: "serial" | "parallel" | "averaged";
  /** Only in averaged mode: op `i` writes as key `i % keys`. Defaults to 8, whatever the number of threads. */
  keys?: number;
  /** The rate of every training step, for this call alone. So a batch that was packed once can follow a schedule. */
  learningRate?: number;
  /** Only in serial mode: steps read and write these proxies' tables through them, as `key`. You do the collapse. */
  proxies?: readonly AveragingProxy[];
  /** The key under which the ops write to `proxies`. */
  key?: Integer;
}

const OPTIONS = ["mode", "keys", "learningRate", "proxies", "key"] as const;
const DEFAULT_KEYS = 8;
const STEP_KINDS = [Kind.HierarchicSoftmax, Kind.SkipGram, Kind.Cbow];

type Run = Batch | Aggregate[];

/** Checks every item, and gathers neighbours of one kind and dtype into runs that fit a batch. */
function splitIntoRuns(items: readonly unknown[]): Run[] {
  const runs: Run[] = [];
  for (const [index, item] of items.entries()) {
    if (item instanceof Batch) {
      item.checkLive();
      runs.push(item);
      continue;
    }
    const op = checkAggregate(`execute: op ${index}`, item);
    for (const array of op.call.arrays) if (array?.isDisposed) checkArray(`execute: an array of op ${index}`, array);
    const last = runs.at(-1);
    if (Array.isArray(last) && last.length < BATCH_CAPACITY && canShareBatch(last[0], op)) last.push(op);
    else runs.push([op]);
  }
  return runs;
}

function opsOf(run: Run): readonly Aggregate[] {
  return run instanceof Batch ? run.members : run;
}

function checkHasSteps(runs: readonly Run[]): void {
  const firsts = runs.flatMap((run) => opsOf(run).slice(0, 1));
  if (firsts.length === 0 || firsts.some(({ call }) => STEP_KINDS.includes(call.kind))) return;
  throw new NdError("argument", "execute: learningRate applies only to SkipGram, Cbow and HierarchicSoftmax");
}

/**
 * Runs an op, a batch, or a list of either, with one call into WebAssembly for each batch. A list is split into
 * batches of one kind and dtype. A bad op is refused before any has run.
 */
export function execute(
  ops: Aggregate | Batch | readonly (Aggregate | Batch)[],
  options: ExecuteOptions = {},
  ...extra: []
): void {
  checkNoMore("execute", extra);
  const { mode = "serial", keys: given, learningRate: rate, proxies, key } = checkOptions("execute", options, OPTIONS);
  checkChoice("execute: mode", mode, ["serial", "parallel", "averaged"]);
  const keys = given === undefined ? DEFAULT_KEYS : checkInteger("execute: keys", given, 1, MAX_KEYS);
  if (given !== undefined && mode !== "averaged") {
    throw new NdError("argument", `execute: keys applies only to the mode "averaged", and the mode is ${show(mode)}`);
  }
  const learningRate = rate === undefined ? undefined : checkFinite("execute: learningRate", rate);
  const writer = proxies === undefined && key === undefined ? undefined : new ProxyWriter(proxies, key, mode);
  const runs = splitIntoRuns(Array.isArray(ops) ? ops : [ops]);
  if (learningRate !== undefined) checkHasSteps(runs);
  if (writer) for (const run of runs) writer.check(opsOf(run));
  if (mode === "averaged") for (const run of runs) checkAveraged(opsOf(run));

  let done = 0;
  for (const run of runs) {
    using packed = run instanceof Batch ? undefined : new Batch(run);
    const batch = packed ?? (run as Batch);
    if (mode === "averaged") runAveraged(batch, keys, done % keys, learningRate);
    else if (writer) writer.run(batch, learningRate);
    else batch.run({ mode: mode === "parallel" ? Mode.Parallel : Mode.Serial, learningRate });
    done += batch.size;
  }
}
