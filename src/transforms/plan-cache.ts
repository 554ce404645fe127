// The plans of compiled functions, looked up by the structure of a trace.
import { NOT_TEMPORARY, type Plan, planTrace } from "../graph/plan.js";
import type { Instruction, Operand, Trace } from "../graph/trace.js";
import { sameNumbers } from "../layout/layout.js";
import { type Handle, type Immediate, isImmediate } from "../ndarray/op.js";

/** The cache holds plans until they have this many calls in all, each plan counting as at least `LEAST_CALLS`. */
const MAX_CALLS = 1 << 16;
const LEAST_CALLS = 64;

/** All that a plan depends on. It holds no array and no memory. */
interface Entry {
  readonly hash: number;
  readonly instructions: readonly Instruction[];
  readonly plan: Plan;
  lastUse: number;
}

const entries = new Map<number, Entry[]>();
let cachedCalls = 0;
let clock = 0;

/** A buffer is a temporary if it has no elements yet, and nothing but the trace can reach it. */
function temporaryBytes({ allocation }: Handle): number {
  return allocation.isDeferred && !allocation.isShared ? allocation.bytes : NOT_TEMPORARY;
}

function hashOf({ calls, origins }: Trace): number {
  let hash = calls.length;
  for (let index = 0; index < calls.length; index++) hash = (Math.imul(hash, 31) + calls[index].op.name.length) | 0;
  for (let index = 0; index < origins.length; index++) hash = (Math.imul(hash, 31) + origins[index].layout.size) | 0;
  return hash >> 1;
}

/** Params are plain data, whose lists are of numbers. Anything else is compared by identity. */
function sameParams(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a)) return Array.isArray(b) && sameNumbers(a, b);
  const [ours, theirs] = [a, b] as Record<string, unknown>[];
  const keys = Object.keys(ours);
  const isSame = (key: string): boolean =>
    Object.is(ours[key], theirs[key]) || (Array.isArray(ours[key]) && sameParams(ours[key], theirs[key]));
  return keys.length === Object.keys(theirs).length && keys.every(isSame);
}

function sameOperands(
  { origins }: Trace,
  given: readonly (Handle | Immediate)[],
  planned: readonly (Operand | undefined)[],
): boolean {
  if (given.length !== planned.length) return false;
  for (let index = 0; index < given.length; index++) {
    const array = given[index];
    const operand = planned[index];
    if (isImmediate(array) || operand === undefined) {
      if (!isImmediate(array) || operand !== undefined) return false;
      continue;
    }
    const { buffer, layout } = operand;
    if (array.allocation.tracedAs !== buffer || array.type !== operand.type) return false;
    if (array.offset - origins[buffer].offset !== operand.offset) return false;
    if (array.layout === layout) continue;
    if (!sameNumbers(array.layout.shape, layout.shape) || !sameNumbers(array.layout.strides, layout.strides))
      return false;
  }
  return true;
}

function fits(trace: Trace, { instructions, plan: { bytes: temporaries } }: Entry): boolean {
  const { calls, origins } = trace;
  if (calls.length !== instructions.length || origins.length !== temporaries.length) return false;
  for (let index = 0; index < origins.length; index++) {
    if (temporaryBytes(origins[index]) !== temporaries[index]) return false;
  }
  for (let index = 0; index < calls.length; index++) {
    const call = calls[index];
    const { op, params, inputs, outputs } = instructions[index];
    // A kernel is handed the params of each run. Only generated code has them built in.
    if (call.op !== op || (op.fuse !== undefined && !sameParams(call.params, params))) return false;
    if (!sameOperands(trace, call.inputs, inputs) || !sameOperands(trace, call.outputs, outputs)) return false;
  }
  return true;
}

function weightOf({ instructions }: Entry): number {
  return Math.max(instructions.length, LEAST_CALLS);
}

/** Drops the half that was used least recently. */
function evict(): void {
  const all = [...entries.values()].flat().sort((a, b) => b.lastUse - a.lastUse);
  entries.clear();
  cachedCalls = 0;
  for (const entry of all) if (cachedCalls + weightOf(entry) <= MAX_CALLS / 2) insert(entry);
}

function insert(entry: Entry): void {
  entries.set(entry.hash, [entry, ...(entries.get(entry.hash) ?? [])]);
  cachedCalls += weightOf(entry);
}

export function planFor(trace: Trace): Plan {
  const hash = hashOf(trace);
  for (const entry of entries.get(hash) ?? []) {
    if (!fits(trace, entry)) continue;
    entry.lastUse = clock++;
    return entry.plan;
  }
  const instructions = trace.instructions();
  const temporaries = trace.origins.map(temporaryBytes);
  const entry = { hash, instructions, plan: planTrace(instructions, temporaries), lastUse: clock++ };
  if (cachedCalls + weightOf(entry) > MAX_CALLS) evict();
  insert(entry);
  return entry.plan;
}
