// The generated modules that are in use, by the nest that each was made from.
import { type GeneratedModule, linkGenerated } from "../runtime/generated.js";
import type { Evaluator } from "./evaluate.js";
import { generate } from "./generate.js";
import type { Node } from "./problem.js";
import type { Nest } from "./schedule.js";

export const MOST_MODULES = 256;

export interface CacheEntry {
  /** Undefined once it has been evicted. */
  module: GeneratedModule | undefined;
  /** Set at each use, and cleared by the search for an entry to evict. */
  isRecent: boolean;
}

/** Oldest first. */
const entries = new Map<string, CacheEntry>();

/** Types and formulas are known by their names. */
function describe(node: Node | undefined): string {
  return node ? `${Object.values(node).map((field) => (field as { name?: string }).name ?? field)}` : "";
}

function keyOf({ nodes, stores, axes, steps }: Nest): string {
  let key = `${steps}`;
  for (const node of nodes) key += `;${describe(node)}`;
  for (const { term, operand } of stores) key += `;${term}>${operand}`;
  for (const { form, extent, folds, strides } of axes) key += `;${form} ${extent} ${folds} ${strides}`;
  return key;
}

/** Evicts by the clock algorithm: the oldest entry goes, unless it has been used since it was last passed over. */
function evictOne(): void {
  for (const [key, entry] of entries) {
    entries.delete(key);
    if (!entry.isRecent) {
      entry.module?.dispose();
      entry.module = undefined;
      return;
    }
    entry.isRecent = false;
    entries.set(key, entry);
  }
}

export function entryFor(nest: Nest, EvaluatorClass: typeof Evaluator): CacheEntry {
  const key = keyOf(nest);
  let entry = entries.get(key);
  if (entry === undefined) {
    if (entries.size >= MOST_MODULES) evictOne();
    entry = { module: linkGenerated(generate(nest, EvaluatorClass)), isRecent: false };
    entries.set(key, entry);
  }
  return entry;
}
