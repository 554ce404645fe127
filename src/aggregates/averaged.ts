// Averaged execution: a proxy for each table, collapsed after each batch.
import { Aggregate as Kind, Mode, StepArgument } from "../../assembly/abi/batch.js";
import { averaging } from "../../build/modules/averaging.js";
import { AveragingProxy } from "../averaging/proxy.js";
import { NdError } from "../errors.js";
import { Layout } from "../layout/layout.js";
import { mayOverlap } from "../layout/overlap.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { kernelsOf } from "../runtime/runtime.js";
import type { Aggregate } from "./aggregate.js";
import { type Batch, KIND_NAMES } from "./batch.js";
import { findClash, type Row, rowsOf } from "./rows.js";

/** The distinct tables of some ops. Arrays that are the same rows in the same memory are one table. */
class Tables {
  readonly identityOf = new Map<NDArray, string>();
  readonly byIdentity = new Map<string, { array: NDArray; layout: Layout }>();
  readonly written = new Set<string>();

  constructor(ops: readonly Aggregate[]) {
    for (const { call } of ops) {
      const infers = call.arrays[StepArgument.Vector] !== undefined;
      call.arrays.forEach((array, slot) => {
        if (array === undefined) return;
        const identity = this.identityOf.get(array) ?? this.add(array, call.axes.slice(4 * slot));
        if (!infers || slot === StepArgument.Vector) this.written.add(identity);
      });
    }
  }

  private add(array: NDArray, [rows, rowStride, length, stride]: readonly number[]): string {
    const identity = `${array.address} ${rows} ${rows > 1 ? rowStride : 0} ${length} ${stride}`;
    const { bytes } = array.type;
    this.identityOf.set(array, identity);
    this.byIdentity.set(identity, {
      array,
      layout: new Layout([rows, length], [rowStride / bytes, stride / bytes], "c"),
    });
    return identity;
  }
}

/** Only these kinds reach their rows through proxies. `subject` is what would have them do so. */
export function checkTakesProxies(subject: string, ops: readonly Aggregate[]): void {
  const odd = ops.find(({ call }) => call.kind !== Kind.SkipGram && call.kind !== Kind.Cbow);
  if (!odd) return;
  throw new NdError("unsupported", `execute: ${subject} takes SkipGram and Cbow, got ${KIND_NAMES[odd.call.kind]}`);
}

/** Refuses ops that cannot be averaged: other kinds, and one row reached through two tables, hence two proxies. */
export function checkAveraged(ops: readonly Aggregate[]): void {
  checkTakesProxies("averaged mode", ops);
  const { identityOf, byIdentity, written } = new Tables(ops);
  const arrays = [...byIdentity.values()].map(({ array }) => array);
  const touches = (a: NDArray, b: NDArray): boolean => a !== b && a.allocation === b.allocation && mayOverlap(a, b);
  if (!arrays.some((a) => arrays.some((b) => touches(a, b)))) return;

  const tableOf = (row: Row): string => identityOf.get(row.call.arrays[row.argument] as NDArray) as string;
  const mayShare = (a: Row, b: Row): boolean =>
    tableOf(a) === tableOf(b) || !(written.has(tableOf(a)) || written.has(tableOf(b)));
  const clash = findClash(
    ops.flatMap(({ call }) => rowsOf(call)),
    mayShare,
  );
  if (clash) {
    const rows = `row ${clash[0].number} of one view is in the same memory as row ${clash[1].number} of another`;
    throw new NdError(
      "argument",
      `execute: in averaged mode a row must always be reached through one table, but ${rows}`,
    );
  }
}

/** If this throws, no table has changed. */
export function runAveraged(batch: Batch, keys: number, firstKey: number, learningRate: number | undefined): void {
  scope(() => {
    const { identityOf, byIdentity, written } = new Tables(batch.members);
    const proxies = new Map<string | undefined, AveragingProxy>();
    for (const [identity, { array, layout }] of byIdentity) {
      if (written.has(identity)) proxies.set(identity, AveragingProxy.withKeys(array.view(layout), keys));
    }
    const proxyOf = (array: NDArray): number => proxies.get(identityOf.get(array))?.address ?? 0;
    batch.run({ mode: Mode.Averaged, learningRate, proxyOf, keys, firstKey });
    for (const proxy of proxies.values()) kernelsOf(averaging).prepareCollapse(proxy.address);
    for (const proxy of proxies.values()) proxy.collapseWrites();
  });
}
