// The keys under which vectors are kept.
import { NdError, show } from "../errors.js";

/** A key as callers give it. An integer stands for the key that is its digits. */
export type Key = string | number | bigint;

/** @internal A string, or the digits of an integer; undefined for anything else. */
export function keyOf(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  return Number.isSafeInteger(value) || typeof value === "bigint" ? String(value) : undefined;
}

/** @internal */
export function checkKey(caller: string, key: unknown): string {
  const text = keyOf(key);
  if (text !== undefined) return text;
  throw new NdError("argument", `${caller}: a key is a string or an integer, got ${show(key)}`);
}

const SHARD_BITS = 6;

/** @internal One `Map` of millions would hold the event loop for a quarter of a second each time that it doubled. */
export class RowMap {
  private readonly shards: Map<string, number>[] = Array.from({ length: 1 << SHARD_BITS }, () => new Map());

  get(key: string): number | undefined {
    return this.shardOf(key).get(key);
  }

  /** False, and nothing changes, if the key is there already. */
  add(key: string, row: number): boolean {
    const shard = this.shardOf(key);
    if (shard.has(key)) return false;
    shard.set(key, row);
    return true;
  }

  delete(key: string): void {
    this.shardOf(key).delete(key);
  }

  private shardOf(key: string): Map<string, number> {
    let hash = 0;
    for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x9e3779b1);
    return this.shards[hash >>> (32 - SHARD_BITS)];
  }
}
