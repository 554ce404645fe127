// Steps that write through the caller's own proxies, under one key.
import { Mode, StepArgument } from "../../assembly/abi/batch.js";
import { AveragingProxy } from "../averaging/proxy.js";
import { NdError, show } from "../errors.js";
import type { Integer } from "../layout/layout.js";
import { isSameRegion, mayOverlap } from "../layout/overlap.js";
import type { NDArray } from "../ndarray/ndarray.js";
import type { Aggregate } from "./aggregate.js";
import { checkTakesProxies } from "./averaged.js";
import type { Batch } from "./batch.js";

export class ProxyWriter {
  /** In the order of their addresses, so that no two threads can each hold a lock that the other waits for. */
  private readonly proxies: AveragingProxy[];
  private readonly key: number;
  private readonly routes = new Map<NDArray, number>();

  constructor(proxies: unknown, key: unknown, mode: string) {
    const given = Array.isArray(proxies) ? [...proxies] : [];
    if (given.length === 0 || !given.every((proxy) => proxy instanceof AveragingProxy)) {
      throw new NdError("argument", `execute: with a key, proxies must list averaging proxies, got ${show(proxies)}`);
    }
    if (mode !== "serial") {
      throw new NdError("argument", `execute: proxies apply only to the mode "serial", and the mode is ${show(mode)}`);
    }
    [this.key] = given.map((proxy) => proxy.checkKey("execute", key as Integer));
    this.proxies = [...new Map(given.map((proxy) => [proxy.address, proxy])).values()];
    this.proxies.sort((a, b) => a.address - b.address);
  }

  /** Refuses ops that would reach a proxy's table without going through the proxy. */
  check(ops: readonly Aggregate[]): void {
    checkTakesProxies("a call with proxies", ops);
    for (const { call } of ops) {
      for (const array of call.arrays)
        if (array && !this.routes.has(array)) this.routes.set(array, this.routeOf(array));
      const vector = call.arrays[StepArgument.Vector];
      if (vector && this.routes.get(vector) !== 0) {
        throw new NdError("argument", "execute: an inferenceVector cannot be written through a proxy");
      }
    }
  }

  /** Its ops must have passed `check`. */
  run(batch: Batch, learningRate: number | undefined): void {
    const proxyOf = (array: NDArray): number => this.routes.get(array) as number;
    const runFrom = (index: number): void => {
      if (index < this.proxies.length) this.proxies[index].locks.withKey(this.key, () => runFrom(index + 1));
      else batch.run({ mode: Mode.Serial, learningRate, proxyOf, firstKey: this.key });
    };
    runFrom(0);
  }

  private routeOf(array: NDArray): number {
    const own = this.proxies.filter(({ table }) => isSameRegion(table, array));
    if (own.length > 1) throw new NdError("argument", "execute: two of the proxies are over the same table");
    if (own.length === 1) return own[0].address;
    if (!this.proxies.some(({ table }) => mayOverlap(table, array))) return 0;
    throw new NdError("argument", `execute: ${show(array)} is part of a proxy's table; give the op the table itself`);
  }
}
